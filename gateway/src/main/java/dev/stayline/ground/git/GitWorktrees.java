package dev.stayline.ground.git;

import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes and removes linked worktrees. Every method blocks. */
public final class GitWorktrees {
  private GitWorktrees() {}

  /** Returns the folder that all worktrees of a repository share. */
  public static String commonFolder(Repository repository)
      throws IOException, InterruptedException {
    return repository.reading().line("rev-parse", "--path-format=absolute", "--git-common-dir");
  }

  /** Checks HEAD out on a new branch, with the repository's filters and hooks, as git would. */
  public static void add(Repository source, Path folder, String branch)
      throws IOException, InterruptedException {
    String head =
        source
            .find("HEAD")
            .orElseThrow(() ->
                ErrorCode.GIT_FAILED.because(
                    "A worktree starts from a commit, and this repository has none yet"));
    source
        .writing()
        .run("worktree", "add", "--quiet", "-b", branch, folder.toString(), head)
        .orFail();
  }

  /** Says what removing a worktree would lose, other than ignored files. */
  public static Optional<String> unsavedWork(Repository worktree, Status status)
      throws IOException, InterruptedException {
    if (!status.isClean()) {
      return Optional.of("it has uncommitted changes");
    }
    if (hasHiddenEdits(worktree)) {
      return Optional.of("it has edits in files that are marked assume-unchanged or skip-worktree");
    }
    boolean onNoBranch =
        status.branchName() == null
            && worktree
                .reading()
                .line(
                    "for-each-ref",
                    "--count=1",
                    "--contains=HEAD",
                    "refs/heads",
                    "refs/tags",
                    "refs/remotes")
                .isEmpty();
    return onNoBranch ? Optional.of("its HEAD is on no branch") : Optional.empty();
  }

  /** Lists what git ignores in a worktree. A folder that is ignored whole is one entry. */
  public static List<String> ignoredFiles(Repository worktree)
      throws IOException, InterruptedException {
    return worktree
        .reading()
        .run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        .orFail()
        .names();
  }

  private static boolean hasHiddenEdits(Repository worktree)
      throws IOException, InterruptedException {
    if (StatusBlindSpots.in(worktree).marked().isEmpty()) {
      return false;
    }
    try (Git.TemporaryFolder objects = worktree.reading().temporaryFolder()) {
      Snapshots.Snapshot now = new Snapshots(worktree, objects.path(), List.of()).take();
      return !now.tree().equals(now.committable()) || !now.unread().isEmpty();
    }
  }

  /** Git checks once more that it is clean, and keeps a branch that is not merged. */
  public static void remove(Repository worktree, Path folder, String branch)
      throws IOException, InterruptedException {
    String common = commonFolder(worktree);
    Git git = worktree.writing().in(Path.of(common)).withEnvironment(Map.of("GIT_DIR", common));
    git.withSettings(Map.of("status.showUntrackedFiles", "all"))
        .run("worktree", "remove", folder.toString())
        .orFail();
    git.run("branch", "--delete", branch);
  }
}
