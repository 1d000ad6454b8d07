package dev.stayline.cli.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.Times;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.Standing;
import dev.stayline.protocol.text.Excerpt;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "ls",
    description =
        "List sessions: what waits, what failed, what works, and the rest. A * marks an unread turn.")
public final class ListCommand extends ClientCommand {
  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "Default: ${DEFAULT-VALUE}. 0 lists all.")
  int limit = 50;

  @Option(names = "--state", description = "One of: ${COMPLETION-CANDIDATES}.")
  @Nullable SessionState state;

  @Option(names = "--archived", description = "List the archived sessions instead.")
  boolean archived;

  @Override
  public Integer call() {
    if (limit < 0) {
      throw new WrongUse("--limit takes 0 or more");
    }
    List<SessionSummary> found =
        sessionsLike(new ListSessions(null, null, state, null, null, archived ? true : null, true))
            .limit(limit == 0 ? Long.MAX_VALUE : limit + 1L)
            .toList();
    boolean more = limit > 0 && found.size() > limit;
    List<SessionSummary> shown =
        (more ? found.subList(0, limit) : found)
            .stream().sorted(Comparator.comparing(ListCommand::rankOf)).toList();
    if (json) {
      io.json(Json.object().putPOJO("sessions", shown).put("more", more));
    } else if (shown.isEmpty()) {
      io.note(
          archived
              ? "No session is archived."
              : state == null
                  ? "No sessions yet. Try `stayline chat demo`."
                  : "No session is in that state.");
    } else {
      table(io, shown);
      if (more) {
        io.note("There are more; --limit 0 lists all.");
      }
    }
    return DONE;
  }

  /**
   * A failure that has been seen is not fetched ahead of newer sessions, but leads those that are
   * shown.
   */
  private static Standing rankOf(SessionSummary session) {
    Standing standing = Standing.of(session);
    return standing == Standing.RESTING
            && session.state() != SessionState.CLOSED
            && Standing.hasFailed(session)
        ? Standing.FAILED
        : standing;
  }

  /** A worktree goes by its repository. */
  public static String folderOf(SessionSummary session) {
    boolean inWorktree =
        session.repository() != null && !Path.of(session.cwd()).startsWith(session.repository());
    return (session.host() == null ? "" : session.host() + ":")
        + (inWorktree ? requireNonNull(session.repository()) : session.cwd())
            .replaceFirst("^" + Pattern.quote(RealPath.expandHome("~")) + "(?=/|$)", "~");
  }

  public static void table(Io io, List<SessionSummary> sessions) {
    io.table(
        List.of("SESSION", "STATE", "AGENT", "SANDBOX", "ACTIVE", "FOLDER", "BRANCH", "TITLE"),
        sessions.stream().map(ListCommand::row));
  }

  private static List<String> row(SessionSummary session) {
    String state =
        (Boolean.TRUE.equals(session.unreachable())
                ? "unreachable"
                : Conditions.of(session.state(), session.progress()))
            + (session.unread() ? "*" : "")
            + (session.queued() == 0 ? "" : " +" + session.queued() + " queued")
            + (session.rulesGap() == null ? "" : " (rules do not hold)");
    return List.of(
        session.sessionId(),
        state,
        session.agent(),
        Objects.toString(session.sandbox(), "-"),
        Times.ago(session.updatedAt()),
        folderOf(session),
        requireNonNullElse(session.branch(), "-"),
        Excerpt.of(requireNonNullElse(session.title(), ""), 50)
            + Conditions.activity(session)
                .map(reason -> " — " + Excerpt.of(reason, 120))
                .orElse(""));
  }
}
