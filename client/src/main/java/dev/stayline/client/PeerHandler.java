package dev.stayline.client;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOffer;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/**
 * Takes what the other side of a {@link Connection} begins. Every call comes on the connection's
 * thread, in order, and must not wait for a reply on that connection.
 */
@FunctionalInterface
public interface PeerHandler {
  void notification(RpcMessage.Notification notification);

  /** Serves a request. A {@link StaylineException} reaches the caller with its code. */
  default CompletableFuture<?> request(String method, JsonNode params) {
    throw ErrorCode.UNKNOWN_METHOD.because("Method not found: %s", method);
  }

  /** Accepts a channel, or not. The channel may be used as soon as this returns, on any thread. */
  default boolean offered(ChannelOffer offer, DataChannel channel) {
    return false;
  }
}
