package dev.stayline.store;

import dev.stayline.protocol.event.EventBatch;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One change to the store, applied whole or not at all. */
public sealed interface Write {
  /**
   * Creates a session or moves it on.
   *
   * @param checkpoint null if the stored one still holds
   * @param submissions the sequence number of each new submission id
   */
  record Advance(
      SessionRow row,
      @Nullable Checkpoint checkpoint,
      @Nullable EventBatch events,
      Map<String, Long> submissions)
      implements Write {}

  /** Makes a session vanish. Its events wait for {@link Purge}. */
  record Delete(String sessionId) implements Write {}

  /** Erases a few rows of deleted sessions, so that a long history holds up no other commit. */
  record Purge() implements Write {}

  /** Changes nothing that matters, and so shows whether a write can be synced. */
  record Probe() implements Write {}

  record AddDevice(StoredDevice device) implements Write {}
}
