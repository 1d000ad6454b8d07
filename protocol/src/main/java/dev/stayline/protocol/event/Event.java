package dev.stayline.protocol.event;

import dev.stayline.protocol.json.ByteSink;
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
    RawJson data,
    @Nullable RawJson extra) {

  /** Parses {@link #data} as the record that {@link #type} names. */
  public EventData payload() {
    return EventTypes.read(type, data);
  }

  /** Writes the stored form: the bytes that are hashed, and that clients receive. */
  void writeTo(ByteSink sink) {
    // No string here needs escaping: ids and types are restricted, and the time is ours.
    sink.add(
            "{\"seq\":"
                + seq
                + ",\"at\":\""
                + at
                + "\",\"type\":\""
                + type
                + (by == null ? "" : "\",\"by\":\"" + by)
                + (submissionId == null ? "" : "\",\"submissionId\":\"" + submissionId)
                + "\",\"data\":")
        .add(data);
    if (extra != null) {
      sink.add(",\"extra\":").add(extra);
    }
    sink.addByte('}');
  }
}
