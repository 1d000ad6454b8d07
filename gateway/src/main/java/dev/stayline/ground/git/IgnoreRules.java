package dev.stayline.ground.git;

import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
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
    try (Git.TemporaryFolder empty = git.temporaryFolder()) {
      return check(withEmptyRepository(git, empty.path()), paths);
    }
  }

  /**
   * Lists the files that are not ignored, whether or not their folder is a repository. A submodule
   * or a repository within is one entry.
   */
  public static Git.Output unignoredIn(Git folder) throws IOException, InterruptedException {
    Git git = folder.passive();
    // 1 means that there is a repository, and that it does not ignore this whole folder.
    if (git.run("check-ignore", "--quiet", "--no-index", ".").status() == 1) {
      return git.run(
              "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
          .orFail();
    }
    try (Git.TemporaryFolder empty = git.temporaryFolder()) {
      return withEmptyRepository(git, empty.path())
          .run("ls-files", "-z", "--others", "--exclude-standard")
          .orFail();
    }
  }

  /** Says whether a repository ignores the whole folder that is its workspace. */
  public static boolean coverAllOf(Repository repository) throws IOException, InterruptedException {
    return !repository.prefix().isEmpty()
        && repository.reading().run("check-ignore", "--quiet", "--no-index", ".").status() == 0;
  }

  /** Returns a git that takes its folder for the working tree of a new repository. */
  private static Git withEmptyRepository(Git passive, Path empty)
      throws IOException, InterruptedException {
    Git git = passive.reaching(empty, Access.WRITE);
    git.run("init", "--quiet", "--bare", "--template=", empty.toString()).orFail();
    return git.withEnvironment(Map.of("GIT_DIR", empty.toString(), "GIT_WORK_TREE", "."));
  }

  private static Set<String> check(Git git, Collection<String> paths)
      throws IOException, InterruptedException {
    // The start keeps a colon in a name from being read as a pathspec's magic.
    Git.Output output =
        git.feedRaw(
            paths.stream().map(path -> "./" + GitFields.raw(path)).toList(),
            List.of("check-ignore", "--no-index", "-z", "--stdin"));
    if (output.cut()) {
      throw ErrorCode.TOO_LARGE.because("There are too many files here to tell which git ignores");
    }
    // 1 means that none is.
    return (output.status() == 1 ? output : output.orFail())
        .names().stream().map(name -> name.substring("./".length())).collect(toSet());
  }
}
