package dev.stayline.ground.store;

import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.event.EventBatch;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One change to the store, applied whole or not at all. */
public sealed interface Write {
  /**
   * Creates a session or moves it on.
   *
   * @param checkpoint null if the stored one still holds
   * @param submissions the sequence number of each new submission id
   * @param audit what these events add to the audit trail
   */
  record Advance(
      SessionRow row,
      @Nullable Checkpoint checkpoint,
      @Nullable EventBatch events,
      Map<String, Long> submissions,
      List<AuditRecord> audit,
      List<UsageRecord> usage)
      implements Write {
    public Advance(
        SessionRow row,
        @Nullable Checkpoint checkpoint,
        @Nullable EventBatch events,
        Map<String, Long> submissions,
        List<AuditRecord> audit) {
      this(row, checkpoint, events, submissions, audit, List.of());
    }

    /** Returns the last event that the session must have for this to apply. */
    public long follows() {
      return events == null ? row.summary().lastSeq() : events.firstSeq() - 1;
    }
  }

  /** Makes a session vanish. Its events wait for {@link Purge}. */
  record Delete(String sessionId) implements Write {}

  /** Erases a few rows of deleted sessions, so that a long history holds up no other commit. */
  record Purge() implements Write {}

  /** Changes nothing that matters, and so shows whether a write can be synced. */
  record Probe() implements Write {}

  /** It is a conflict if the device that made this one has been revoked or has left. */
  record AddDevice(StoredDevice device) implements Write {}

  record SeeDevice(String deviceId, Instant at) implements Write {}

  /** Ends one device's token and pairing codes. */
  record EndDevice(String deviceId, Instant at) implements Write {}

  /**
   * Ends and disowns a device and all that descend from it, also those that another host has just
   * added.
   *
   * @param spared a descendant that stays, with its own descendants
   */
  record RevokeDevice(String deviceId, Instant at, @Nullable String spared) implements Write {}

  /** Suspends every device, and drops every pairing code. */
  record SuspendDevices() implements Write {}

  record ReinstateDevice(String deviceId) implements Write {}

  /** It is a conflict if the device has neither hash. */
  record ReplaceToken(String deviceId, String oldHash, String newHash) implements Write {}

  record AddPairing(StoredPairing pairing) implements Write {}

  record DropPairing(String codeHash) implements Write {}

  /** Drops a code, and is a conflict if that is gone already. */
  record UsePairing(String codeHash) implements Write {}

  /** It is a conflict unless the setting is still {@code expected}, or absent if that is null. */
  record PutSetting(String name, @Nullable String expected, String json) implements Write {}

  /**
   * Changes a feature's own tables.
   *
   * @param duty if there is one, it is a conflict unless this host has that duty
   */
  record Rows(@Nullable String duty, Sql.Change change) implements Write {}

  /**
   * Gives any host's session the event with which its numbers jump. Nothing before that is
   * announced.
   *
   * @param head of the hash chain after it
   */
  record Jump(String sessionId, EventBatch event, String head) implements Write {}

  /**
   * Counts this gateway's next commit as above this number, so that none has the number of a lost
   * one.
   */
  record CountCommitsFrom(long count) implements Write {}

  record Audit(AuditRecord record) implements Write {}

  /** What only a {@link SharedStore} takes. */
  sealed interface Shared extends Write {}

  /** Makes a session this host's. It is a conflict while its process may be under a live lease. */
  record TakeOver(String sessionId) implements Shared {}

  /** Changes nothing, and tells the other hosts that this one has started. */
  record Joined() implements Shared {}

  record SetDraining(String hostId, boolean draining) implements Shared {}

  /** Several changes that stand or fall as one. */
  record Together(List<Write> writes) implements Write {}

  /** Says whether it changes what every host keeps in memory. */
  default boolean isCachedByHosts() {
    return switch (this) {
      case AddDevice _,
          SeeDevice _,
          EndDevice _,
          RevokeDevice _,
          SuspendDevices _,
          ReinstateDevice _,
          ReplaceToken _,
          AddPairing _,
          PutSetting _,
          SetDraining _,
          Joined _ ->
          true;
      case Together(List<Write> parts) -> parts.stream().anyMatch(Write::isCachedByHosts);
      default -> false;
    };
  }

  static Write together(Write... writes) {
    return new Together(List.of(writes));
  }
}
