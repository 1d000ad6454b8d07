package dev.stayline.client;

import dev.stayline.protocol.Home;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where a gateway is. */
public sealed interface Endpoint {
  /** The gateway that runs on a home, over its Unix socket. It is looked up at each connect. */
  record Local(Home home) implements Endpoint {}

  /** A program that speaks the protocol on its standard streams, such as {@code stayline stdio}. */
  record Subprocess(List<String> command, Map<String, String> env) implements Endpoint {}

  /** Streams that are connected already, such as a module's own. They can be used once. */
  record Streams(InputStream in, OutputStream out) implements Endpoint {}

  /** Reaches {@code ssh://[USER@]HOST[:PORT]}, where {@code stayline} must be on the path. */
  static Endpoint ssh(URI url) {
    return new Subprocess(
        List.of(
            "ssh", "-T", "-o", "ServerAliveInterval=20", "--", url.toString(), "stayline", "stdio"),
        Map.of());
  }

  /**
   * A gateway at its base URL, such as {@code http://127.0.0.1:7829}, over WebSocket.
   *
   * @param token empty for a gateway that asks for none
   * @param fingerprint the SHA-256, in lower-case hexadecimal, of the only certificate to trust;
   *     null for Java's trust store
   */
  record Remote(URI url, String token, @Nullable String fingerprint) implements Endpoint {
    public Remote(URI url, String token) {
      this(url, token, null);
    }

    @Override
    public String toString() {
      return url.toString();
    }
  }
}
