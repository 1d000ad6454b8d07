package dev.stayline.ground.process;

import dev.stayline.protocol.operation.None;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Copies between a pair of pipes and a socket. Pipes get platform threads, which they pin. */
public final class PipeCopier {
  private static final int BUFFER_BYTES = 64 * 1024;

  private static final long LAST_REPLIES_SECONDS = 10;

  private PipeCopier() {}

  /**
   * Copies both ways. The end of {@code in} ends the socket's output, and not yet its input.
   *
   * @return completes when the socket has no more to say, or {@code out} takes no more, and at the
   *     latest ten seconds after the end of {@code in} if {@code impatient}
   */
  public static CompletableFuture<None> join(
      InputStream in, OutputStream out, SocketChannel socket, boolean impatient) {
    CompletableFuture<None> over = new CompletableFuture<>();
    start(
        () -> {
          in.transferTo(Channels.newOutputStream(socket));
          return socket.shutdownOutput();
        },
        () -> {
          if (impatient) {
            var _ = over.completeOnTimeout(None.NONE, LAST_REPLIES_SECONDS, TimeUnit.SECONDS);
          }
        });
    start(
        () -> {
          try (out) {
            for (ByteBuffer bytes = ByteBuffer.allocate(BUFFER_BYTES);
                socket.read(bytes.clear()) >= 0;
                out.flush()) {
              out.write(bytes.array(), 0, bytes.position());
            }
          }
          return socket;
        },
        () -> over.complete(None.NONE));
    return over;
  }

  /** A failure is one side going away, which the other side learns from its own stream. */
  private static void start(Callable<SocketChannel> copy, Runnable then) {
    Thread.ofPlatform()
        .name("pump")
        .daemon()
        .start(() -> {
          new FutureTask<>(copy).run();
          then.run();
        });
  }
}
