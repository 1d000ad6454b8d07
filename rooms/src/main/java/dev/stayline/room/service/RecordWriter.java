package dev.stayline.room.service;

import dev.stayline.protocol.operation.RoomOperations.RoomSummary;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.record.RoomChain;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.record.RoomRecord;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.record.Statement.ClockKey;
import dev.stayline.room.record.Statement.Descriptor;
import dev.stayline.room.record.Statement.Link;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes one room's record. Its key lives only here, so a room that is loaded again goes on under a
 * new one. It belongs to the service's thread.
 */
final class RecordWriter {
  /** Makes the statement for a place in a chain. */
  interface Draft<L extends Link> {
    L at(String roomId, long n, String previous, String at);
  }

  private final Signed<Descriptor> descriptor;
  private final RoomRecord ledger;
  private final Signer root;
  private final InstantSource time;
  private final List<String> unsaved = new ArrayList<>();
  private @Nullable RoomKey key;

  RecordWriter(String descriptor, List<String> lines, Signer root, InstantSource time) {
    this.descriptor = Signed.trust(descriptor, Descriptor.class);
    this.ledger = new RoomRecord(this.descriptor);
    this.root = root;
    this.time = time;
    lines.forEach(line -> ledger.add(Signed.trust(line, Link.class)));
  }

  RoomRecord ledger() {
    return ledger;
  }

  String roomId() {
    return ledger.descriptor().roomId();
  }

  long length(RoomChain strand) {
    return ledger.head(strand).length();
  }

  <L extends Link> Signed<L> write(RoomChain strand, Draft<L> draft) {
    return write(strand, draft, key != null ? key : rotate());
  }

  RoomKey rotate() {
    RoomKey next = RoomKey.generate();
    var _ =
        write(
            RoomChain.KEYS,
            (room, n, previous, at) ->
                new ClockKey(
                    room,
                    n,
                    previous,
                    at,
                    next.publicKey().hex(),
                    length(RoomChain.GRANTS) + 1,
                    length(RoomChain.CLOCK) + 1),
            root);
    key = next;
    return next;
  }

  private <L extends Link> Signed<L> write(RoomChain strand, Draft<L> draft, Signer signer) {
    L link =
        draft.at(
            roomId(),
            length(strand) + 1,
            ledger.head(strand).head(),
            Statement.time(time.instant()));
    ledger.authenticate(link);
    Signed<L> signed = Signed.by(signer, link);
    ledger.add(signed);
    unsaved.add(signed.line());
    return signed;
  }

  boolean hasUnsaved() {
    return !unsaved.isEmpty();
  }

  /** If this throws, what is stored is unknown, and this writer must be dropped. */
  void saveTo(RoomStore store) {
    RoomSummary room = ledger.summary();
    store.append(
        new RoomStore.Header(
            room.roomId(), room.sessionId(), descriptor.line(), room.open(), room.present()),
        List.copyOf(unsaved));
    unsaved.clear();
  }
}
