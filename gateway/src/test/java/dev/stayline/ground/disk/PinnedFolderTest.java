package dev.stayline.ground.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PinnedFolderTest {
  @TempDir Path scratch;

  /** Returns a folder's pin as it would have been when its disk had another number. */
  private static PinnedFolder pinnedBeforeAReboot(Path folder) {
    PinnedFolder now = PinnedFolder.pin(folder.toString(), false, null);
    return new PinnedFolder(now.root(), "9" + now.identity(), false, null);
  }

  @Test
  void aFolderOnARenumberedDeviceIsTheSameFolder() throws Exception {
    try (FileHandle held = pinnedBeforeAReboot(scratch).hold()) {
      assertThat(Files.isSameFile(held.path(), scratch)).isTrue();
    }
  }

  @Test
  void anotherFolderInItsPlaceIsStillRefused() throws Exception {
    Path folder = Files.createDirectory(scratch.resolve("work"));
    PinnedFolder pinned = pinnedBeforeAReboot(folder);
    Files.move(folder, scratch.resolve("away"));
    Files.createDirectory(folder);

    assertThatThrownBy(pinned::hold).hasMessageContaining("is not the folder that it was");
  }

  @Test
  void theSameInodeOnAnotherDeviceIsRefusedIfALinkLeadsThere() throws Exception {
    PinnedFolder pinned =
        pinnedBeforeAReboot(Files.createDirectories(scratch.resolve("above/work")));
    Files.createSymbolicLink(
        scratch.resolve("above"), Files.move(scratch.resolve("above"), scratch.resolve("other")));

    assertThatThrownBy(pinned::hold).hasMessageContaining("is not the folder that it was");
  }
}
