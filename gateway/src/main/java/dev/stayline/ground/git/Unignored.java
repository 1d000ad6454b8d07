package dev.stayline.ground.git;

import dev.stayline.ground.disk.Trees;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Lists the files that {@code .gitignore} does not leave out, whether or not their folder is a
 * repository. Blocks.
 */
public final class Unignored {
  private Unignored() {}

  /** The fields are paths. A submodule or a repository within is one entry, which is a folder. */
  public static Git.Output in(Git folder) throws IOException, InterruptedException {
    Git git = folder.passive();
    // 1 means that there is a repository, and that it does not ignore this whole folder.
    if (git.run("check-ignore", "--quiet", "--no-index", ".").status() == 1) {
      return git.run(
              "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
          .orFail();
    }
    Path empty = git.temporaryFolder();
    try {
      return IgnoreRules.withEmptyRepository(git, empty)
          .run("ls-files", "-z", "--others", "--exclude-standard")
          .orFail();
    } finally {
      Trees.delete(empty);
    }
  }
}
