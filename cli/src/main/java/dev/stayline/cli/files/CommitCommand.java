package dev.stayline.cli.files;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.GitWords;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.ChangedBy;
import dev.stayline.protocol.operation.GitOperations.Commit;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.GitStatus;
import dev.stayline.protocol.operation.GitOperations.MakeCommit;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.GitOperations.ReadStatus;
import dev.stayline.protocol.operation.ReviewOperations;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "commit",
    description = {
      "Commit all changes, untracked files too, or only these paths.",
      "At a terminal it first lists them and asks, and then commits exactly what it listed."
    })
final class CommitCommand extends FolderCommand {
  @Option(
      names = {"-m", "--message"},
      description = "Default: proposed from the session's task.")
  @Nullable String message;

  @Parameters(paramLabel = "PATH", description = "From the session's folder.")
  @Nullable List<String> paths;

  @Option(
      names = "--agent-only",
      description = "Only the files that the session's agent alone has changed.")
  boolean agentOnly;

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  boolean yes;

  @Option(
      names = "--send-refusal",
      description = "If a hook refuses, send what it said to the agent.")
  boolean sendRefusal;

  @Mixin final HunkOption part = new HunkOption();

  @Override
  public Integer call() {
    SessionDetail where = sessionToChange(givenSession());
    paths = paths == null ? null : paths.stream().map(path -> pathIn(where, path)).toList();
    if (message == null) {
      message = ask(ReviewOperations.GET, new SessionRef(where.sessionId())).message();
      if (message.isBlank()) {
        throw new WrongUse("This session has no title to make a message from. Give one with -m");
      }
      io.noteIfAtTerminal("Message: " + Printable.line(message));
    }
    boolean asks = io.interactive() && !yes;
    while (true) {
      List<FileDiff> files = asks || agentOnly || part.hunks != null ? choose(where) : null;
      if (asks
          && !io.confirm("Commit %s?".formatted(Io.count(requireNonNull(files).size(), "file")))) {
        io.note("Nothing was committed.");
        return FAILED;
      }
      try {
        Commit made = once(GitOperations.COMMIT, request(where, files));
        if (!asks && givenSession() == null && !json) {
          io.note("In " + Printable.name(where.cwd()));
        }
        return report(made, GitWords.describe(made));
      } catch (StaylineException e) {
        if (e.is(ErrorCode.GIT_FAILED)
            && String.valueOf(e.getMessage()).startsWith(Commit.REFUSED)
            && (asks || sendRefusal)) {
          return offerToAgent(where, String.valueOf(e.getMessage()));
        }
        if (!asks || !e.is(ErrorCode.VERSION_CONFLICT)) {
          throw e;
        }
        io.note(e.getMessage() + ":");
      }
    }
  }

  private int offerToAgent(SessionDetail where, String refusal) {
    io.note(refusal);
    if (sendRefusal || io.confirm("Send this to the agent?")) {
      String text =
          "The commit of your changes was refused. Fix the cause.\n\n" + Content.fenced(refusal);
      ask(TurnOperations.PROMPT, new SendPrompt(where.sessionId(), text, null, Ids.next()));
      io.note(ReviewCommand.sentTo(where.sessionId()));
    }
    return FAILED;
  }

  private MakeCommit request(SessionDetail where, @Nullable List<FileDiff> files) {
    String text = requireNonNull(message);
    return files == null
        ? new MakeCommit(where.sessionId(), null, text, paths)
        : new MakeCommit(where.sessionId(), null, text, null, part.choose(files));
  }

  /** Lists the uncommitted changes, and returns those that the commit would take. */
  private List<FileDiff> choose(SessionDetail where) {
    GitStatus status = ask(GitOperations.STATUS, new ReadStatus(where.sessionId(), null, 10_000));
    Diff diff =
        ask(
            GitOperations.DIFF,
            new ReadDiff(where.sessionId(), null, null, null, null, withThoseOfAMerge(status)));
    io.note(
        "In %s, on %s:"
            .formatted(
                Printable.name(where.cwd()),
                requireNonNullElse(status.branch(), "a detached head")));
    List<FileDiff> chosen = new ArrayList<>();
    for (FileDiff file : diff.files()) {
      boolean taken = file.version() != null && (!agentOnly || file.by() == ChangedBy.AGENT);
      if (taken) {
        chosen.add(file);
      }
      io.note((taken ? "  " : "  left out: ") + GitWords.describe(file) + remarkOn(file));
    }
    diff.omitted().forEach(omission -> io.note("  " + GitWords.describe(omission)));
    if (diff.files().size() >= Diff.MAX_FILES) {
      io.note("  There may be more, which are left out. --yes takes all without a list.");
    }
    if (chosen.isEmpty() && !status.merging()) {
      throw ErrorCode.GIT_FAILED.because("There is nothing to commit");
    }
    return chosen;
  }

  private @Nullable List<String> withThoseOfAMerge(GitStatus status) {
    return paths == null || !status.merging()
        ? paths
        : Stream.concat(
                paths.stream(),
                status.entries().stream()
                    .filter(entry -> entry.staged() != null)
                    .flatMap(entry ->
                        Stream.concat(Stream.of(entry.path()), Stream.ofNullable(entry.oldPath()))))
            .toList();
  }

  private static String remarkOn(FileDiff file) {
    if (file.version() == null) {
      return "  (in an inner repository, or marked assume-unchanged)";
    }
    return switch (file.by()) {
      case null -> "  (not by the agent)";
      case AGENT -> "";
      case AGENT_AND_OTHERS -> "  (also has other edits)";
    };
  }
}
