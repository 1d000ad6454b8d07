package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations on the part of a git repository that is in a workspace. */
@OperationGroup.Listed(as = "git")
public final class GitOperations implements OperationGroup {
  public static final Operation<ReadStatus, GitStatus> STATUS =
      new Operation<>(
              "git.status",
              Role.OBSERVER,
              ReadStatus.class,
              GitStatus.class,
              "Gives the branch, and the files that are changed, untracked or in conflict.")
          .asTool(ToolOffer.reading(Toolset.WORKSPACE).inSession())
          .openToAgents();

  public static final Operation<ReadDiff, Diff> DIFF =
      new Operation<>(
              "git.diff",
              Role.OBSERVER,
              ReadDiff.class,
              Diff.class,
              "Compares the files, untracked ones too, with HEAD or with where HEAD left `base`. Or gives what is `staged`, or what one `commit` changed. Compared with HEAD, each file that can be committed has a `version`, and `by` says whether the session's agent changed it.")
          .asTool(ToolOffer.reading(Toolset.WORKSPACE).inSession())
          .openToAgents();

  public static final Operation<ReadLog, CommitPage> LOG =
      new Operation<>(
              "git.log",
              Role.OBSERVER,
              ReadLog.class,
              CommitPage.class,
              "Lists the commits that lead to HEAD or to a `revision`, newest first.")
          .asTool(ToolOffer.reading(Toolset.WORKSPACE).inSession())
          .openToAgents();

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
              "Commits all changes in the workspace, or those in `paths`. Or commits exactly the `files` that git.diff showed, or only their `hunks`, and is a `version-conflict` if one has changed since. It runs the repository's hooks and filters, as git would.")
          .asTool(ToolOffer.adding(Toolset.WORKSPACE).inSession());

  public static final Operation<ReadChanges, Diff> CHANGES =
      new Operation<>(
              "session.diff",
              Role.OBSERVER,
              ReadChanges.class,
              Diff.class,
              "Gives what a session's turns have changed, without the edits that were made between them. With `submissionId` or `lastTurn`, gives what changed during that turn.")
          .asTool(ToolOffer.reading(Toolset.WORKSPACE))
          .openToAgents();

  public static final Operation<DiscardChanges, Discarded> DISCARD =
      new Operation<>(
          "git.discard",
          Role.DRIVER,
          DiscardChanges.class,
          Discarded.class,
          "Takes back the uncommitted changes of the `files` that git.diff showed, or only their `hunks`. It is a `version-conflict` if one has changed since.");
  public static final Operation<UndoDiscard, Discarded> UNDISCARD =
      new Operation<>(
          "git.undiscard",
          Role.DRIVER,
          UndoDiscard.class,
          Discarded.class,
          "Brings back what a discard took, by default the session's last. Later edits stay, and it is refused if they touch the same lines.");
  public static final Operation<ReadBlob, Blob> BLOB =
      new Operation<>(
          "git.blob",
          Role.OBSERVER,
          ReadBlob.class,
          Blob.class,
          "Gives one side of a file in a diff, by its `beforeId` or `afterId`: as `text`, or else as `base64`. It has at most 4 MiB.");

  private GitOperations() {}

  public record ReadStatus(
      @Nullable String sessionId, @Nullable String workspaceId, @Nullable Integer limit)
      implements AboutWorkspace {}

  /**
   * A detached head has no {@code branch}, and an empty repository no {@code head}.
   *
   * @param merging whether the next commit ends a merge, and so must take all that is staged
   */
  public record GitStatus(
      @Nullable String branch,
      @Nullable String head,
      @Nullable String upstream,
      int ahead,
      int behind,
      List<StatusEntry> entries,
      boolean truncated,
      boolean merging) {}

  /** How a file differs. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum Change {
    ADDED,
    MODIFIED,
    DELETED,
    RENAMED,
    RETYPED,
    UNTRACKED,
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
  public record Diff(List<FileDiff> files, boolean truncated, List<Omission> omitted) {
    public static final int MAX_FILES = 2000;
    public static final Diff EMPTY = new Diff(List.of(), false, List.of());

    public Diff and(Diff more) {
      return new Diff(
          Stream.concat(files.stream(), more.files.stream()).toList(),
          truncated || more.truncated,
          Stream.concat(omitted.stream(), more.omitted.stream()).distinct().toList());
    }

    public Diff omitting(List<Omission> more) {
      return and(new Diff(List.of(), false, more));
    }
  }

  /** A place that has changed, or may have, and that a diff does not show. */
  public record Omission(String path, String reason) {}

  /** Who made a file's uncommitted change, where the session's agent had a part in it. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum ChangedBy {
    AGENT,
    AGENT_AND_OTHERS
  }

  /**
   * The counts are of lines, and the patch is in git's form.
   *
   * @param version stands for this very change on this branch, in a commit's {@code files}
   * @param beforeId names the old content for git.blob, as {@code afterId} does the new
   */
  public record FileDiff(
      String path,
      @Nullable String oldPath,
      Change change,
      boolean binary,
      int added,
      int removed,
      @Nullable String patch,
      @Nullable String version,
      @Nullable ChangedBy by,
      @Nullable String beforeId,
      @Nullable String afterId) {
    /** Returns no more than a list of files shows. */
    public FileDiff withoutPatch() {
      return new FileDiff(
          path, oldPath, change, binary, added, removed, null, version, by, null, null);
    }

    public FileDiff uncommitted(String itsVersion, @Nullable ChangedBy changedBy) {
      return new FileDiff(
          path,
          oldPath,
          change,
          binary,
          added,
          removed,
          patch,
          itsVersion,
          changedBy,
          beforeId,
          afterId);
    }
  }

  /**
   * A file as git.diff gave it.
   *
   * @param hunks if only a part is meant, which hunks of its patch, counted from 1
   */
  public record ShownFile(
      String path, @Nullable String oldPath, String version, @Nullable List<Integer> hunks) {
    public ShownFile {
      hunks = hunks == null ? null : List.copyOf(hunks);
      if (hunks != null && hunks.isEmpty()) {
        throw ErrorCode.INVALID_PARAMS.because("'hunks' cannot be empty");
      }
    }

    public ShownFile(String path, @Nullable String oldPath, String version) {
      this(path, oldPath, version, null);
    }

    /** A rename has two. */
    public Stream<String> paths() {
      return Stream.concat(Stream.of(path), Stream.ofNullable(oldPath));
    }
  }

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
      String id, List<String> parents, String author, String email, String at, String message) {
    /**
     * How the failure of a commit begins if git or a hook has refused it. All that they said
     * follows.
     */
    public static final String REFUSED = "Nothing was committed. Git or a hook said:";
  }

  public record BranchList(List<Branch> branches, boolean truncated) {}

  public record Branch(
      String name, String commit, boolean current, boolean remote, @Nullable String upstream) {}

  public record MakeCommit(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String message,
      @Nullable List<String> paths,
      @Nullable List<ShownFile> files)
      implements AboutWorkspace {
    public MakeCommit(
        @Nullable String sessionId,
        @Nullable String workspaceId,
        String message,
        @Nullable List<String> paths) {
      this(sessionId, workspaceId, message, paths, null);
    }

    public MakeCommit {
      paths = paths == null ? null : List.copyOf(paths);
      files = files == null ? null : List.copyOf(files);
      if (paths != null && files != null) {
        throw ErrorCode.INVALID_PARAMS.because("Give 'paths' or 'files', not both");
      }
      if (message.isBlank() || message.length() > 30_000 || (paths != null && paths.isEmpty())) {
        throw ErrorCode.INVALID_PARAMS.because(
            "A commit needs a 'message' of up to 30,000 characters, and 'paths' cannot be empty");
      }
    }
  }

  public record DiscardChanges(String sessionId, List<ShownFile> files) implements AboutSession {
    public DiscardChanges {
      files = List.copyOf(files);
      if (files.isEmpty() || files.size() > Diff.MAX_FILES) {
        throw ErrorCode.INVALID_PARAMS.because("Choose 1 to %,d 'files'", Diff.MAX_FILES);
      }
    }
  }

  public record UndoDiscard(String sessionId, @Nullable String discardId) implements AboutSession {
    public UndoDiscard {
      Ids.check("discardId", discardId);
    }
  }

  public record Discarded(String discardId, List<String> paths) {}

  public record ReadBlob(String sessionId, String path, String id) implements AboutSession {
    public ReadBlob {
      if (!id.matches("[0-9a-f]{40}([0-9a-f]{24})?")) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'id' must be a 'beforeId' or an 'afterId' of a diff");
      }
    }
  }

  public record Blob(@Nullable String text, @Nullable String base64, long size) {}
}
