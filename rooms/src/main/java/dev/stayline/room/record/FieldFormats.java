package dev.stayline.room.record;

import dev.stayline.room.record.Statement.Close;
import dev.stayline.room.record.Statement.Descriptor;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Heads;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Leave;
import dev.stayline.room.record.Statement.Link;
import dev.stayline.room.record.Statement.Proof;
import dev.stayline.room.record.Statement.Publish;
import dev.stayline.room.record.Statement.Receipt;
import dev.stayline.room.record.Statement.Revoke;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The spelling of each kind of value, which holds whoever has signed. */
final class FieldFormats {
  private static final Pattern HEX_32 = Pattern.compile("[0-9a-f]{64}");
  private static final Pattern TIME =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\dT([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{3})?Z");
  private static final Set<String> REASONS = Set.of("left", "lost", "revoked", "expired", "closed");

  /** JavaScript counts exactly only below this. */
  private static final long TOO_LARGE = 1L << 53;

  private FieldFormats() {}

  static boolean holdFor(Statement statement) {
    if (statement instanceof Link link
        && !(link.n() > 0 && areNumbers(link.n()) && isHex(link.previous()) && isTime(link.at()))) {
      return false;
    }
    return switch (statement) {
      case Heads heads ->
          isTime(heads.at())
              && isHex(heads.signer())
              && Stream.of(heads.keys(), heads.grants(), heads.clock())
                  .allMatch(end -> areNumbers(end.length()) && isHex(end.head()));
      case Descriptor descriptor -> isTime(descriptor.at());
      case Statement.ClockKey key ->
          isHex(key.key()) && areNumbers(key.grantsFrom(), key.clockFrom());
      case Grant grant -> isHex(grant.key()) && isTime(grant.expiresAt());
      case Revoke revoke -> areNumbers(revoke.clockFrom());
      case Leave leave ->
          REASONS.contains(leave.reason()) && leave.receipts().stream().allMatch(Objects::nonNull);
      case Receipt receipt ->
          isHex(receipt.hash()) && areNumbers(receipt.group(), receipt.object());
      case Join _, Publish _, Close _, Proof _ -> true;
    };
  }

  static boolean isHex(String keyOrHash) {
    return HEX_32.matcher(keyOrHash).matches();
  }

  private static boolean areNumbers(long... numbers) {
    return LongStream.of(numbers).allMatch(number -> number >= 0 && number < TOO_LARGE);
  }

  private static boolean isTime(String text) {
    try {
      Instant _ = Instant.parse(text);
      return TIME.matcher(text).matches();
    } catch (DateTimeParseException e) {
      return false;
    }
  }
}
