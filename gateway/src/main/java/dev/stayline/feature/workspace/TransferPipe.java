package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.connection.Pipe;
import dev.stayline.protocol.ErrorCode;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * One transfer's pipe, which fails where the pipe would only say no.
 *
 * @param reply answers the request that began it
 * @param allowed whether the device is still valid
 * @param opened set once the reply is on its way
 */
public record TransferPipe(
    Pipe pipe, Consumer<Record> reply, BooleanSupplier allowed, AtomicBoolean opened) {
  void open(Record result) {
    opened.set(true);
    pipe.open(() -> reply.accept(result));
  }

  ByteBuffer take() throws InterruptedException {
    ByteBuffer bytes = pipe.take();
    require(bytes != null);
    return requireNonNull(bytes);
  }

  void send(ByteBuffer bytes) throws InterruptedException {
    require(true);
    require(pipe.send(bytes));
  }

  private void require(boolean moving) {
    if (!allowed.getAsBoolean()) {
      throw ErrorCode.UNAUTHENTICATED.because("This device has been revoked, or has expired");
    }
    if (!moving) {
      throw ErrorCode.CHANNEL_CLOSED.because("The other side has stopped or stalled");
    }
  }
}
