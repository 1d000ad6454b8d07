package dev.stayline.feature.notify;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Turns this host's sessions' journals into notifications. Each session has a stored cursor, which
 * moves in the same commit that puts its {@link Announcements} into the {@link Outbox}. The cursor
 * stands still while a person has recently been at the session; an open connection counts for
 * nothing. Thread-safe, and nothing here blocks but {@link #close}.
 */
public final class Notifier implements AutoCloseable {
  private static final Logger LOG = System.getLogger(Notifier.class.getName());
  private static final int REMEMBERED_PRESENCES = 10_000;

  /** So that a burst of commits costs one look. */
  private static final long GATHER_MILLIS = 100;

  private static final long RETRY_MILLIS = 2000;
  private static final Duration CLOSE_WITHIN = Duration.ofSeconds(2);

  private record Presence(String sessionId, String deviceId) {}

  private final Core core;
  private final NoticeTable table;

  private final Supplier<List<Receiver>> receivers;
  private final Outbox outbox;

  /** It reads the store. Its queue has at most one task for each session and each receiver. */
  private final ExecutorService thread =
      new ThreadPoolExecutor(
          0,
          1,
          10,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          ThreadHealth.threads("notifier"),
          new ThreadPoolExecutor.DiscardPolicy());

  /** Until when somebody counts as there, soonest first. */
  private final SequencedMap<Presence, Long> present = new LinkedHashMap<>();

  /** The sessions that are going to be looked at. */
  private final Set<String> due = new HashSet<>();

  /** Those of them at which somebody has been since the last look. */
  private final Set<String> attended = new HashSet<>();

  /** Those of them that wait for somebody to leave, each with the timer that looks again. */
  private final Map<String, Future<?>> held = new HashMap<>();

  private volatile boolean started;

  /** Whether the last look failed. It belongs to the thread. */
  private boolean failing;

  Notifier(Core core, Supplier<List<Receiver>> receivers) {
    this.core = core;
    this.receivers = receivers;
    table = new NoticeTable(core.store());
    outbox = new Outbox(core.store(), core.journal(), core.time(), thread, receivers);
  }

  /** Sends what the last gateway left unsent. Call it once links can lead to this one. */
  public void start() {
    started = true;
    thread.execute(() -> {
      try {
        outbox.deliver();
        // Whether somebody was there is not known any more, so a read mark counts.
        table.sessionsWithNews().forEach(id -> plan(id, true, 0));
      } catch (StoreException away) {
        var _ = core.time().schedule(this::start, RETRY_MILLIS);
      }
    });
  }

  public void changed(SessionSummary session) {
    if (started && !session.raw()) {
      plan(session.sessionId(), false, GATHER_MILLIS);
    }
  }

  public synchronized void attend(String sessionId, Device device, boolean there) {
    Presence presence = new Presence(sessionId, device.id());
    present.remove(presence);
    if (there) {
      present.put(presence, core.time().steadyMillis() + core.limits().millis(Limit.PRESENT_FOR));
    }
    while (!present.isEmpty()
        && (present.size() > REMEMBERED_PRESENCES
            || requireNonNull(present.firstEntry()).getValue() <= core.time().steadyMillis())) {
      present.pollFirstEntry();
    }
    if (!there) {
      release(sessionId);
    }
  }

  private synchronized void plan(String sessionId, boolean waited, long delayMillis) {
    if (waited || millisUntilLeft(sessionId) > 0) {
      attended.add(sessionId);
    }
    if (due.add(sessionId)) {
      var _ = core.time().schedule(() -> thread.execute(() -> look(sessionId)), delayMillis);
    }
  }

  private synchronized void release(String sessionId) {
    Future<?> timer = held.remove(sessionId);
    if (timer != null) {
      timer.cancel(false);
      thread.execute(() -> look(sessionId));
    }
  }

  /** Says whether the look has to wait. If not, any later commit plans another. */
  private synchronized boolean holdBack(String sessionId) {
    long wait = millisUntilLeft(sessionId);
    if (wait > 0) {
      attended.add(sessionId);
      held.put(sessionId, core.time().schedule(() -> release(sessionId), wait));
    } else {
      due.remove(sessionId);
    }
    return wait > 0;
  }

  private long millisUntilLeft(String sessionId) {
    return present.entrySet().stream()
        .filter(entry -> entry.getKey().sessionId().equals(sessionId))
        .mapToLong(entry -> entry.getValue() - core.time().steadyMillis())
        .max()
        .orElse(0);
  }

  private synchronized boolean wasAttended(String sessionId) {
    return attended.remove(sessionId);
  }

  private void look(String sessionId) {
    if (holdBack(sessionId)) {
      return;
    }
    boolean waited = wasAttended(sessionId);
    try {
      if (core.store().session(sessionId).filter(session -> !session.isElsewhere()).isPresent()) {
        announce(SessionDetails.read(core.store(), sessionId), waited);
        outbox.deliver();
      }
      failing = false;
    } catch (RuntimeException | OutOfMemoryError e) {
      LOG.log(
          (failing || e.getCause() instanceof StoreException.Conflict)
              ? Level.DEBUG
              : Level.WARNING,
          "The notifications of the session {0} are delayed: {1}",
          sessionId,
          e.getMessage());
      failing = true;
      plan(sessionId, waited, RETRY_MILLIS);
    }
  }

  private void announce(SessionDetail session, boolean waited) {
    String id = session.sessionId();
    List<Receiver> all = receivers.get();
    for (long after = table.cursorOf(id); after < session.lastSeq(); ) {
      // If no person was present, a read mark was set by an open page, and does not count.
      Announcements news =
          all.isEmpty() || session.state() == SessionState.CLOSED
              ? new Announcements(List.of(), session.lastSeq())
              : Announcements.of(session, after, waited && !session.unread(), core.history());
      Instant now = Instant.ofEpochMilli(core.time().wallMillis());
      List<NoticeTable.Waiting> notices = new ArrayList<>();
      for (Notice notice : news.notices()) {
        String json = Json.MAPPER.writeValueAsString(notice);
        all.stream()
            .map(Receiver::id)
            .distinct()
            .forEach(receiver -> notices.add(new NoticeTable.Waiting(id, receiver, now, json)));
      }
      core.journal().write(table.queue(id, after, news.upTo(), notices)).join();
      after = news.upTo();
    }
  }

  @Override
  public void close() throws InterruptedException {
    thread.shutdownNow();
    thread.awaitTermination(CLOSE_WITHIN.toMillis(), TimeUnit.MILLISECONDS);
    outbox.awaitPosts(CLOSE_WITHIN);
  }
}
