package dev.stayline.room.record;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.operation.RoomOperations.Visit;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.room.record.Statement.Descriptor;
import dev.stayline.room.record.Statement.Head;
import dev.stayline.room.record.Statement.Heads;
import dev.stayline.room.record.Statement.Link;
import dev.stayline.room.record.Statement.Receipt;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks a room's record, and any receipts after it, from its text and the trusted keys alone. */
public final class RecordVerifier {
  private static final String CHANGED = "It has been changed: its signature does not match";

  private record TrackId(long member, String track) {}

  private final String text;
  private final List<String> trusted;
  private final Map<TrackId, Signed<Receipt>> latest = new HashMap<>();
  private final Map<TrackId, Long> counts = new HashMap<>();
  private int offset;

  /** The part that is being read, which a fault is reported against. */
  private String chain = "heads";

  private long n = 1;

  private RecordVerifier(String text, Collection<VerifyingKey> trusted) {
    this.text = text;
    this.trusted = trusted.stream().map(VerifyingKey::hex).toList();
  }

  /**
   * Tells a room's record from a transcript by its first line, even if that has been changed or
   * formatted.
   */
  public static boolean recognises(String firstLine) {
    String plain = firstLine.replaceAll("[\\x00 ]", "");
    return plain.contains("{\"type\":\"heads\"") || plain.contains("},\"clock\":{\"length\":");
  }

  public static Verdict verify(String text, Collection<VerifyingKey> trusted) {
    RecordVerifier verifier = new RecordVerifier(text, trusted);
    try {
      return verifier.run();
    } catch (StaylineException fault) {
      return verifier.refuse(fault.getMessage());
    }
  }

  private Verdict refuse(String fault) {
    String place =
        switch (chain) {
          case "heads" -> "The first line, which has the chains' heads";
          case "descriptor" -> "The room's descriptor";
          case "receipts" -> "Receipt " + n;
          default -> "Record %d of the %s chain".formatted(n, chain);
        };
    return new Verdict(false, chain, n, place + ": " + fault, null, null, null, null, null);
  }

  private Verdict run() {
    Heads heads = heads();
    chain = "descriptor";
    Signed<Descriptor> descriptor = next(Descriptor.class);
    require(isByRoot(descriptor), CHANGED);
    require(descriptor.statement().roomId().equals(heads.roomId()), "It belongs to another room");
    RoomRecord ledger = new RoomRecord(descriptor);
    walk(ledger, RoomChain.KEYS, heads.keys());
    walk(ledger, RoomChain.GRANTS, heads.grants());
    walk(ledger, RoomChain.CLOCK, heads.clock());
    chain = "receipts";
    for (n = 1; offset < text.length(); n++) {
      receipt(ledger, next(Receipt.class));
    }
    List<Visit> visits =
        ledger.members().values().stream()
            .map(member ->
                member.describe(track -> counts.getOrDefault(new TrackId(member.id(), track), 0L)))
            .toList();
    return new Verdict(
        true,
        null,
        null,
        null,
        ledger.summary(),
        heads.at(),
        heads.clock().length(),
        visits.stream().filter(visit -> visit.leftAt() == null).toList(),
        visits.stream().filter(visit -> visit.leftAt() != null).toList());
  }

  private Heads heads() {
    Signed<Heads> heads = next(Heads.class);
    String signer = heads.statement().signer();
    require(heads.isBy(signer), CHANGED);
    require(trusted.contains(signer), "It is signed by another key, " + signer);
    return heads.statement();
  }

  private void walk(RoomRecord ledger, RoomChain strand, Head end) {
    chain = strand.toString();
    for (n = 1; n <= end.length(); n++) {
      Signed<Link> signed = next(Link.class);
      Link link = signed.statement();
      require(
          !(link instanceof Receipt) && RoomChain.of(link) == strand && link.n() == n,
          "It is missing, out of place or changed");
      require(
          strand == RoomChain.KEYS
              ? isByRoot(signed)
              : ledger.keyFor(strand, n).filter(signed::isBy).isPresent(),
          CHANGED);
      ledger.authenticate(link);
      ledger.add(signed);
    }
    n = end.length();
    require(ledger.head(strand).equals(end), "The chain does not end as its signed head says");
  }

  /**
   * A viewer may have missed some, so there may be gaps. Where there is none, the links must hold.
   */
  private void receipt(RoomRecord ledger, Signed<Receipt> signed) {
    Receipt receipt = signed.statement();
    Member member = ledger.members().get(receipt.member());
    require(member != null, "Its member is not in this record");
    Signed<Receipt> _ = requireNonNull(member).check(signed.line());
    TrackId track = new TrackId(receipt.member(), receipt.track());
    Signed<Receipt> earlier = latest.put(track, signed);
    if (earlier != null) {
      TrackSource.checkPrecedes(earlier, signed);
    }
    Signed<Receipt> last = member.lastReceipts.get(receipt.track());
    require(
        last == null || receipt.n() < last.statement().n() || last.equals(signed),
        "It is not among those that the relay passed on");
    if (last != null && receipt.n() + 1 == last.statement().n()) {
      TrackSource.checkFollows(signed, last.statement());
    }
    counts.merge(track, 1L, Long::sum);
  }

  private <S extends Statement> Signed<S> next(Class<S> kind) {
    require(offset < text.length(), "It is missing: the end has been cut off");
    int end = text.indexOf('\n', offset);
    require(end >= 0, "It has been changed or cut short: its line does not end");
    String line = text.substring(offset, end);
    offset = end + 1;
    return Signed.read(line, kind)
        .orElseThrow(() ->
            ErrorCode.INVALID_REQUEST.because(
                "It has been changed or formatted again, or is something else"));
  }

  private boolean isByRoot(Signed<?> signed) {
    return trusted.stream().anyMatch(signed::isBy);
  }

  private static void require(boolean holds, String fault) {
    if (!holds) {
      throw ErrorCode.INVALID_REQUEST.because("%s", fault);
    }
  }
}
