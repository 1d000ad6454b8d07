package dev.stayline.room.transport;

import io.netty.channel.Channel;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** What holds on every transport. */
final class TransportLimits {
  /** How many streams of each kind a peer may have open. */
  static final int STREAMS = 256;

  /** A peer that is silent for so long is dropped. */
  static final Duration SILENCE = Duration.ofSeconds(30);

  /** How long a socket outlives its connection, for the last bytes to leave. */
  static final Duration LINGER = Duration.ofSeconds(2);

  private TransportLimits() {}

  static Future<?> closeAfter(Channel channel, Duration delay) {
    return channel
        .eventLoop()
        .schedule(
            () -> {
              var _ = channel.close();
            },
            delay.toMillis(),
            TimeUnit.MILLISECONDS);
  }
}
