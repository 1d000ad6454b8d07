package dev.stayline.core.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KnownBackupsTest {
  private Path folder;
  private KnownBackups known;

  @BeforeEach
  void prepare(@TempDir Path scratch) throws IOException {
    folder = Files.createDirectory(scratch.toRealPath().resolve("backups"));
    known = new KnownBackups(new Home(scratch.resolve("home")));
  }

  private Path made(String name) throws IOException {
    return Files.createDirectories(folder.resolve(name));
  }

  @Test
  void aFolderIsHiddenWholeForAsLongAsItHoldsOnlyBackups() throws IOException {
    known.add(made("monday"));
    made(KnownBackups.DRAFT_PREFIX + "1");
    assertThat(known.placesToHide()).containsExactly(folder);

    made("photos");
    assertThat(known.placesToHide()).containsExactly(folder.resolve("monday"));
  }

  @Test
  void aSecondBackupDoesNotForgetOneThatIsUnderWay() throws IOException {
    made("photos");
    known.add(folder.resolve("slow"));
    known.add(made("quick"));

    Path slow = made("slow");
    assertThat(known.placesToHide()).containsExactly(folder.resolve("quick"), slow);
  }

  @Test
  void anOldBackupIsForgottenOnceItIsDeletedButNotWhileItsDiskIsAway() throws IOException {
    known.add(made("kept"));
    known.add(folder.resolve("deleted"));
    known.add(folder.resolve("disk/away"));
    for (Path link : Trees.children(known.home().path(HomeEntry.BACKUPS))) {
      Files.getFileAttributeView(link, BasicFileAttributeView.class, NOFOLLOW_LINKS)
          .setTimes(FileTime.fromMillis(0), null, null);
    }
    known.add(made("new"));

    made("deleted");
    made("disk/away");
    assertThat(known.placesToHide())
        .containsExactly(folder.resolve("disk"), folder.resolve("kept"), folder.resolve("new"));
  }
}
