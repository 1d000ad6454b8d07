package dev.stayline.session;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.disk.Place;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.store.Store;
import dev.stayline.store.StoredSession;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;

/** Describes a session from what is stored, so that it shows nothing that is not. Blocks. */
public final class SessionDetails {
  private SessionDetails() {}

  public static List<Rule> rules(Store store, String sessionId) {
    return Facts.read(store.session(sessionId).orElseThrow(() -> Sessions.notFound(sessionId)))
        .rules;
  }

  public static Place place(Store store, String sessionId) {
    Facts facts =
        Facts.read(store.session(sessionId).orElseThrow(() -> Sessions.notFound(sessionId)));
    // One that was never pinned matches no folder until it is reopened.
    return requireNonNullElse(facts.place, new Place(facts.origin.cwd(), "", false, null));
  }

  /** Returns the ids of the devices that have acted in a session. */
  public static Set<String> authors(StoredSession stored) {
    return Facts.read(stored).authors;
  }

  public static SessionDetail read(Store store, String sessionId) {
    StoredSession stored = store.session(sessionId).orElseThrow(() -> Sessions.notFound(sessionId));
    SessionSummary summary = stored.summary();
    Facts facts = Facts.read(stored);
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
        facts.turn == null ? null : facts.turn.submissionId,
        facts.canRestore(),
        facts.handshake == null ? null : facts.handshake.protocolVersion(),
        facts.requests.stream()
            .map(request -> dataOf.apply(request.seq()).as(RequestOpened.class))
            .toList(),
        facts.queue,
        facts.plainSettings(),
        facts.usage,
        facts.spending,
        facts.planSeq == 0 ? null : dataOf.apply(facts.planSeq).tree(),
        facts.commandsSeq == 0
            ? null
            : Json.member(dataOf.apply(facts.commandsSeq).tree(), "availableCommands"),
        summary.host(),
        summary.unreachable());
  }
}
