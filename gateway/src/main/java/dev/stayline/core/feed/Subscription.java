package dev.stayline.core.feed;

import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A cursor on one session's events. It takes live batches while its client has credit; when it has
 * fallen behind it reads from the store, and so rejoins the live stream with no gap or repeat. A
 * slow client therefore costs one number, and delays nobody.
 *
 * <p>It delivers nothing until {@link #start}. Call its public methods on the client's thread.
 */
public final class Subscription {
  /** Live batches that may wait for the client's thread. Later ones are read from the store. */
  private static final int MAX_HANDED_OVER = 16;

  /** Takes one session's events, on the client's thread. */
  public interface Sink {
    void deliver(Delivery delivery);

    void deleted();
  }

  private final String sessionId;
  private final Feeds feeds;
  private final FeedClient client;
  private final AtomicLong stored = new AtomicLong();
  private final AtomicInteger handedOver = new AtomicInteger();

  private @Nullable Sink sink;
  private long cursor;
  private boolean reading;
  private boolean deleted;
  private boolean closed;

  Subscription(String sessionId, Feeds feeds, FeedClient client) {
    this.sessionId = sessionId;
    this.feeds = feeds;
    this.client = client;
  }

  /**
   * Begins to deliver the events after {@code after}.
   *
   * @param lastSeq the session's last event, as read after subscribing
   */
  public void start(long after, long lastSeq, Sink sink) {
    this.sink = sink;
    cursor = after;
    stored.accumulateAndGet(lastSeq, Math::max);
    resume();
  }

  /** Goes on if it can. Call this when the client has credit again. */
  public void resume() {
    if (closed || sink == null) {
      return;
    }
    if (deleted) {
      close();
      sink.deleted();
    } else if (!reading && cursor < stored.get() && client.hasCredit()) {
      reading = true;
      CompletableFuture<None> delivered = new CompletableFuture<>();
      var _ =
          feeds
              .read(sessionId, cursor + 1, stored.get(), delivered)
              .whenComplete((delivery, failure) ->
                  onClientThread(() -> {
                    read(delivery, failure);
                    delivered.complete(None.NONE);
                  }));
    }
  }

  private void read(Delivery delivery, @Nullable Throwable failure) {
    reading = false;
    if (failure == null) {
      deliver(delivery);
    } else if (Futures.failedWith(ErrorCode.NOT_FOUND, failure)) {
      deleted = true;
    } else {
      close();
      client.abort(failure);
    }
    resume();
  }

  FeedClient client() {
    return client;
  }

  public void close() {
    closed = true;
    feeds.remove(sessionId, this);
  }

  /** From the journal's thread. */
  void offer(Delivery live) {
    if (MemoryBudget.OF_PROCESS.isHeavy(live.events().lines().length)) {
      // Each follower reads it from the store, when its turn for the memory has come.
      storedUpTo(live.events().lastSeq());
      return;
    }
    stored.accumulateAndGet(live.events().lastSeq(), Math::max);
    // The last task to run resumes, and sees what was stored before this check.
    if (handedOver.get() < MAX_HANDED_OVER) {
      handedOver.incrementAndGet();
      onClientThread(() -> {
        boolean last = handedOver.decrementAndGet() == 0;
        if (!reading && live.events().firstSeq() == cursor + 1 && client.hasCredit()) {
          deliver(live);
        }
        if (last) {
          resume();
        }
      });
    }
  }

  void storedUpTo(long seq) {
    if (stored.getAndAccumulate(seq, Math::max) < seq) {
      onClientThread(this::resume);
    }
  }

  void sessionDeleted() {
    onClientThread(() -> {
      deleted = true;
      resume();
    });
  }

  private void deliver(Delivery delivery) {
    if (!closed && sink != null) {
      cursor = delivery.events().lastSeq();
      sink.deliver(delivery);
    }
  }

  private void onClientThread(Runnable task) {
    Feeds.runOn(client, task);
  }
}
