package dev.stayline.room.moq;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.SocketAddress;
import java.nio.BufferUnderflowException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * A connection that has streams. What is written in one task of its thread leaves together after
 * that task, highest priority first.
 */
public abstract class Multiplexer {
  private static final Logger LOG = System.getLogger(Multiplexer.class.getName());
  private static final Comparator<ByteStream> URGENT_FIRST =
      Comparator.comparingInt(stream -> -stream.priority);

  /**
   * Hears of the peer's streams, and then once of the end. Streams that are open then hear nothing.
   */
  public interface Listener {
    void opened(ByteStream stream);

    void closed();
  }

  private final ScheduledExecutorService thread;
  private final List<ByteStream> waiting = new ArrayList<>();
  private @Nullable Listener listener;
  private boolean pumpDue;
  private boolean closed;
  private long allowance = Long.MAX_VALUE;

  protected Multiplexer(ScheduledExecutorService thread) {
    this.thread = thread;
  }

  public final ScheduledExecutorService thread() {
    return thread;
  }

  public final void listen(Listener newListener) {
    listener = newListener;
    if (closed) {
      thread.execute(newListener::closed);
    }
  }

  /** Never fails: a stream waits until the peer allows it. */
  public final ByteStream open(boolean twoWay, int priority) {
    ByteStream stream = newStream(twoWay);
    stream.priority = priority;
    return stream;
  }

  /** Closes the connection if more than so many bytes come from now on. */
  public final void allow(long bytes) {
    allowance = bytes;
  }

  public final boolean isClosed() {
    return closed;
  }

  /** Sends what there is room for, and closes. The listener hears of it in a later task. */
  public final void close() {
    if (!closed) {
      pump();
      closed = true;
      waiting.clear();
      disconnect();
      if (listener != null) {
        thread.execute(listener::closed);
      }
    }
  }

  /** Says whether the connection ended because nothing came for too long. */
  public abstract boolean fellSilent();

  public abstract @Nullable SocketAddress peer();

  protected abstract ByteStream newStream(boolean twoWay);

  /** Called after each round of sending. */
  protected abstract void flush();

  protected abstract void disconnect();

  protected final void accepted(ByteStream stream) {
    stream.priority = Integer.MAX_VALUE;
    guarded(() -> requireNonNull(listener).opened(stream));
  }

  protected final void count(int bytesReceived) {
    allowance -= bytesReceived;
    if (allowance < 0) {
      close();
    }
  }

  /** Runs what depends on the peer's bytes. */
  protected final void guarded(Runnable work) {
    try {
      if (!closed) {
        work.run();
      }
    } catch (RuntimeException e) {
      boolean malformed =
          e instanceof BufferUnderflowException || e instanceof IllegalArgumentException;
      LOG.log(malformed ? Level.DEBUG : Level.WARNING, "Closing a media connection", e);
      close();
    }
  }

  final void schedule(ByteStream stream) {
    if (!stream.scheduled && !closed) {
      stream.scheduled = true;
      waiting.add(stream);
      wake();
    }
  }

  /** There may be something to send, or room for it. */
  protected final void wake() {
    if (!pumpDue && !closed) {
      pumpDue = true;
      thread.execute(this::pump);
    }
  }

  private void pump() {
    pumpDue = false;
    if (closed) {
      return;
    }
    waiting.sort(URGENT_FIRST);
    ByteStream[] due = waiting.toArray(ByteStream[]::new);
    waiting.clear();
    for (ByteStream stream : due) {
      stream.scheduled = stream.isSending() && !stream.send();
      if (stream.scheduled) {
        waiting.add(stream);
      }
    }
    flush();
  }
}
