package dev.stayline.door.link;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.connection.Remote;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.wire.Frame;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/**
 * The far end of a connection whose protocol has no channels, and by default takes no messages of
 * the gateway's own.
 */
public interface PlainRemote extends Remote {
  @Override
  default void send(byte[] json) {}

  @Override
  default void send(Frame frame, Runnable sent) {}

  @Override
  default CompletableFuture<JsonNode> ask(String method, Object params) {
    return failedFuture(
        ErrorCode.UNKNOWN_METHOD.because("That connection does not speak the native protocol"));
  }
}
