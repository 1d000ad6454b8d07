package dev.stayline.feature.inbox;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.conversation.TranscriptBuilder;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.InboxItem.ChangeCounts;
import dev.stayline.protocol.operation.InboxItem.ItemKind;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.Standing;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Says what a session needs, with enough to decide on. Blocks. */
record SessionItems(Core core) {
  private static final int REPLY_CHARS = 600;
  private static final int EVENTS_TO_READ = 120;

  static String idOf(SessionSummary session) {
    return session.sessionId()
        + "/"
        + (session.lastTurn() == null ? "" : session.lastTurn().submissionId());
  }

  Stream<InboxItem> of(StoredSession stored) {
    SessionSummary session = stored.summary();
    try {
      return switch (Standing.of(session)) {
        case WAITING ->
            SessionDetails.outcome(core.store(), stored).requests().stream()
                .map(request -> asking(session, withWholeCall(session.sessionId(), request)));
        case FAILED, FINISHED -> Stream.of(ended(stored));
        case WORKING, PAUSED, RESTING -> Stream.of();
      };
    } catch (StoreException | StaylineException unreadable) {
      // One damaged session must not hide what the others need.
      return Stream.of(
          item(
              session,
              ItemKind.FAILURE,
              "It cannot be read: " + unreadable.getMessage(),
              null,
              null));
    }
  }

  /** An agent may have given a call's diff or arguments only in earlier updates. */
  private RequestOpened withWholeCall(String sessionId, RequestOpened request) {
    if (Content.toolCallOf(request.params()) instanceof ObjectNode asked) {
      long seq = Long.parseLong(request.requestId().substring(1));
      Conversation conversation =
          new Conversation(
              Conversation.Keep.only("title", "kind", "rawInput", "content", "locations"));
      readUpTo(sessionId, seq - 1, conversation::add);
      conversation
          .askedAbout(seq, request.params())
          .toJson()
          .forEachEntry((name, value) -> {
            if (!asked.hasNonNull(name)
                || (asked.path(name).isContainer() && asked.path(name).isEmpty())) {
              asked.set(name, value);
            }
          });
    }
    return request;
  }

  private void readUpTo(String sessionId, long lastSeq, Consumer<Event> reader) {
    for (long next = Math.max(1, lastSeq - EVENTS_TO_READ); next <= lastSeq; ) {
      EventBatch batch = core.history().catchUp(sessionId, next, lastSeq);
      batch.events().forEach(reader);
      next = batch.lastSeq() + 1;
    }
  }

  private static InboxItem asking(SessionSummary session, RequestOpened request) {
    return new InboxItem(
        session.sessionId() + "/request/" + request.requestId(),
        ItemKind.REQUEST,
        session.updatedAt(),
        titleOf(session),
        request.subject(),
        session,
        request,
        null,
        null,
        null);
  }

  private InboxItem ended(StoredSession stored) {
    SessionSummary session = stored.summary();
    SessionDetails.Outcome outcome = SessionDetails.outcome(core.store(), stored);
    LastTurn last = session.lastTurn();
    if (session.pause() != null) {
      return item(
          session,
          ItemKind.BOUND,
          session.pause().message(),
          outcome.checkOutput(),
          outcome.changes());
    }
    if (last != null && last.failed()) {
      boolean login = last.error() != null && last.error().is(ErrorCode.AUTH_REQUIRED);
      return item(
          session,
          login ? ItemKind.LOGIN : ItemKind.FAILURE,
          Endings.reason(last.stopReason(), last.error()),
          null,
          outcome.changes());
    }
    boolean failed = Standing.hasFailed(session);
    return item(
        session,
        failed ? ItemKind.CHECK_FAILED : ItemKind.FINISHED,
        lastWords(session.sessionId(), outcome.endSeq() > 0 ? outcome.endSeq() : session.lastSeq()),
        failed ? outcome.checkOutput() : null,
        outcome.changes());
  }

  private String lastWords(String sessionId, long endSeq) {
    TranscriptBuilder transcript = new TranscriptBuilder(Integer.MAX_VALUE);
    readUpTo(sessionId, endSeq, transcript::add);
    List<TranscriptEntry> turn =
        transcript.entries().reversed().stream()
            .takeWhile(entry -> entry.kind() != EntryKind.USER)
            .toList();
    String words =
        turn.stream()
            .filter(entry -> entry.kind() == EntryKind.AGENT && entry.subagent() == null)
            .map(TranscriptEntry::text)
            .findFirst()
            .orElse("")
            .strip();
    return Excerpt.markedEnd(words, REPLY_CHARS);
  }

  private static InboxItem item(
      SessionSummary session,
      ItemKind kind,
      String text,
      @Nullable String output,
      @Nullable ChangeCounts changes) {
    return new InboxItem(
        idOf(session),
        kind,
        session.updatedAt(),
        titleOf(session),
        text,
        session,
        null,
        output,
        changes,
        null);
  }

  private static String titleOf(SessionSummary session) {
    return requireNonNullElse(session.title(), "New session");
  }
}
