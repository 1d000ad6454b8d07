package dev.stayline.cli.session;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.Standing;
import java.util.Comparator;
import java.util.List;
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
      SessionTable.print(io, shown);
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
}
