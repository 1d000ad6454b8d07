package dev.stayline.core.session;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.Agents;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;

/** Describes a session from what is stored, so that it shows nothing that is not. Blocks. */
public final class SessionDetails {
  private SessionDetails() {}

  public static List<Rule> rules(Store store, String sessionId) {
    return SessionCheckpoint.read(
            store.session(sessionId).orElseThrow(() -> Sessions.notFound(sessionId)))
        .rules;
  }

  /**
   * What decides a session's grants.
   *
   * @param names the agents and profiles whose grants it has too
   */
  public record Granted(List<String> names, List<Grant> own) {}

  public static Granted granted(Store store, Agents agents, String sessionId) {
    SessionCheckpoint checkpoint =
        SessionCheckpoint.read(
            store.session(sessionId).orElseThrow(() -> Sessions.notFound(sessionId)));
    return new Granted(Confinement.namesOf(checkpoint, agents), checkpoint.grants);
  }

  public static PinnedFolder place(Store store, String sessionId) {
    SessionCheckpoint checkpoint =
        SessionCheckpoint.read(
            store.session(sessionId).orElseThrow(() -> Sessions.notFound(sessionId)));
    // One that was never pinned matches no folder until it is reopened.
    return requireNonNullElse(
        checkpoint.place, new PinnedFolder(checkpoint.origin.cwd(), "", false, null));
  }

  /** Returns the ids of the devices that have acted in a session. */
  public static Set<String> authors(StoredSession stored) {
    return SessionCheckpoint.read(stored).authors;
  }

  public static SessionDetail read(Store store, String sessionId) {
    StoredSession stored = store.session(sessionId).orElseThrow(() -> Sessions.notFound(sessionId));
    SessionSummary summary = stored.summary();
    SessionCheckpoint checkpoint = SessionCheckpoint.read(stored);
    LongFunction<RawJson> dataOf =
        seq ->
            store
                .batchWith(sessionId, seq)
                .orElseThrow(() -> Sessions.notFound(sessionId))
                .slice(seq, seq)
                .events()
                .getFirst()
                .data();
    return new SessionDetail(
        sessionId,
        summary.agent(),
        summary.cwd(),
        summary.title(),
        summary.state(),
        summary.unread(),
        summary.lastSeq(),
        summary.createdAt(),
        summary.updatedAt(),
        stored.row().head(),
        checkpoint.turn == null ? null : checkpoint.turn.submissionId,
        checkpoint.canRestore(),
        checkpoint.handshake == null ? null : checkpoint.handshake.protocolVersion(),
        checkpoint.requests.stream()
            .map(request -> dataOf.apply(request.seq()).as(RequestOpened.class))
            .toList(),
        checkpoint.queue,
        checkpoint.plainSettings(),
        checkpoint.usage,
        checkpoint.spending,
        checkpoint.planSeq == 0 ? null : dataOf.apply(checkpoint.planSeq).tree(),
        checkpoint.commandsSeq == 0
            ? null
            : Json.member(dataOf.apply(checkpoint.commandsSeq).tree(), "availableCommands"),
        summary.lastTurn(),
        summary.background(),
        summary.silentSince(),
        summary.rulesGap(),
        summary.sandbox(),
        summary.parent(),
        summary.archived(),
        checkpoint.sandboxGaps.isEmpty() ? null : checkpoint.sandboxGaps,
        summary.host(),
        summary.unreachable());
  }
}
