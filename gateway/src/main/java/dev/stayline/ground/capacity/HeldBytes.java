package dev.stayline.ground.capacity;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.LongSupplier;

/**
 * Counts the bytes of clients' messages, from their arrival until they have been answered. A
 * message that finds no room is refused and never waits, since messages that each waited with half
 * of their bytes would wait for each other. Thread-safe.
 */
public final class HeldBytes {
  /** Up to this size a message is always taken, so that a cancel or an answer gets through. */
  public static final int TINY_BYTES = 4 * 1024;

  /** Up to this size a message may use the reserve, and needs no working memory. */
  public static final int SMALL_BYTES = 64 * 1024;

  /** A large message that has been arriving for this long gives way to one that needs its room. */
  static final Duration SLOW_AFTER = Duration.ofSeconds(5);

  private final long capacity;
  private final long reserve;
  private final LongSupplier nanos;

  // Guarded by this, as is the state of each message.
  private final Set<Message> arriving = new LinkedHashSet<>();
  private long total;

  /** Only small messages may use the {@code reserve}, which comes on top of the capacity. */
  HeldBytes(long capacity, long reserve, LongSupplier nanos) {
    this.capacity = capacity;
    this.reserve = reserve;
    this.nanos = nanos;
  }

  public Message begin() {
    return new Message();
  }

  /**
   * One message's bytes. Once it has been closed, by its owner or for lack of room, it has none.
   */
  public final class Message implements AutoCloseable {
    private final List<byte[]> parts = new ArrayList<>();
    private long size;
    private long largeSinceNanos;
    private boolean closed;

    private Message() {}

    /** Takes ownership of the next part. Returns false if there is no room, and has then closed. */
    public boolean add(byte[] part) {
      synchronized (HeldBytes.this) {
        if (closed || !makeRoom(part.length)) {
          close();
          return false;
        }
        parts.add(part);
        size += part.length;
        total += part.length;
        if (size > SMALL_BYTES && arriving.add(this)) {
          largeSinceNanos = nanos.getAsLong();
        }
        return true;
      }
    }

    private boolean makeRoom(int more) {
      if (size + more <= SMALL_BYTES) {
        return size + more <= TINY_BYTES || total + more <= capacity + reserve;
      }
      while (total + more > capacity) {
        Message slowest = arriving.isEmpty() ? this : arriving.iterator().next();
        if (slowest.equals(this)
            || nanos.getAsLong() - slowest.largeSinceNanos < SLOW_AFTER.toNanos()) {
          return false;
        }
        slowest.close();
      }
      return true;
    }

    /** Says that the last part has come. Returns false if the message has lost its room before. */
    public boolean complete() {
      synchronized (HeldBytes.this) {
        arriving.remove(this);
        return !closed;
      }
    }

    /** Hands over the bytes in one piece. They go on counting until the close. */
    public byte[] take() {
      List<byte[]> taken;
      synchronized (HeldBytes.this) {
        if (closed) {
          throw new CancellationException();
        }
        taken = List.copyOf(parts);
        parts.clear();
      }
      if (taken.size() == 1) {
        return taken.getFirst();
      }
      ByteBuffer whole = ByteBuffer.allocate(taken.stream().mapToInt(part -> part.length).sum());
      taken.forEach(whole::put);
      return whole.array();
    }

    @Override
    public void close() {
      synchronized (HeldBytes.this) {
        closed = true;
        total -= size;
        size = 0;
        parts.clear();
        arriving.remove(this);
      }
    }
  }
}
