package dev.stayline.core.access;

import dev.stayline.protocol.ErrorCode;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/**
 * Counts wrong pairing codes, for a minute from an address's first. A code's 80 bits are what stops
 * guessing, and this makes it seen. Not thread-safe.
 */
final class WrongCodes {
  private static final Logger LOG = System.getLogger(WrongCodes.class.getName());
  private static final Duration WINDOW = Duration.ofMinutes(1);

  /** Past this many addresses, the oldest is forgotten. */
  private static final int REMEMBERED = 10_000;

  private record Tally(int misses, Instant until) {}

  private final int allowed;
  private final SequencedMap<AddressGroup, Tally> tallies = new LinkedHashMap<>();

  WrongCodes(int allowed) {
    this.allowed = allowed;
  }

  private void requireAllowed(InetAddress from, Instant now) {
    AddressGroup source = AddressGroup.of(from);
    Tally tally =
        tallies.computeIfPresent(source, (_, old) -> now.isBefore(old.until()) ? old : null);
    if (tally != null && tally.misses() >= allowed) {
      throw ErrorCode.RATE_LIMITED.because(
          "This code is wrong, and so were many before it from this address. A right one still works: check it, or scan the QR code");
    }
  }

  /** Counts a wrong code, and refuses one that is past the limit. */
  void missed(InetAddress from, Instant now) {
    requireAllowed(from, now);
    Tally tally =
        tallies.merge(
            AddressGroup.of(from),
            new Tally(1, now.plus(WINDOW)),
            (old, _) -> new Tally(old.misses() + 1, old.until()));
    if (tally.misses() == allowed) {
      LOG.log(
          Level.WARNING, "{0} wrong pairing codes came from {1}", allowed, from.getHostAddress());
    }
    if (tallies.size() > REMEMBERED) {
      tallies.pollFirstEntry();
    }
  }
}
