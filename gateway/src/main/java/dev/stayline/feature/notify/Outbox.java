package dev.stayline.feature.notify;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Delivers the stored notices of this host's sessions, and deletes each once its receiver has taken
 * it. Each receiver's notices are gone through in rounds, a few at a time. What fails waits for the
 * next round, and holds up neither newer notices nor other receivers. All state belongs to one
 * thread.
 */
final class Outbox {
  private static final Logger LOG = System.getLogger(Outbox.class.getName());
  private static final int AT_ONCE = 16;
  private static final Duration KEPT_FOR = Duration.ofDays(1);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);
  private static final Duration LONGEST_ASKED_PAUSE = Duration.ofHours(1);

  /** Where one receiver's round stands. */
  private static final class Round {
    final AtomicBoolean warned = new AtomicBoolean();
    long lastTried;
    boolean posting;
    boolean nextIsDue;
    Duration pause = FIRST_PAUSE;
  }

  private final Store store;
  private final NoticeTable table;
  private final Journal journal;
  private final Time time;
  private final Executor thread;
  private final Supplier<List<Receiver>> receivers;
  private final Map<String, Round> rounds = new HashMap<>();

  /** Notices that are done with, and whose deletion is not stored yet. They are not sent again. */
  private final Set<Long> done = ConcurrentHashMap.newKeySet();

  /** Each receiver's latest posts. */
  private final Map<String, CompletableFuture<?>> underWay = new ConcurrentHashMap<>();

  Outbox(
      Store store,
      Journal journal,
      Time time,
      Executor thread,
      Supplier<List<Receiver>> receivers) {
    this.store = store;
    this.table = new NoticeTable(store);
    this.journal = journal;
    this.time = time;
    this.thread = thread;
    this.receivers = receivers;
  }

  /** Starts on whatever waits. Blocks. */
  void deliver() {
    table.receivers().forEach(this::postNext);
  }

  private void postNext(String receiverId) {
    Round round = rounds.computeIfAbsent(receiverId, _ -> new Round());
    if (round.posting) {
      return;
    }
    try {
      Set<String> sessions = new HashSet<>();
      // One of each session at a time, so that they arrive in order.
      List<NoticeTable.Numbered> next =
          table.waitingFor(receiverId, round.lastTried, AT_ONCE).stream()
              .takeWhile(each -> sessions.add(each.notice().sessionId()))
              .toList();
      if (next.isEmpty()) {
        if (!round.nextIsDue) {
          rounds.remove(receiverId);
        }
        return;
      }
      Optional<Receiver> receiver =
          receivers.get().stream().filter(each -> each.id().equals(receiverId)).findFirst();
      List<CompletableFuture<Optional<Duration>>> posts =
          next.stream().map(each -> post(receiver.orElse(null), each, round)).toList();
      round.posting = true;
      round.lastTried = next.getLast().id();
      CompletableFuture<Void> all = Futures.allOf(posts.stream());
      underWay.put(receiverId, all);
      var _ =
          all.whenComplete((_, _) -> {
            underWay.remove(receiverId);
            Optional<Duration> asked =
                posts.stream().flatMap(post -> post.join().stream()).max(Comparator.naturalOrder());
            thread.execute(() -> posted(receiverId, round, asked));
          });
    } catch (RuntimeException | OutOfMemoryError e) {
      LOG.log(Level.DEBUG, "Notifications wait for the store", e);
      planNextRound(receiverId, round);
    }
  }

  /** {@code askedPause} is there if any post is to be tried again. */
  private void posted(String receiverId, Round round, Optional<Duration> askedPause) {
    askedPause.ifPresent(_ -> planNextRound(receiverId, round));
    after(
        Collections.min(List.of(askedPause.orElse(Duration.ZERO), LONGEST_ASKED_PAUSE)),
        () -> {
          round.posting = false;
          postNext(receiverId);
        });
  }

  private void planNextRound(String receiverId, Round round) {
    if (round.nextIsDue) {
      return;
    }
    round.nextIsDue = true;
    after(
        round.pause,
        () -> {
          round.nextIsDue = false;
          round.lastTried = 0;
          postNext(receiverId);
        });
    round.pause = Collections.min(List.of(round.pause.multipliedBy(2), LONGEST_PAUSE));
  }

  /**
   * Returns how long the receiver asks us to wait, if the notice is to be tried again. It never
   * fails.
   */
  private CompletableFuture<Optional<Duration>> post(
      @Nullable Receiver receiver, NoticeTable.Numbered stored, Round round) {
    Notice notice = Json.MAPPER.readValue(stored.notice().json(), Notice.class);
    if (receiver == null || done.contains(stored.id()) || isAnswered(notice)) {
      return drop(stored);
    }
    boolean lastTry = stored.notice().createdAt().plus(KEPT_FOR).toEpochMilli() < time.wallMillis();
    return receiver
        .post()
        .apply(notice)
        .thenCompose(answer -> {
          if (answer.isWorthRetrying() && !lastTry) {
            LOG.log(
                round.warned.getAndSet(true) ? Level.DEBUG : Level.WARNING,
                "A notification will be tried again: {0} {1}",
                receiver.label(),
                answer.describe());
            return completedFuture(Optional.of(answer.retryAfter()));
          }
          if (!answer.isTaken()) {
            LOG.log(
                Level.WARNING,
                "A notification about the session {0} is given up: {1} {2}",
                notice.sessionId(),
                receiver.label(),
                answer.describe());
          }
          return drop(stored);
        });
  }

  private boolean isAnswered(Notice notice) {
    return notice.requestId() != null
        && SessionDetails.read(store, requireNonNull(notice.sessionId())).pendingRequests().stream()
            .noneMatch(request -> request.requestId().equals(notice.requestId()));
  }

  private CompletableFuture<Optional<Duration>> drop(NoticeTable.Numbered stored) {
    done.add(stored.id());
    return journal
        .write(table.drop(stored.id()), () -> done.remove(stored.id()))
        .handle((_, failure) -> Optional.ofNullable(failure).map(_ -> Duration.ZERO));
  }

  private void after(Duration pause, Runnable task) {
    var _ = time.schedule(() -> thread.execute(task), pause.toMillis());
  }

  /**
   * Gives the posts under way a moment to end, so that the next start does not repeat them. From
   * any thread.
   */
  void awaitPosts(Duration patience) {
    Futures.allOf(underWay.values().stream())
        .completeOnTimeout(null, patience.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
