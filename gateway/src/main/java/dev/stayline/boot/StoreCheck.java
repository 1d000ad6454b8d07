package dev.stayline.boot;

import dev.stayline.core.access.TrustedKeys;
import dev.stayline.core.feed.History;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.room.RoomTable;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.proof.BadTranscriptException;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.SigningKey;
import dev.stayline.protocol.proof.TranscriptLines;
import dev.stayline.protocol.proof.TranscriptVerifier;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.room.record.RecordVerifier;
import dev.stayline.room.record.RoomRecord;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.service.RoomStore;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Verifies every session's chain and signatures and every room's record, as {@code stayline verify}
 * does an export. Blocks.
 */
public final class StoreCheck {

  /** All is well if there are no {@code faults}. */
  public record Findings(int sessions, long events, int rooms, List<String> faults) {}

  private final Store store;

  private final RoomTable roomTable;

  /** Signs the stored heads, as the gateway would for an export. */
  private final SigningKey headSigner = SigningKey.generate();

  private final List<VerifyingKey> trusted;
  private final List<String> faults = new ArrayList<>();
  private int sessions;
  private long events;

  private StoreCheck(Store store, List<VerifyingKey> keys) {
    this.store = store;
    this.roomTable =
        new RoomTable(
            store,
            _ -> CompletableFuture.failedFuture(new IllegalStateException("A check only reads")));

    this.trusted = Stream.concat(keys.stream(), Stream.of(headSigner.publicKey())).toList();
  }

  /** Nothing may write to the store meanwhile. */
  public static Findings of(Store store, List<VerifyingKey> keys) {
    return new StoreCheck(store, keys).run();
  }

  /** As above, trusting the keys in a home. */
  static Findings of(Store store, Home home) throws IOException {
    return of(store, new TrustedKeys(home, KeyFile.open(home).publicKey()).all());
  }

  private Findings run() {
    store.forEachSession(session -> {
      sessions++;
      events += store.countEvents(session.sessionId());
      try {
        verify(session.sessionId());
      } catch (BadTranscriptException | RuntimeException e) {
        faults.add("The session %s: %s".formatted(session.sessionId(), e.getMessage()));
      }
    });
    List<RoomStore.Header> rooms = roomTable.headers(null, Integer.MAX_VALUE);
    rooms.forEach(room ->
        faultOf(room)
            .ifPresent(fault -> faults.add("The room %s: %s".formatted(room.roomId(), fault))));
    return new Findings(sessions, events, rooms.size(), faults);
  }

  private void verify(String id) throws BadTranscriptException {
    StoredSession stored =
        store.session(id).orElseThrow(() -> new StoreException("its state is missing", null));
    var _ = SessionDetails.authors(stored);
    long last = stored.row().summary().lastSeq();
    ByteSink text = new ByteSink(1024);
    TranscriptLines.writeHeader(
        new TranscriptLines.Header(
            TranscriptLines.FORMAT,
            id,
            last,
            stored.row().head(),
            List.of(),
            "",
            headSigner.publicKey().hex()),
        headSigner,
        text);
    TranscriptVerifier verifier =
        new TranscriptVerifier(Arrays.copyOf(text.array(), text.size() - 1), trusted);
    Chain chain = new Chain(Chain.originOf(id));
    for (long next = 1; next <= last; ) {
      EventBatch batch = new History(store).catchUp(id, next, last);
      text.clear();
      TranscriptLines.writeEvents(batch, chain, text);
      for (int start = 0, end; start < text.size(); start = end + 1) {
        end = ByteScan.indexOf('\n', text.array(), start, text.size());
        var _ = verifier.next(Arrays.copyOfRange(text.array(), start, end));
      }
      next = batch.lastSeq() + 1;
    }
    verifier.finish();
  }

  private Optional<String> faultOf(RoomStore.Header room) {
    try {
      RoomRecord ledger =
          new RoomRecord(Signed.trust(room.descriptor(), Statement.Descriptor.class));
      roomTable
          .lines(room.roomId())
          .forEach(line -> ledger.add(Signed.trust(line, Statement.Link.class)));
      return Optional.ofNullable(
          RecordVerifier.verify(ledger.export(headSigner, Instant.now()), trusted).reason());
    } catch (RuntimeException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }
}
