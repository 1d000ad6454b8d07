package dev.stayline.client;

import dev.stayline.protocol.Home;
import java.net.URI;

/** Where a gateway is. */
public sealed interface Endpoint {
  /** The gateway that runs on a home, over its Unix socket. It is looked up at each connect. */
  record Local(Home home) implements Endpoint {}

  /** A gateway at its base URL, such as {@code http://127.0.0.1:7829}, over WebSocket. */
  record Remote(URI url, String token) implements Endpoint {
    @Override
    public String toString() {
      return url.toString();
    }
  }
}
