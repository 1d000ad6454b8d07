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

  Attachments connection() {
    if (attachments == null) {
      throw ErrorCode.NEEDS_CONNECTION.because(
          "This operation sends events, so it needs /rpc. Over HTTP, read pages with session.events");
    }
    return attachments;
  }
}
