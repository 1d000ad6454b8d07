package dev.stayline.protocol.event;

import dev.stayline.protocol.json.RawJson;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a session's journal.
 *
 * @param seq 1, 2, 3... within the session
 * @param at when the gateway took it in, in ISO 8601 and UTC
 * @param by the device that caused it, if one did
 * @param submissionId the prompt whose turn it belongs to, if any
 * @param extra for an agent's update, whatever stood beside it in the notification
 */
public record Event(
    long seq,
    String at,
    String type,
    @Nullable String by,
    @Nullable String submissionId,
    @Nullable RawJson extra,
    RawJson data) {

  /** Parses {@link #data} as the record that {@link #type} names. */
  public EventData payload() {
    return EventTypes.read(type, data);
  }
}
