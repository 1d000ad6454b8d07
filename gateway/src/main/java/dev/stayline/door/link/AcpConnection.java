package dev.stayline.door.link;

import dev.stayline.core.feed.FeedClient;
import dev.stayline.protocol.json.ByteSink;
import org.jspecify.annotations.Nullable;

/** The connection to one ACP client, on any transport. Call it on its thread; no method throws. */
public interface AcpConnection extends FeedClient {
  Framing framing();

  /** Sends a message about a session, or with null one about none. */
  void send(@Nullable String sessionId, byte[] message);

  /** Sends messages that are framed already. The bytes may be shared, and are not changed. */
  void sendFramed(String sessionId, ByteSink frames);

  /** Closes the connection, for a fixed category of reason such as {@code revoked}. */
  void expel(String category);
}
