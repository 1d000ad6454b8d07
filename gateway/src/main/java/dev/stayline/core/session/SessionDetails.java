package dev.stayline.core.session;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.Agents;
import dev.stayline.core.session.history.PastTurns;
import dev.stayline.core.session.process.Confinement;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.Rewound;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes a session from what is stored, so that it shows nothing that is not. Blocks. */
public final class SessionDetails {
  private SessionDetails() {}

  public static List<Rule> rules(Store store, String sessionId) {
    return SessionCheckpoint.read(
            store.session(sessionId).orElseThrow(() -> StoredSession.notFound(sessionId)))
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
            store.session(sessionId).orElseThrow(() -> StoredSession.notFound(sessionId)));
    return new Granted(Confinement.namesOf(checkpoint, agents), checkpoint.grants);
  }

  public static PinnedFolder place(Store store, String sessionId) {
    SessionCheckpoint checkpoint =
        SessionCheckpoint.read(
            store.session(sessionId).orElseThrow(() -> StoredSession.notFound(sessionId)));
    // One that was never pinned matches no folder until it is reopened.
    return requireNonNullElse(
        checkpoint.place, new PinnedFolder(checkpoint.origin.cwd(), "", false, null));
  }

  /** Returns the ids of the devices that have acted in a session. */
  public static Set<String> authors(StoredSession stored) {
    return SessionCheckpoint.read(stored).authors;
  }

  /** Says whether it keeps a prompt that a login would run. */
  public static boolean awaitsLogin(StoredSession stored) {
    SessionCheckpoint checkpoint = SessionCheckpoint.read(stored);
    return !checkpoint.closed && !checkpoint.awaitingLogin.isEmpty();
  }

  public static SessionDetail read(Store store, String sessionId) {
    StoredSession stored =
        store.session(sessionId).orElseThrow(() -> StoredSession.notFound(sessionId));
    SessionSummary summary = stored.summary();
    SessionCheckpoint checkpoint = SessionCheckpoint.read(stored);
    LongFunction<RawJson> dataOf =
        seq ->
            store
                .batchWith(sessionId, seq)
                .orElseThrow(() -> StoredSession.notFound(sessionId))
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
        checkpoint.rewinds.isEmpty() ? null : Rewound.inForce(checkpoint.rewinds),
        checkpoint.forkedFrom,
        checkpoint.handedBack,
        summary.repository(),
        summary.branch(),
        summary.pinned(),
        summary.pause(),
        summary.check(),
        checkpoint.allowance == null
            ? null
            : new SessionDetail.Terms(checkpoint.allowance.check, checkpoint.allowance.bounds),
        checkpoint.meter.total,
        checkpoint.readSeq,
        summary.host(),
        summary.unreachable());
  }

  /** Returns the agents' own ids for a session's conversation, the present one first. */
  public static List<String> agentSessionIds(Store store, String sessionId) {
    return store.session(sessionId).map(SessionCheckpoint::read).stream()
        .flatMap(checkpoint ->
            Stream.concat(
                Stream.ofNullable(checkpoint.agentSessionId),
                checkpoint.contexts.stream().map(SessionCheckpoint.Context::agentSessionId)))
        .toList();
  }

  /** Returns the turn that a prompt went into, if it has none of its own. */
  public static Optional<String> turnSteeredBy(Store store, String sessionId, String submissionId) {
    OptionalLong seq = store.submission(sessionId, Marks.STEERED.of(submissionId));
    return seq.isEmpty() || store.submission(sessionId, Marks.START.of(submissionId)).isPresent()
        ? Optional.empty()
        : Optional.ofNullable(PastTurns.of(store, sessionId).event(seq.getAsLong()).submissionId());
  }

  /**
   * What an inbox shows of a session.
   *
   * @param checkOutput the end of what its last check printed
   * @param changes what the turns of its last task changed
   * @param endSeq the event that ended its last turn, or 0 if that is not known
   */
  public record Outcome(
      List<RequestOpened> requests,
      @Nullable String checkOutput,
      InboxItem.@Nullable ChangeCounts changes,
      long endSeq) {}

  public static Outcome outcome(Store store, StoredSession stored) {
    SessionCheckpoint checkpoint = SessionCheckpoint.read(stored);
    String id = stored.summary().sessionId();
    return new Outcome(
        checkpoint.requests.stream()
            .flatMap(request ->
                store
                    .batchWith(id, request.seq())
                    .map(batch -> batch.slice(request.seq(), request.seq()))
                    .stream())
            .map(batch -> batch.events().getFirst().data().as(RequestOpened.class))
            .toList(),
        checkpoint.checkOutput,
        checkpoint.task.changes(),
        checkpoint.endSeq);
  }
}
