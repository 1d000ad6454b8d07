package dev.stayline.store;

/** A session's row and checkpoint, read together. */
public record StoredSession(SessionRow row, Checkpoint checkpoint) {}
