package dev.stayline.ground.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/**
 * The tracked places of a folder into which {@code git status} is not asked to look, or does not.
 * Paths are raw.
 *
 * @param submodules looking into one would run git under that repository's own configuration
 * @param marked files with the mark {@code assume-unchanged}, or {@code skip-worktree} and present
 */
public record StatusBlindSpots(List<String> submodules, List<String> marked) {
  /** Blocks. */
  public static StatusBlindSpots in(Repository repository)
      throws IOException, InterruptedException {
    // Each line is "TAG MODE ID STAGE<tab>PATH".
    List<String> command =
        new ArrayList<>(List.of("ls-files", "-z", "-v", "--stage", "--full-name", "--"));
    command.addAll(repository.pathspecs(null));
    List<String> lines =
        repository
            .reading()
            .select(command, line -> isSubmodule(line) || isMarked(repository, line));
    return new StatusBlindSpots(
        lines.stream()
            .filter(StatusBlindSpots::isSubmodule)
            .map(StatusBlindSpots::pathIn)
            .distinct()
            .toList(),
        lines.stream().filter(line -> !isSubmodule(line)).map(StatusBlindSpots::pathIn).toList());
  }

  private static boolean isMarked(Repository repository, String line) {
    return switch (line.charAt(0)) {
      case 'h' -> true;
      case 'S', 's' -> Files.exists(repository.fileAt(pathIn(line)), NOFOLLOW_LINKS);
      default -> false;
    };
  }

  private static boolean isSubmodule(String line) {
    return line.startsWith(TreeEntry.REPOSITORY, 2);
  }

  private static String pathIn(String line) {
    return line.substring(line.indexOf('\t') + 1);
  }
}
