package dev.stayline.core.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.wire.Frame;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * The gateway's own side of a channel. What it holds is bounded by the channel's window.
 * Thread-safe.
 */
final class GatewayEnd implements FarEnd, Pipe {
  private final ChannelEnd end;
  private final ChannelTable table;
  private final long patienceMillis;
  private final Queue<Frame> arrived = new ArrayDeque<>();
  private final CompletableFuture<None> over = new CompletableFuture<>();
  private long credit;
  private boolean opening;
  private boolean closed;

  GatewayEnd(ChannelEnd end, ChannelTable table, long patienceMillis) {
    this.end = end;
    this.table = table;
    this.patienceMillis = patienceMillis;
  }

  @Override
  public synchronized void open(Runnable reply) {
    boolean wasClosed = closed;
    opening = true;
    end.onItsThread(() -> {
      end.join(this);
      reply.run();
      grant(Frame.WINDOW_BYTES);
      if (wasClosed) {
        end.closedByOther(ErrorCode.CANCELLED.code());
      }
    });
  }

  @Override
  public synchronized @Nullable ByteBuffer take() throws InterruptedException {
    await(() -> !arrived.isEmpty());
    Frame frame = arrived.poll();
    if (frame == null) {
      noteIfOver();
      return null;
    }
    end.onItsThread(() -> end.grant(frame.size()));
    return frame.type() == Frame.Type.DATA
        ? frame.payload().duplicate()
        : isEnd(frame) ? null : ByteBuffer.allocate(0);
  }

  private static boolean isEnd(Frame event) {
    try {
      return Json.text(
              Json.INBOUND.readTree(UTF_8.decode(event.payload().duplicate()).toString()),
              "name",
              "")
          .equals(TransferOperations.END);
    } catch (JacksonException e) {
      return false;
    }
  }

  @Override
  public synchronized boolean send(ByteBuffer bytes) throws InterruptedException {
    Frame frame = new Frame(Frame.Type.DATA, TransferOperations.KIND, end.id, end.epoch, 0, bytes);
    await(() -> credit >= frame.size());
    if (closed || credit < frame.size()) {
      return false;
    }
    credit -= frame.size();
    end.onItsThread(() -> end.forward(frame));
    return true;
  }

  private synchronized void await(BooleanSupplier ready) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(patienceMillis);
    while (!closed && !ready.getAsBoolean() && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  @Override
  public synchronized void close(@Nullable Failure failure) {
    if (!closed) {
      closed = true;
      arrived.clear();
      noteIfOver();
      notifyAll();
      String reason = failure == null ? "" : failure.code().toLowerCase(Locale.ROOT);
      end.onItsThread(opening ? () -> end.closedByOther(reason) : () -> table.remove(end));
    }
  }

  @Override
  public void onItsThread(Runnable task) {
    task.run();
  }

  @Override
  public synchronized void forward(Frame frame) {
    if (!closed) {
      arrived.add(frame);
      notifyAll();
    }
  }

  @Override
  public synchronized void grant(int bytes) {
    credit += bytes;
    notifyAll();
  }

  /** What has arrived can still be taken. */
  @Override
  public synchronized void closedByOther(String reason) {
    closed = true;
    notifyAll();
    noteIfOver();
  }

  private void noteIfOver() {
    if (closed && arrived.isEmpty()) {
      over.complete(None.NONE);
    }
  }

  @Override
  public CompletableFuture<None> over() {
    return over;
  }
}
