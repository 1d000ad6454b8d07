package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on sessions' worktrees, and on the way of their work into other branches. */
@OperationGroup.Listed(as = "worktrees")
public final class WorktreeOperations implements OperationGroup {
  public static final Operation<ListWorktrees, WorktreeList> LIST =
      new Operation<>(
          "worktree.list",
          Role.DRIVER,
          ListWorktrees.class,
          WorktreeList.class,
          "Lists the worktrees that were made for sessions, also for deleted ones. With `sizes`, it measures each.");
  public static final Operation<SessionRef, BranchStanding> GET =
      new Operation<>(
              "worktree.get",
              Role.OBSERVER,
              SessionRef.class,
              BranchStanding.class,
              "Says how a session's branch stands to its base and to its remote.")
          .openTo(Guests.NONE);
  public static final Operation<UpdateBranch, BranchStanding> UPDATE =
      new Operation<>(
              "worktree.update",
              Role.DRIVER,
              UpdateBranch.class,
              BranchStanding.class,
              "Merges the base into a session's branch, in its worktree. Files in conflict stay there as `conflicts`, until they are resolved and committed, or the update is given up with `abort`.")
          .openTo(Guests.NONE);
  public static final Operation<SendToAgent, PromptStored> RESOLVE =
      new Operation<>(
              "worktree.resolve",
              Role.DRIVER,
              SendToAgent.class,
              PromptStored.class,
              "Prompts the agent to resolve the conflicts of an update.")
          .openTo(Guests.NONE);
  public static final Operation<MergeBranch, Merged> MERGE =
      new Operation<>(
              "worktree.merge",
              Role.DRIVER,
              MergeBranch.class,
              Merged.class,
              "Brings a session's branch into its base, or with `squash` as one commit. Where the base is checked out, its files follow. It changes nothing if uncommitted edits are in the way, if the two conflict, or if the branch is no longer at `head`. A branch with `guarded` files needs `allowGuarded`.")
          .openTo(Guests.NONE);
  public static final Operation<PushBranch, Pushed> PUSH =
      new Operation<>(
              "git.push",
              Role.DRIVER,
              PushBranch.class,
              Pushed.class,
              "Pushes a session's branch, or with `base` its base, with the credentials of the gateway's user. `force` replaces only those commits of the remote that this repository has seen.")
          .openTo(Guests.NONE);
  public static final Operation<OpenPull, PullStatus> OPEN_PULL =
      new Operation<>(
              "pull.open",
              Role.DRIVER,
              OpenPull.class,
              PullStatus.class,
              "Pushes a session's branch, and opens a pull request through `gh` or `glab` unless one is open. Without those, it gives the forge's `link` for that.")
          .openTo(Guests.NONE);
  public static final Operation<SessionRef, PullStatus> PULL =
      new Operation<>(
              "pull.get",
              Role.DRIVER,
              SessionRef.class,
              PullStatus.class,
              "Asks the forge for the pull request of a branch that has been pushed from here, with its checks.")
          .openTo(Guests.NONE)
          .withoutControl();
  public static final Operation<SendCheck, PromptStored> SEND_CHECK =
      new Operation<>(
              "pull.fix",
              Role.DRIVER,
              SendCheck.class,
              PromptStored.class,
              "Prompts the agent to fix the failed checks, or the `check` named, with the ends of their logs.")
          .openTo(Guests.NONE);
  public static final Operation<RemoveWorktree, None> REMOVE =
      new Operation<>(
              "worktree.remove",
              Role.DRIVER,
              RemoveWorktree.class,
              None.class,
              "Removes the worktree of an archived, closed or deleted session, after its clean-up command, unless it holds work that no branch has. One with files that git ignores needs `deleteIgnored`. Its branch stays unless it has been merged.")
          .about(RemoveWorktree::sessionId);
  public static final Operation<SessionRef, None> ARCHIVE =
      new Operation<>(
              "session.archive",
              Role.DRIVER,
              SessionRef.class,
              None.class,
              "Ends an idle session's process, and takes the session off the list. It can still be read and searched.")
          .openTo(Guests.NONE);
  public static final Operation<SessionRef, None> UNARCHIVE =
      new Operation<>(
              "session.unarchive",
              Role.DRIVER,
              SessionRef.class,
              None.class,
              "Brings an archived session back, with a new worktree if its own has been removed.")
          .openTo(Guests.NONE);

  private WorktreeOperations() {}

  public record ListWorktrees(@Nullable Boolean sizes) {}

  public record WorktreeList(List<WorktreeInfo> worktrees) {}

  /**
   * A worktree.
   *
   * @param inUse whether its session is neither archived, closed nor deleted
   * @param keptBecause why it cannot be removed, if it cannot
   * @param ignoredFiles what git ignores in it, which would go with it. A folder ends with a slash.
   *     Past the first 100, {@code moreIgnoredFiles} counts them
   * @param title its session's, as is {@code updatedAt}
   */
  public record WorktreeInfo(
      String sessionId,
      String path,
      @Nullable String branch,
      boolean inUse,
      @Nullable String keptBecause,
      List<String> ignoredFiles,
      int moreIgnoredFiles,
      @Nullable String title,
      @Nullable String updatedAt,
      @Nullable Long bytes) {}

  public record RemoveWorktree(
      String sessionId, @Nullable Boolean deleteIgnored, @Nullable Boolean skipCleanup) {
    public RemoveWorktree(String sessionId) {
      this(sessionId, null, null);
    }

    public RemoveWorktree {
      Ids.check("sessionId", sessionId);
    }
  }

  /**
   * Where a worktree's branch stands.
   *
   * @param ahead its commits that the base lacks, as {@code behind} counts the reverse
   * @param uncommitted how many files are changed or untracked
   * @param updating whether an update waits for its commit
   * @param conflicts that update's files in conflict
   * @param merged whether the base has all its commits since a merge from here
   * @param remote where a push goes, if anywhere
   * @param pushed whether the remote had the branch as it is when it was last heard of
   * @param basePushed the same of the base, once the branch is merged
   * @param port the worktree's {@code PORT}
   * @param guarded the files that it changes which can make programs run outside the sandbox
   */
  public record BranchStanding(
      String branch,
      String head,
      String base,
      int ahead,
      int behind,
      int uncommitted,
      boolean updating,
      List<String> conflicts,
      boolean merged,
      @Nullable String remote,
      boolean pushed,
      boolean basePushed,
      @Nullable Integer port,
      List<String> guarded) {}

  public record UpdateBranch(String sessionId, @Nullable Boolean abort) implements AboutSession {}

  /** With a {@code submissionId}, it is safe to repeat. */
  public record SendToAgent(String sessionId, @Nullable String submissionId)
      implements AboutSession {
    public SendToAgent {
      Ids.check("submissionId", submissionId);
    }
  }

  public record MergeBranch(
      String sessionId,
      @Nullable Boolean squash,
      @Nullable String message,
      @Nullable String head,
      @Nullable Boolean allowGuarded)
      implements AboutSession {
    public MergeBranch {
      checkText("message", message);
    }
  }

  /**
   * A merge that is done.
   *
   * @param commit where the base is now
   * @param folder where the base is checked out, if anywhere
   */
  public record Merged(String branch, String base, String commit, @Nullable String folder) {}

  public record PushBranch(String sessionId, @Nullable Boolean base, @Nullable Boolean force)
      implements AboutSession {}

  public record Pushed(String branch, String remote, String commit) {}

  public record OpenPull(
      String sessionId, @Nullable String title, @Nullable String body, @Nullable Boolean draft)
      implements AboutSession {
    public OpenPull {
      checkText("title", title);
      checkText("body", body);
    }
  }

  /**
   * What the forge says of a branch.
   *
   * @param link a page on which a pull request can be opened by hand, if there is none
   * @param advice why the forge could not be asked
   */
  public record PullStatus(
      @Nullable PullRequest pull, @Nullable String link, @Nullable String advice) {}

  /** Its {@code state} is {@code open}, {@code draft}, {@code merged} or {@code closed}. */
  public record PullRequest(
      int number, String title, String url, String state, List<PullCheck> checks) {}

  /** Its {@code state} is {@code pending}, {@code passed}, {@code failed} or {@code skipped}. */
  public record PullCheck(String name, String state, @Nullable String url) {}

  public record SendCheck(String sessionId, @Nullable String check, @Nullable String submissionId)
      implements AboutSession {
    public SendCheck {
      Ids.check("submissionId", submissionId);
    }
  }

  private static void checkText(String name, @Nullable String text) {
    if (text != null && (text.isBlank() || text.length() > 30_000)) {
      throw ErrorCode.INVALID_PARAMS.because("'%s' must be 1 to 30,000 characters", name);
    }
  }
}
