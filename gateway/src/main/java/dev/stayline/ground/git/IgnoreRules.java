package dev.stayline.ground.git;

import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Asks git which paths its ignore rules cover, whether or not they are tracked. Blocks. */
public final class IgnoreRules {
  private IgnoreRules() {}

  /**
   * Returns those of the paths that are ignored. None may lead through a symbolic link.
   *
   * @param inRepository false to go by the {@code .gitignore} files alone
   */
  public static Set<String> ignoredAmong(Git folder, boolean inRepository, Collection<String> paths)
      throws IOException, InterruptedException {
    Git git = folder.passive();
    if (inRepository) {
      return check(git, paths);
    }
    Path empty = git.temporaryFolder();
    try {
      return check(withEmptyRepository(git, empty), paths);
    } finally {
      Trees.delete(empty);
    }
  }

  /** Says whether a repository ignores the whole folder that is its workspace. */
  public static boolean coverAllOf(Repository repository) throws IOException, InterruptedException {
    return !repository.prefix().isEmpty()
        && repository.reading().run("check-ignore", "--quiet", "--no-index", ".").status() == 0;
  }

  /** Returns a git that takes its folder for the working tree of a new repository. */
  static Git withEmptyRepository(Git git, Path empty) throws IOException, InterruptedException {
    git.run("init", "--quiet", "--bare", "--template=", empty.toString()).orFail();
    return git.withEnvironment(Map.of("GIT_DIR", empty.toString(), "GIT_WORK_TREE", "."));
  }

  private static Set<String> check(Git git, Collection<String> paths)
      throws IOException, InterruptedException {
    // The start keeps a colon in a name from being read as a pathspec's magic.
    Git.Output output =
        git.feedRaw(
            paths.stream().map(path -> "./" + Fields.raw(path)).toList(),
            List.of("check-ignore", "--no-index", "-z", "--stdin"));
    if (output.cut()) {
      throw ErrorCode.TOO_LARGE.because("There are too many files here to tell which git ignores");
    }
    Set<String> ignored = new HashSet<>();
    // 1 means that none is.
    for (Fields fields = (output.status() == 1 ? output : output.orFail()).fields();
        fields.hasNext(); ) {
      ignored.add(fields.next().substring("./".length()));
    }
    return ignored;
  }
}
