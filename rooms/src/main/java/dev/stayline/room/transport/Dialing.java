package dev.stayline.room.transport;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import java.net.InetSocketAddress;
import java.net.URI;

/** What the ways of connecting to a relay share. */
final class Dialing {
  static final long CONNECT_WITHIN_MILLIS = 15_000;

  private Dialing() {}

  static InetSocketAddress addressOf(URI url) {
    return new InetSocketAddress(
        url.getHost(),
        url.getPort() >= 0 ? url.getPort() : url.getScheme().equals("https") ? 443 : 80);
  }

  static StaylineException unreachable(URI url, String transport, Throwable cause) {
    return ErrorCode.UNREACHABLE.because(
        "Cannot reach the relay at %s over %s: %s",
        url, transport, requireNonNullElse(cause.getMessage(), cause.toString()));
  }
}
