package dev.stayline.room.service;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Ids;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.record.RoomChain;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.record.Statement.Descriptor;
import dev.stayline.room.record.Statement.Link;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The rooms that are in memory: all that have somebody present, and a few more. It belongs to the
 * service's thread.
 */
final class RoomCache {
  private static final int SPARE_ROOMS = 32;

  private final RoomStore store;
  private final Signer root;
  private final InstantSource time;

  /** Least recently used first. */
  private final SequencedMap<String, RecordWriter> loaded = new LinkedHashMap<>(16, 0.75f, true);

  RoomCache(RoomStore store, Signer root, InstantSource time) {
    this.store = store;
    this.root = root;
    this.time = time;
  }

  RecordWriter create(String title, @Nullable String sessionId, String by) {
    Descriptor descriptor =
        new Descriptor(
            Ids.next(),
            Statement.time(time.instant()),
            title,
            requireNonNullElse(sessionId, ""),
            by);
    RecordWriter room = new RecordWriter(Signed.by(root, descriptor).line(), List.of(), root, time);
    room.saveTo(store);
    return keep(room);
  }

  Optional<RecordWriter> find(String roomId) {
    return Optional.ofNullable(loaded.get(roomId))
        .or(() ->
            store
                .header(roomId)
                .map(header ->
                    keep(new RecordWriter(header.descriptor(), store.lines(roomId), root, time))));
  }

  <L extends Link> Signed<L> append(
      RecordWriter room, RoomChain strand, RecordWriter.Draft<L> draft) {
    return change(room, () -> room.write(strand, draft));
  }

  /** Makes a change whole or not at all, and returns once it is stored. */
  <T> T change(RecordWriter room, Supplier<T> work) {
    try {
      return work.get();
    } finally {
      // Even a refused change may have put a new key in the log.
      save(room);
    }
  }

  private void save(RecordWriter room) {
    try {
      if (room.hasUnsaved()) {
        room.saveTo(store);
      }
    } finally {
      if (room.hasUnsaved()) {
        loaded.remove(room.roomId());
      }
    }
  }

  void forget() {
    loaded.clear();
  }

  private RecordWriter keep(RecordWriter room) {
    List<RecordWriter> empty =
        loaded.values().stream().filter(each -> each.ledger().present().isEmpty()).toList();
    empty.stream()
        .limit(Math.max(0, empty.size() - SPARE_ROOMS))
        .forEach(each -> loaded.remove(each.roomId()));
    loaded.put(room.roomId(), room);
    return room;
  }
}
