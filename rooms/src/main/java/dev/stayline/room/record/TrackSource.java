package dev.stayline.room.record;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Receipt;
import java.time.Instant;
import java.util.regex.Pattern;

/** One track of one visit, which is all that a receipt can be about. */
public record TrackSource(Grant grant, long member, String track) {
  /** What a track's name ends with to name its companion, which carries its receipts. */
  public static final String RECEIPTS = ".receipts";

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]{0,63}");

  public static void checkName(String track) {
    if (!NAME.matcher(track).matches() || track.endsWith(RECEIPTS)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A track's name is 1 to 64 letters, digits or . _ -, starts with a letter or digit, and does not end with %s",
          RECEIPTS);
    }
  }

  /** What is small and waited for goes first: receipts, which have 3, and then sound. */
  public int priority() {
    return track.startsWith("audio") ? 2 : 1;
  }

  public String origin() {
    return RoomChain.origin(grant.roomId(), "receipts/" + member + "/" + track);
  }

  /** Checks all of a receipt but its content and its neighbours, and throws what is wrong. */
  public Signed<Receipt> check(String line) {
    Signed<Receipt> signed =
        Signed.read(line, Receipt.class).orElseThrow(() -> refusal("is malformed"));

    Receipt receipt = signed.statement();
    if (!receipt.publisher().equals(grant.key()) || !signed.isBy(grant.key())) {
      throw refusal("is not signed by its publisher");
    }
    if (!receipt.roomId().equals(grant.roomId())) {
      throw refusal("is for another room");
    }
    if (receipt.member() != member || !receipt.track().equals(track)) {
      throw refusal("is for another visit or track");
    }
    if (grant.isOverAt(Instant.parse(receipt.at()))) {
      throw refusal("is dated after its grant expired");
    }
    if (receipt.n() == 1 && !receipt.previous().equals(origin())) {
      throw refusal("does not start its track's chain");
    }
    return signed;
  }

  /** Also checks that it is the receipt of this object in this place. */
  public Signed<Receipt> check(String line, long group, long number, byte[] object) {
    Signed<Receipt> signed = check(line);
    if (signed.statement().group() != group || signed.statement().object() != number) {
      throw refusal("is for another place in the track");
    }
    if (!signed.statement().hash().equals(Chain.hash(object))) {
      throw refusal("is for other content");
    }
    return signed;
  }

  public static void checkFollows(Signed<Receipt> earlier, Receipt later) {
    if (later.n() != earlier.statement().n() + 1
        || !later.previous().equals(earlier.headAfter(earlier.statement().previous()))) {
      throw refusal("does not follow the one before it");
    }
  }

  /** For receipts of different groups, between which some may be missing. */
  public static void checkPrecedes(Signed<Receipt> earlier, Signed<Receipt> later) {
    if (later.statement().n() <= earlier.statement().n() + 1) {
      checkFollows(earlier, later.statement());
    }
  }

  static StaylineException refusal(String fault) {
    return ErrorCode.BAD_RECEIPT.because("The receipt %s", fault);
  }
}
