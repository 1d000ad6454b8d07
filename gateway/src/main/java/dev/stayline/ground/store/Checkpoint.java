package dev.stayline.ground.store;

/**
 * What a session is rebuilt from, without reading its history.
 *
 * @param json the state machine's memory, opaque to the store
 * @param input the end of what the agent is to be sent, which may not have reached its spool yet
 */
@SuppressWarnings("ArrayRecordComponent") // Handed over, never changed, and too large to copy.
public record Checkpoint(byte[] json, byte[] input) {}
