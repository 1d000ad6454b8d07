package dev.stayline.notify;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.access.Device;
import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.session.SessionDetails;
import dev.stayline.session.Time;
import dev.stayline.store.SessionRow;
import dev.stayline.store.Store;
import dev.stayline.store.StoreException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;

/**
 * Decides when a session's news is sent out. While a person has recently been at the session it
 * waits; if by then the request is answered or the turn has been read, nothing is sent. An open
 * connection counts for nothing. Thread-safe, and nothing here blocks after construction.
 */
public final class Notifier {
  private static final Logger LOG = System.getLogger(Notifier.class.getName());
  private static final int REMEMBERED_PRESENCES = 10_000;

  private record Presence(String sessionId, String deviceId) {}

  private final Store store;
  private final Time time;
  private final Executor readers;
  private final long presentMillis;
  private final WebPush push;
  private final Webhooks webhooks;

  /** The sessions that are at work, and what each was last doing. */
  private final Map<String, SessionState> busy = new HashMap<>();

  /** Until when somebody counts as there, soonest first. */
  private final SequencedMap<Presence, Long> present = new LinkedHashMap<>();

  /** The sessions whose news is held back, each with the timer that looks again. */
  private final Map<String, Future<?>> held = new HashMap<>();

  public Notifier(
      Store store, Time time, Executor readers, Limits limits, WebPush push, Webhooks webhooks) {
    this.store = store;
    this.time = time;
    this.readers = readers;
    this.presentMillis = limits.millis(Limit.PRESENT_FOR);
    this.push = push;
    this.webhooks = webhooks;
    store.activeSessions().stream()
        .map(SessionRow::summary)
        .filter(Notifier::isBusy)
        .forEach(session -> busy.put(session.sessionId(), session.state()));
  }

  private static boolean isBusy(SessionSummary session) {
    return !session.raw()
        && Set.of(SessionState.STARTING, SessionState.RUNNING, SessionState.REQUIRES_ACTION)
            .contains(session.state());
  }

  public synchronized void attend(String sessionId, Device device, boolean there) {
    Presence presence = new Presence(sessionId, device.id());
    present.remove(presence);
    if (there) {
      present.put(presence, time.steadyMillis() + presentMillis);
    }
    while (!present.isEmpty()
        && (present.size() > REMEMBERED_PRESENCES
            || requireNonNull(present.firstEntry()).getValue() <= time.steadyMillis())) {
      present.pollFirstEntry();
    }
    if (!there && held.containsKey(sessionId)) {
      consider(sessionId, true);
    }
  }

  public synchronized void changed(SessionSummary session) {
    String id = session.sessionId();
    SessionState before = isBusy(session) ? busy.put(id, session.state()) : busy.remove(id);
    boolean asks =
        isBusy(session)
            && session.state() == SessionState.REQUIRES_ACTION
            && before != session.state();
    boolean ended = before != null && !isBusy(session) && session.unread();
    if (asks || ended) {
      consider(id, false);
    }
  }

  private synchronized void consider(String sessionId, boolean waited) {
    Optional.ofNullable(held.remove(sessionId)).ifPresent(timer -> timer.cancel(false));
    long wait =
        present.entrySet().stream()
            .filter(entry -> entry.getKey().sessionId().equals(sessionId))
            .mapToLong(entry -> entry.getValue() - time.steadyMillis())
            .max()
            .orElse(0);
    if (wait > 0) {
      held.put(sessionId, time.schedule(() -> consider(sessionId, true), wait));
    } else {
      readers.execute(() -> send(sessionId, waited));
    }
  }

  private void send(String sessionId, boolean waited) {
    try {
      store
          .session(sessionId)
          .flatMap(_ -> noticeOf(SessionDetails.read(store, sessionId), waited))
          .ifPresent(notice -> {
            push.sendToAll(notice);
            webhooks.sendToAll(notice);
          });
    } catch (StaylineException | StoreException e) {
      LOG.log(
          Level.WARNING,
          "No notification goes out for the session {0}: {1}",
          sessionId,
          e.getMessage());
    }
  }

  /** If nobody was there, a read mark is only some open client's doing. */
  private static Optional<Notice> noticeOf(SessionDetail session, boolean waited) {
    String title = Content.excerpt(requireNonNullElse(session.title(), session.agent()), 80);
    String route = "#/s/" + session.sessionId() + "/chat";
    if (!session.pendingRequests().isEmpty()) {
      RequestOpened request = session.pendingRequests().getFirst();
      return Optional.of(
          new Notice(
              title,
              Content.excerpt(session.agent() + " asks: " + request.subject(), 200),
              route + "/" + request.requestId(),
              session.sessionId(),
              request.requestId()));
    }
    if (session.submissionId() != null
        || session.state() == SessionState.CLOSED
        || (waited && !session.unread())) {
      return Optional.empty();
    }
    return Optional.of(
        new Notice(
            title,
            session.agent()
                + (session.state() == SessionState.INTERRUPTED
                    ? " was interrupted"
                    : " has ended its turn"),
            route,
            session.sessionId(),
            null));
  }
}
