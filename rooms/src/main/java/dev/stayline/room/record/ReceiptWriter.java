package dev.stayline.room.record;

import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.record.Statement.Receipt;
import java.time.Instant;

/** Signs one track's receipts, each after the last. Not thread-safe. */
public final class ReceiptWriter {
  private final TrackSource source;
  private final Signer key;
  private long count;
  private String head;

  public ReceiptWriter(TrackSource source, Signer key) {
    this.source = source;
    this.key = key;
    this.head = source.origin();
  }

  public Signed<Receipt> next(long group, long number, byte[] object, Instant at) {
    Signed<Receipt> receipt =
        Signed.by(
            key,
            new Receipt(
                source.grant().roomId(),
                ++count,
                head,
                Statement.time(at),
                source.grant().key(),
                source.member(),
                source.track(),
                group,
                number,
                Chain.hash(object)));
    head = receipt.headAfter(head);
    return receipt;
  }
}
