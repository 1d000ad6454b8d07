package dev.stayline.operation;

import dev.stayline.access.Device;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The circumstances of one call.
 *
 * @param attachments null on a door that has no lasting connection
 * @param withdrawn completes if the caller withdraws the request; most handlers finish regardless
 */
public record Call(
    Device device, @Nullable Attachments attachments, CompletableFuture<None> withdrawn) {
  public Call(Device device, @Nullable Attachments attachments) {
    this(device, attachments, new CompletableFuture<>());
  }

  String by() {
    return device.id();
  }

  /** Makes work that may take any time give up when the request is withdrawn. */
  <T> CompletableFuture<T> withdrawable(CompletableFuture<T> work) {
    var _ = withdrawn.thenRun(() -> work.cancel(false));
    return work;
  }

  Attachments connection() {
    if (attachments == null) {
      throw ErrorCode.NEEDS_CONNECTION.because(
          "This operation needs a lasting connection, such as /rpc. Over HTTP, GET /api/v1/session.events follows a session");
    }
    return attachments;
  }
}
