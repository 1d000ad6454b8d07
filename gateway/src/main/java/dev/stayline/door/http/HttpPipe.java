package dev.stayline.door.http;

import dev.stayline.core.connection.Pipe;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.operation.None;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.DefaultHttpContent;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One request's or one response's body as a {@link Pipe}. Reading pauses while the taker is behind.
 * Thread-safe.
 */
final class HttpPipe implements Pipe {
  private static final int PAUSE_BYTES = 512 * 1024;

  private final Channel channel;
  private final long patienceMillis;
  private final Queue<ByteBuffer> arrived = new ArrayDeque<>();
  private final CompletableFuture<None> opened = new CompletableFuture<>();
  private final CompletableFuture<Optional<Failure>> closed = new CompletableFuture<>();
  private int waitingBytes;
  private boolean inputEnded;

  HttpPipe(Channel channel, long patienceMillis) {
    this.channel = channel;
    this.patienceMillis = patienceMillis;
  }

  /** Completes when the gateway has done with the pipe, with its failure if it had one. */
  CompletableFuture<Optional<Failure>> closed() {
    return closed;
  }

  synchronized void arrived(ByteBuffer bytes) {
    if (!closed.isDone()) {
      arrived.add(bytes);
      waitingBytes += bytes.remaining();
      channel.config().setAutoRead(waitingBytes < PAUSE_BYTES);
      notifyAll();
    }
  }

  synchronized void endInput() {
    inputEnded = true;
    notifyAll();
  }

  @Override
  public void open(Runnable reply) {
    channel
        .eventLoop()
        .execute(() -> {
          reply.run();
          opened.complete(None.NONE);
        });
  }

  @Override
  public synchronized @Nullable ByteBuffer take() throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(patienceMillis);
    while (arrived.isEmpty() && !inputEnded && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    ByteBuffer bytes = arrived.poll();
    waitingBytes -= bytes == null ? 0 : bytes.remaining();
    if (waitingBytes < PAUSE_BYTES / 2 && !channel.config().isAutoRead()) {
      channel.config().setAutoRead(true);
    }
    return bytes;
  }

  @Override
  public boolean send(ByteBuffer bytes) throws InterruptedException {
    try {
      opened.get(patienceMillis, TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException stopping) {
      return false;
    }
    ChannelFuture sent =
        channel.writeAndFlush(new DefaultHttpContent(Unpooled.wrappedBuffer(bytes)));
    return sent.await(patienceMillis) && sent.isSuccess();
  }

  @Override
  public synchronized void close(@Nullable Failure failure) {
    arrived.clear();
    endInput();
    closed.complete(Optional.ofNullable(failure));
    channel.config().setAutoRead(true);
  }
}
