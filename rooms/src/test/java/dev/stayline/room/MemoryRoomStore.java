package dev.stayline.room;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.room.service.RoomStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/** An archive that can be made to fail. */
final class MemoryRoomStore implements RoomStore {
  volatile boolean failing;
  private final SequencedMap<String, Header> headers = new LinkedHashMap<>();
  private final Map<String, List<String>> lines = new HashMap<>();

  @Override
  public void append(Header header, List<String> more) {
    if (failing) {
      throw ErrorCode.STORAGE_FAILED.because("The disk is full");
    }
    headers.put(header.roomId(), header);
    lines.computeIfAbsent(header.roomId(), _ -> new ArrayList<>()).addAll(more);
  }

  @Override
  public Optional<Header> header(String roomId) {
    return Optional.ofNullable(headers.get(roomId));
  }

  @Override
  public List<String> lines(String roomId) {
    return List.copyOf(lines.get(roomId));
  }

  @Override
  public List<Header> headers(String sessionId, int maxClosed) {
    return headers.reversed().values().stream()
        .filter(header -> header.open() || maxClosed > 0)
        .toList();
  }
}
