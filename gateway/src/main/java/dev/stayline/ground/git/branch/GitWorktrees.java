package dev.stayline.ground.git.branch;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Repositories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes and removes linked worktrees. None of it runs the repository's code. Every method blocks.
 */
public final class GitWorktrees {
  private GitWorktrees() {}

  /** Adds a worktree with no files yet. With a {@code start}, its branch is made there. */
  public static void add(Repository source, Path folder, String branch, @Nullable String start)
      throws IOException, InterruptedException {
    Git git = managing(source).reaching(Files.createDirectories(folder), Access.WRITE);
    if (start != null) {
      git.run(
              "update-ref",
              "-m",
              "branch: Created for a worktree",
              Branches.LOCAL + branch,
              start,
              "")
          .orFail();
    }
    git.run("worktree", "add", "--quiet", "--no-checkout", folder.toString(), branch).orFail();
  }

  /** Not with {@code git branch}, which would replace the repository's configuration. */
  public static void renameBranch(Repository worktree, String from, String to)
      throws IOException, InterruptedException {
    Git git = managing(worktree);
    String tip = worktree.commit("HEAD");
    git.run("update-ref", "-m", "branch: Renamed", Branches.LOCAL + to, tip, "").orFail();
    git.run("symbolic-ref", "HEAD", Branches.LOCAL + to).orFail();
    git.run("update-ref", "-d", Branches.LOCAL + from, tip);
  }

  /** Returns a git that may write the repository's branches and its list of worktrees. */
  static Git managing(Repository repository) throws IOException {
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
    if (Snapshots.hasHiddenEdits(worktree)) {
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
    return onNoBranch ? Optional.of("its HEAD is on no branch") : Submodules.unsavedWork(worktree);
  }

  /** Lists what git ignores in a worktree. A folder that is ignored whole is one entry. */
  public static List<String> ignoredFiles(Repository worktree)
      throws IOException, InterruptedException {
    List<String> ignored =
        new ArrayList<>(
            worktree
                .reading()
                .run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
                .orFail()
                .names());
    for (Map.Entry<String, Repository> inner : Submodules.checkedOutIn(worktree).entrySet()) {
      ignoredFiles(inner.getValue()).forEach(path -> ignored.add(inner.getKey() + "/" + path));
    }
    return ignored;
  }

  /**
   * Deletes a worktree, however far it was made, and git's note of it. Git could do that only if it
   * were let into all the other worktrees beside it.
   */
  public static void delete(Path common, Path folder) throws IOException {
    Trees.delete(folder);
    for (Path own : Trees.children(common.resolve("worktrees"))) {
      String pointer = Repositories.textOf(own.resolve("gitdir"));
      if (Repositories.pathIn(pointer, "", own).anyMatch(folder.resolve(".git")::equals)
          || (pointer.isEmpty() && own.getFileName().equals(folder.getFileName()))) {
        Trees.delete(own);
      }
    }
  }

  /** Deletes a branch if it is still at this commit, and no checkout is on it. */
  public static void deleteBranch(Repository repository, String branch, String commit)
      throws IOException, InterruptedException {
    if (new Branches(repository).checkoutOf(branch).isEmpty()) {
      managing(repository).run("update-ref", "-d", Branches.LOCAL + branch, commit);
    }
  }
}
