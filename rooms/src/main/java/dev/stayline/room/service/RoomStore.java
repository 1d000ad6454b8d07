package dev.stayline.room.service;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where records are kept. Every method blocks, and may throw. */
public interface RoomStore {
  /** What is known of a room without reading its chains. */
  record Header(
      String roomId, @Nullable String sessionId, String descriptor, boolean open, int present) {}

  /**
   * Adds lines to a room, which its first header creates. It returns once all of that is synced.
   */
  void append(Header header, List<String> lines);

  Optional<Header> header(String roomId);

  /** Returns a room's lines in the order in which they were added. */
  List<String> lines(String roomId);

  /**
   * Returns the open rooms and then the newest closed ones, each newest first, and if a session is
   * given only its own.
   */
  List<Header> headers(@Nullable String sessionId, int maxClosed);
}
