package dev.stayline.feature.notify;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.stayline.core.feed.History;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.TaskCheck;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.OneLine;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a stretch of one session's journal has to announce.
 *
 * @param upTo the last event that was looked at
 */
record Announcements(List<Notice> notices, long upTo) {
  /** More than this is left for the next look, so that one commit stays small. */
  private static final int ENOUGH = 64;

  private static final int TITLE_LENGTH = 80;
  private static final int BODY_LENGTH = 300;

  /**
   * Reads the events after a cursor. It finds each request that is still open, each turn that
   * failed, and the last turn if no other follows. Blocks.
   *
   * @param seen whether a person has read how the turns ended
   */
  static Announcements of(SessionDetail session, long after, boolean seen, History history) {
    Set<String> open =
        session.pendingRequests().stream().map(RequestOpened::requestId).collect(toSet());
    List<Notice> notices = new ArrayList<>();
    TurnEnded last = null;
    Notice failure = null;
    boolean checked = false;
    long upTo = after;
    while (upTo < session.lastSeq() && (notices.size() < ENOUGH || last != null)) {
      EventBatch batch = history.catchUp(session.sessionId(), upTo + 1, session.lastSeq());
      for (Event event : batch.events()) {
        switch (event.type()) {
          case "request.opened" -> {
            RequestOpened request = event.data().as(RequestOpened.class);
            if (open.contains(request.requestId())) {
              notices.add(notice(session, " asks: " + request.subject(), request.requestId()));
            }
          }
          case "turn.started" -> {
            last = null;
            checked = false;
            failure = null;
          }
          case "turn.ended" -> {
            last = seen ? null : event.data().as(TurnEnded.class);
            if (last != null && Endings.isFailure(last.stopReason())) {
              failure = notice(session, ending(last, session), null);
              notices.add(failure);
              last = null;
            }
          }
          case "session.paused" -> {
            // It follows its turn's end in one commit, and takes the place of that notice.
            EventData.SessionPaused pause = event.data().as(EventData.SessionPaused.class);
            notices.remove(failure);
            if (pause.reason() != Pause.PauseReason.RETRY && !pause.again()) {
              notices.add(notice(session, ": " + pause.message(), null));
            }
          }
          case "script.ended" ->
              checked |=
                  event.data().as(EventData.ScriptEnded.class).name().equals(TaskCheck.SCRIPT);
          default -> {}
        }
      }
      upTo = batch.lastSeq();
    }
    TaskCheck check = session.check();
    if (check == null && last != null) {
      notices.add(notice(session, ending(last, session), null));
    } else if (check != null && checked && !seen && session.pause() == null) {
      switch (check.state()) {
        case PASSED ->
            notices.add(notice(session, " has finished, and its check has passed", null));
        case FAILED ->
            notices.add(
                notice(session, " has finished, but its check fails: " + check.command(), null));
        case RUNNING, STOPPED -> {}
      }
    }
    return new Announcements(notices, upTo);
  }

  private static String ending(TurnEnded end, SessionDetail session) {
    return switch (end.stopReason()) {
      case TurnEnded.END_TURN ->
          " has ended its turn"
              + (Boolean.TRUE.equals(session.background())
                  ? ", and still works in the background"
                  : "");
      case TurnEnded.CANCELLED -> " was stopped";
      case TurnEnded.INTERRUPTED ->
          " was interrupted" + (end.error() == null ? "" : ": " + end.error().message());
      default -> " failed: " + Endings.reason(end.stopReason(), end.error());
    };
  }

  private static Notice notice(SessionDetail session, String what, @Nullable String requestId) {
    String title = OneLine.of(requireNonNullElse(session.title(), ""));
    return new Notice(
        Excerpt.of(title.isEmpty() ? session.agent() : title, TITLE_LENGTH),
        Excerpt.of(session.agent() + what, BODY_LENGTH),
        "#/s/" + session.sessionId() + "/chat" + (requestId == null ? "" : "/" + requestId),
        session.sessionId(),
        requestId);
  }
}
