package dev.stayline.door.http;

import dev.stayline.door.link.Link;
import dev.stayline.ground.config.Limit;
import io.netty.channel.Channel;
import java.net.InetAddress;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The time that a connection, or an HTTP/2 stream, has in which to show a token. It belongs to its
 * event loop.
 */
final class TokenDeadline {
  private final Channel channel;
  private final InetAddress peer;
  private final HttpContext shared;
  private final @Nullable TokenDeadline connection;
  private @Nullable Future<?> deadline;

  /**
   * Begins at once. For a stream, {@code connection} is that of the connection which carries it.
   */
  TokenDeadline(
      Channel channel, InetAddress peer, HttpContext shared, @Nullable TokenDeadline connection) {
    this.channel = channel;
    this.peer = peer;
    this.shared = shared;
    this.connection = connection;
    begin();
    channel.closeFuture().addListener(_ -> end());
  }

  InetAddress peer() {
    return peer;
  }

  boolean isRunning() {
    return deadline != null;
  }

  void begin() {
    if (deadline == null && channel.isOpen()) {
      deadline = Link.closeAfter(channel, shared.limits().millis(Limit.AUTHENTICATE_WITHIN));
      shared.tokenless().arrived(channel, peer);
    }
  }

  void pass() {
    end();
    if (connection != null) {
      connection.pass();
    }
  }

  private void end() {
    if (deadline != null) {
      deadline.cancel(false);
      deadline = null;
      shared.tokenless().left(channel);
    }
  }
}
