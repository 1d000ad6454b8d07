package dev.stayline.ground.git.branch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.git.CommitSigning;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Joins a worktree's branch and its base. It runs no hook. Every method blocks.
 *
 * @param squashed a commit of the branch whose changes the base has, though not the commit
 */
public record Merging(Repository worktree, String branch, String base, @Nullable String squashed) {

  /** Returns the status as a git with the repository's filters sees it. */
  public static Status freshStatus(Repository repository) throws IOException, InterruptedException {
    repository.updating().run("update-index", "-q", "--ignore-submodules", "--refresh");
    return Status.of(repository, false);
  }

  /** Merges a commit of the base into the branch, and leaves conflicts in the worktree. */
  public void update(String baseTip) throws IOException, InterruptedException {
    String before = worktree.commit("HEAD");
    Git.Output merge =
        worktree
            .updating()
            .run(
                "merge",
                "--ff",
                "--commit",
                "--no-squash",
                "--no-edit",
                "--no-autostash",
                "--no-overwrite-ignore",
                "--no-gpg-sign",
                "--no-verify-signatures",
                "--message=Merge %s into %s".formatted(base, branch),
                knowingSquash(baseTip, before));
    if (merge.status() != 0 && !worktree.isMerging()) {
      merge.orFail();
    }
    String after = worktree.commit("HEAD");
    if (!after.equals(before) && !after.equals(baseTip) && CommitSigning.isWanted(worktree)) {
      CommitSigning.signInPlaceOf(after, worktree);
    }
  }

  public void abortUpdate() throws IOException, InterruptedException {
    worktree.updating().run("merge", "--abort").orFail();
  }

  /**
   * Returns the commit that the base is to move to. It touches no branch and no working file.
   *
   * @param message for a commit, if one has to be made
   */
  public String commitJoining(String baseTip, String head, boolean squash, String message)
      throws IOException, InterruptedException {
    if (!squash && new Branches(worktree).contains(head, baseTip)) {
      return head;
    }
    Git git = worktree.updating();
    Git.Output merged =
        git.run(
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            knowingSquash(baseTip, head),
            head);
    List<String> fields = merged.names();
    if (merged.status() == 1 && !fields.isEmpty()) {
      throw ErrorCode.MERGE_CONFLICT.because(
          "Nothing was merged, since %s and %s conflict in %s. Update the branch from its base first: `stayline git update`",
          branch, base, FileNames.of(fields.subList(1, fields.size())));
    }
    merged.orFail();
    List<String> arguments =
        new ArrayList<>(List.of("commit-tree", "--no-gpg-sign", fields.getFirst(), "-p", baseTip));
    if (!squash) {
      arguments.addAll(List.of("-p", head));
    }
    String commit = git.feed((message.strip() + "\n").getBytes(UTF_8), arguments).orFail().line();
    return CommitSigning.signedIfWanted(commit, worktree);
  }

  /**
   * Returns the base's tip under a commit that also has a squashed one as its parent. Without that,
   * git would take the squashed changes for the base's own, and keep those that the branch has
   * since taken back.
   */
  private String knowingSquash(String baseTip, String head)
      throws IOException, InterruptedException {
    return squashed == null || new Branches(worktree).contains(head, baseTip)
        ? baseTip
        : worktree
            .updating()
            .line(
                "commit-tree",
                "--no-gpg-sign",
                baseTip + "^{tree}",
                "-p",
                squashed,
                "-p",
                baseTip,
                "-m",
                "Merge %s, which has %s as one commit".formatted(base, branch));
  }

  /** Moves the base where nobody has it checked out, unless it has moved already. */
  public void moveBase(String from, String to) throws IOException, InterruptedException {
    GitWorktrees.managing(worktree)
        .run("update-ref", "-m", "merge " + branch, Branches.LOCAL + base, to, from)
        .orFail();
  }
}
