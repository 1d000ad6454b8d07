package dev.stayline.cli.files;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.GitWords;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import dev.stayline.protocol.operation.WorktreeOperations.MergeBranch;
import dev.stayline.protocol.operation.WorktreeOperations.Merged;
import dev.stayline.protocol.operation.WorktreeOperations.PushBranch;
import dev.stayline.protocol.operation.WorktreeOperations.Pushed;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "merge",
    description =
        "Merge a worktree's branch into its base. Your uncommitted edits there stay as they are.")
public final class MergeCommand extends FolderCommand {
  @Option(names = "--squash", description = "As one commit.")
  boolean squash;

  @Option(
      names = {"-m", "--message"},
      description = "For the commit that the merge makes.")
  @Nullable String message;

  @Option(names = "--push", description = "Then push the base.")
  boolean push;

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  boolean yes;

  @Option(
      names = "--allow-guarded",
      description =
          "Also if it changes files that can make programs run outside the sandbox, such as hooks.")
  boolean allowGuarded;

  @Override
  public Integer call() {
    SessionDetail session = sessionToChange(givenSession());
    String id = session.sessionId();
    BranchStanding standing = ask(WorktreeOperations.GET, new SessionRef(id));
    boolean asks = io.interactive() && !yes;
    if (asks
        && standing.ahead() > 0
        && !io.confirm(
            Printable.line(
                "Merge %s of %s into %s?"
                    .formatted(
                        Io.count(standing.ahead(), "commit"),
                        standing.branch(),
                        standing.base())))) {
      io.note("Nothing was merged.");
      return FAILED;
    }
    boolean guarded =
        allowGuarded
            || (asks
                && !standing.guarded().isEmpty()
                && io.confirm(
                    Printable.line(
                        "It changes %s, which can make programs run outside the sandbox. Have you looked, and want that?"
                            .formatted(String.join(", ", standing.guarded())))));
    Merged merged =
        ask(
            WorktreeOperations.MERGE,
            new MergeBranch(id, squash, message, standing.head(), guarded));
    report(
        merged,
        "Merged %s into %s, as %s%s."
            .formatted(
                merged.branch(),
                merged.base(),
                GitWords.brief(merged.commit()),
                merged.folder() == null ? "" : ", in " + Printable.name(merged.folder())));
    if (push) {
      Pushed pushed = once(WorktreeOperations.PUSH, new PushBranch(id, true, false));
      report(pushed, GitWords.describe(pushed));
    }
    if (asks && io.confirm("Archive the session, and remove its worktree?")) {
      new WorktreeRemover(this, false, false)
          .remove(id, () -> ask(WorktreeOperations.ARCHIVE, new SessionRef(id)));
      io.note("Archived. `stayline unarchive %s` brings it back.".formatted(id));
    } else if (!json) {
      io.note("When you are done with it: stayline archive --remove-worktree " + id);
    }
    return DONE;
  }
}
