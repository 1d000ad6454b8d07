package dev.stayline.ground.store;

/** What another host has committed, as far as this one must know. */
public sealed interface StoreChange {
  record Appended(String sessionId, long firstSeq, long lastSeq) implements StoreChange {}

  /** Its state, title, queue, unread mark or host. */
  record SessionChanged(String sessionId) implements StoreChange {}

  record Deleted(String sessionId) implements StoreChange {}

  /** Devices, pairing codes, settings or hosts. */
  record CachedStateChanged() implements StoreChange {}

  /** This host has been away for longer than changes are kept. Anything may have changed. */
  record Missed() implements StoreChange {}
}
