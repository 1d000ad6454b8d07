package dev.stayline.feature.room;

import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.Write;
import dev.stayline.room.service.Archive;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rooms' records, in the gateway's store. */
public record RoomArchive(Store store, Journal journal) implements Archive {
  @Override
  public void append(Cover cover, List<String> lines) {
    journal.write(new Write.AddToRoom(cover, lines)).join();
  }

  @Override
  public Optional<Cover> cover(String roomId) {
    return store.room(roomId);
  }

  @Override
  public List<String> lines(String roomId) {
    return store.roomLines(roomId);
  }

  @Override
  public List<Cover> covers(@Nullable String sessionId, int maxClosed) {
    return Stream.concat(
            store.rooms(sessionId, true, Integer.MAX_VALUE).stream(),
            store.rooms(sessionId, false, maxClosed).stream())
        .toList();
  }
}
