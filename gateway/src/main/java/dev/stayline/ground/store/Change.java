package dev.stayline.ground.store;

/** What another host has committed, as far as this one must know. */
public sealed interface Change {
  record Appended(String sessionId, long firstSeq, long lastSeq) implements Change {}

  /** Its state, title, queue, unread mark or host. */
  record SessionChanged(String sessionId) implements Change {}

  record Deleted(String sessionId) implements Change {}

  /** Devices, pairing codes, settings or hosts. */
  record CommonChanged() implements Change {}

  /** This host has been away for longer than changes are kept. Anything may have changed. */
  record Missed() implements Change {}
}
