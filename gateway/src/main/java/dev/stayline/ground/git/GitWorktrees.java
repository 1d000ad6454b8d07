package dev.stayline.ground.git;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.nio.file.Files;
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

  /**
   * Adds a worktree on a new branch at HEAD, with no files yet. This runs none of the repository's
   * code.
   */
  public static void add(Repository source, Path folder, String branch)
      throws IOException, InterruptedException {
    String head =
        source
            .find("HEAD")
            .orElseThrow(() ->
                ErrorCode.GIT_FAILED.because(
                    "A worktree starts from a commit, and this repository has none yet"));
    try {
      managing(source)
          .reaching(Files.createDirectories(folder), Access.WRITE)
          .run("worktree", "add", "--quiet", "--no-checkout", "-b", branch, folder.toString(), head)
          .orFail();
    } catch (StaylineException e) {
      var _ = folder.toFile().delete(); // If it is empty.
      throw e;
    }
  }

  /** Checks a new worktree's files out, with the repository's filters and hooks, as git would. */
  public static void checkOut(Git worktree) throws IOException, InterruptedException {
    worktree.run("reset", "--hard", "--quiet", "--no-recurse-submodules").orFail();
    String head = worktree.passive().line("rev-parse", "HEAD");
    worktree
        .run(
            "hook",
            "run",
            "--ignore-missing",
            "post-checkout",
            "--",
            "0".repeat(head.length()),
            head,
            "1")
        .orFail();
  }

  /** Returns a git that may write the repository's list of worktrees, and runs none of its code. */
  private static Git managing(Repository repository) throws IOException {
    Git git = repository.reading();
    return Repositories.around(git.folder().toRealPath())
        .map(checkout -> git.reaching(checkout.common(), Access.WRITE))
        .orElse(git);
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

  /**
   * Removes a worktree that has no {@link #unsavedWork}, and keeps a branch that is not merged. Git
   * could delete the folder only if it were let into all the others beside it.
   */
  public static void remove(Repository worktree, Path folder, String branch)
      throws IOException, InterruptedException {
    boolean hasSubmodules =
        Files.exists(Path.of(worktree.gitPath("modules")))
            || StatusBlindSpots.in(worktree).submodules().stream()
                .anyMatch(rawPath -> Files.exists(worktree.fileAt(rawPath).resolve(".git")));
    if (hasSubmodules || Files.exists(Path.of(worktree.gitPath("locked")))) {
      throw ErrorCode.GIT_FAILED.because(
          "%s is kept, because it %s. `git worktree remove --force --force` removes it",
          folder, hasSubmodules ? "has submodules, whose commits would go with it" : "is locked");
    }
    String common = commonFolder(worktree);
    Git git = managing(worktree).in(Path.of(common)).withEnvironment(Map.of("GIT_DIR", common));
    Trees.delete(folder);
    git.run("worktree", "remove", folder.toString()).orFail();
    git.run("branch", "--delete", branch);
  }
}
