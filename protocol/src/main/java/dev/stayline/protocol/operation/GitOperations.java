package dev.stayline.protocol.operation;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Operations on the part of a git repository that is in a workspace, and on worktrees. */
public final class GitOperations {
  public static final Operation<ReadStatus, GitStatus> STATUS =
      new Operation<>(
          "git.status",
          Role.OBSERVER,
          ReadStatus.class,
          GitStatus.class,
          "Gives the branch, and the files that are changed, untracked or in conflict.");

  public static final Operation<ReadDiff, Diff> DIFF =
      new Operation<>(
          "git.diff",
          Role.OBSERVER,
          ReadDiff.class,
          Diff.class,
          "Compares the files, untracked ones too, with HEAD or with where HEAD left `base`. Or gives what is `staged`, or what one `commit` changed.");

  public static final Operation<ReadLog, CommitPage> LOG =
      new Operation<>(
          "git.log",
          Role.OBSERVER,
          ReadLog.class,
          CommitPage.class,
          "Lists the commits that lead to HEAD or to a `revision`, newest first.");

  public static final Operation<WorkspaceRef, BranchList> BRANCHES =
      new Operation<>(
              "git.branches",
              Role.OBSERVER,
              WorkspaceRef.class,
              BranchList.class,
              "Lists local and remote branches, the most recently changed first.")
          .openTo(Guests.NONE);

  public static final Operation<MakeCommit, Commit> COMMIT =
      new Operation<>(
          "git.commit",
          Role.DRIVER,
          MakeCommit.class,
          Commit.class,
          "Commits all changes in the workspace, or those in `paths`. It runs the repository's hooks and filters, as git would.");

  public static final Operation<ReadChanges, Diff> CHANGES =
      new Operation<>(
          "session.diff",
          Role.OBSERVER,
          ReadChanges.class,
          Diff.class,
          "Gives what has changed since a session's first turn began. With `submissionId` or `lastTurn`, gives what changed during that turn.");

  public static final Operation<None, WorktreeList> WORKTREES =
      new Operation<>(
          "worktree.list",
          Role.DRIVER,
          None.class,
          WorktreeList.class,
          "Lists the worktrees that were made for sessions, also for deleted ones.");

  public static final Operation<RemoveWorktree, None> REMOVE_WORKTREE =
      new Operation<>(
          "worktree.remove",
          Role.DRIVER,
          RemoveWorktree.class,
          None.class,
          "Removes the worktree of a closed or deleted session, unless it holds work that no branch has. Its branch stays if it has commits of its own.");

  private GitOperations() {}

  public record ReadStatus(
      @Nullable String sessionId, @Nullable String workspaceId, @Nullable Integer limit)
      implements AboutWorkspace {}

  /** A detached head has no {@code branch}, and an empty repository no {@code head}. */
  public record GitStatus(
      @Nullable String branch,
      @Nullable String head,
      @Nullable String upstream,
      int ahead,
      int behind,
      List<StatusEntry> entries,
      boolean truncated) {}

  /** How a file differs. */
  public enum Change {
    @JsonProperty("added")
    ADDED,
    @JsonProperty("modified")
    MODIFIED,
    @JsonProperty("deleted")
    DELETED,
    @JsonProperty("renamed")
    RENAMED,
    @JsonProperty("retyped")
    RETYPED,
    @JsonProperty("untracked")
    UNTRACKED,
    @JsonProperty("conflicted")
    CONFLICTED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public record StatusEntry(
      String path,
      @Nullable String oldPath,
      @Nullable Change staged,
      @Nullable Change unstaged,
      boolean submodule) {}

  public record ReadDiff(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      @Nullable Boolean staged,
      @Nullable String base,
      @Nullable String commit,
      @Nullable List<String> paths)
      implements AboutWorkspace {
    public ReadDiff {
      paths = paths == null ? null : List.copyOf(paths);
      if (Stream.of(Boolean.TRUE.equals(staged), base != null, commit != null)
              .filter(given -> given)
              .count()
          > 1) {
        throw ErrorCode.INVALID_PARAMS.because("Give only one of 'staged', 'base' and 'commit'");
      }
    }
  }

  public record ReadChanges(
      String sessionId,
      @Nullable String submissionId,
      @Nullable Boolean lastTurn,
      @Nullable List<String> paths)
      implements AboutSession {
    public ReadChanges {
      paths = paths == null ? null : List.copyOf(paths);
      if (submissionId != null && Boolean.TRUE.equals(lastTurn)) {
        throw ErrorCode.INVALID_PARAMS.because("Give 'submissionId' or 'lastTurn', not both");
      }
    }
  }

  /** If it is truncated, files or their patches are missing; ask for them by {@code paths}. */
  public record Diff(List<FileDiff> files, boolean truncated) {}

  /** A place that has changed, or may have, and that a diff does not show. */
  public record Omission(String path, String reason) {}

  /** The counts are of lines, and the patch is in git's form. */
  public record FileDiff(
      String path,
      @Nullable String oldPath,
      Change change,
      boolean binary,
      int added,
      int removed,
      @Nullable String patch) {}

  public record ReadLog(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      @Nullable String revision,
      @Nullable String path,
      @Nullable Integer skip,
      @Nullable Integer limit)
      implements AboutWorkspace {}

  public record CommitPage(List<Commit> commits, boolean more) {}

  public record Commit(
      String id, List<String> parents, String author, String email, String at, String message) {}

  public record BranchList(List<Branch> branches, boolean truncated) {}

  public record Branch(
      String name, String commit, boolean current, boolean remote, @Nullable String upstream) {}

  public record MakeCommit(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String message,
      @Nullable List<String> paths)
      implements AboutWorkspace {
    public MakeCommit {
      paths = paths == null ? null : List.copyOf(paths);
      if (message.isBlank() || message.length() > 30_000 || (paths != null && paths.isEmpty())) {
        throw ErrorCode.INVALID_PARAMS.because(
            "A commit needs a 'message' of up to 30,000 characters, and 'paths' cannot be empty");
      }
    }
  }

  public record WorktreeList(List<WorktreeInfo> worktrees) {}

  /**
   * A worktree.
   *
   * @param inUse whether its session is still open
   * @param keptBecause what it holds that removing it would lose, if anything
   */
  public record WorktreeInfo(
      String sessionId,
      String path,
      @Nullable String branch,
      boolean inUse,
      @Nullable String keptBecause) {}

  public record RemoveWorktree(String sessionId) {
    public RemoveWorktree {
      Ids.check("sessionId", sessionId);
    }
  }
}
