package dev.stayline.core.connection;

import dev.stayline.protocol.Failure;
import dev.stayline.protocol.operation.None;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Bytes between one of the gateway's threads and a client, with backpressure, on whatever the door
 * has.
 */
public interface Pipe {
  /** Runs {@code reply} on the connection's thread, and lets bytes flow only after it. */
  void open(Runnable reply);

  /** Waits for bytes. Returns null once the pipe is closed, or the client has stalled. */
  @Nullable ByteBuffer take() throws InterruptedException;

  /**
   * Waits for room, and takes ownership of the bytes. Returns false as {@link #take} returns null.
   */
  boolean send(ByteBuffer bytes) throws InterruptedException;

  /**
   * Ends it, behind what was sent; only the first call counts. Any thread may call this, also
   * before it is open.
   */
  void close(@Nullable Failure failure);

  /** Completes when it is closed at either end, and there is nothing more to take. */
  default CompletableFuture<None> over() {
    return new CompletableFuture<>();
  }
}
