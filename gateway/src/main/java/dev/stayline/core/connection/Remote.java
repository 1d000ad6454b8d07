package dev.stayline.core.connection;

import dev.stayline.core.feed.FeedClient;
import dev.stayline.protocol.wire.Frame;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/** The far end of a connection. Call it on its {@link #thread}; no method throws. */
public interface Remote extends FeedClient {
  void send(byte[] json);

  /** Makes a request of the peer. It completes on this connection's thread. */
  CompletableFuture<JsonNode> ask(String method, Object params);

  /** Sends a frame, and runs {@code sent} once it has left. Everything but data overtakes data. */
  void send(Frame frame, Runnable sent);

  /** Closes the connection, and tells the peer a fixed category such as {@code stale-epoch}. */
  void expel(String category);
}
