package dev.stayline.core.access;

import static java.util.stream.Collectors.joining;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.text.Excerpt;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The folders in which others than owners may work.
 *
 * @param configured null if the configuration sets no bounds
 * @param home the gateway's own folder, which holds its keys and is never among them
 */
public record WorkspaceRoots(@Nullable List<Path> configured, Path home) {
  /**
   * Refuses a missing folder in the same words, so that the refusal does not show what exists.
   * Blocks.
   */
  public void require(Device device, String folder) {
    if (!admits(device, folder)) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "Only an owner may work in %s. %s",
          Excerpt.of(folder, 500),
          configured == null
              ? "It is git's or the gateway's own folder"
              : configured.isEmpty()
                  ? "There are no workspace roots"
                  : "The workspace roots are "
                      + configured.stream().map(Path::toString).collect(joining(", ")));
    }
  }

  public boolean admits(Device device, String folder) {
    // A path that is not absolute is refused later, with a message that says so.
    if (device.role() == Role.OWNER || !folder.startsWith("/") || folder.contains("\0")) {
      return true;
    }
    return RealPath.of(Path.of(folder))
        .filter(real ->
            !isIn(real, home)
                && !(real + "/").toLowerCase(Locale.ROOT).contains("/.git/")
                && (configured == null || configured.stream().anyMatch(root -> isIn(real, root))))
        .isPresent();
  }

  private static boolean isIn(Path real, Path folder) {
    return RealPath.of(folder).filter(real::startsWith).isPresent();
  }
}
