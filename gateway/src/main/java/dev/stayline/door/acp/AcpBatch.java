package dev.stayline.door.acp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.feed.Delivery;
import dev.stayline.door.link.Framing;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.ByteSink;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A batch of events for ACP clients. Chunks of messages, which are nearly all of them, usually read
 * the same for everybody, so runs of those are framed once.
 */
record AcpBatch(List<Run> runs) {
  static final String UPDATE = "session/update";
  static final String SEQ = "stayline/seq";

  private static final byte[] BEFORE_SEQ = (",\"_meta\":{\"" + SEQ + "\":").getBytes(UTF_8);
  private static final byte[] AFTER_SEQ = "}}}".getBytes(UTF_8);

  /** How nearly every update begins, which spares it a parse. */
  private static final byte[] MESSAGE_CHUNK =
      "{\"sessionUpdate\":\"agent_message_chunk\"".getBytes(UTF_8);

  private static final Set<String> CHUNKS = Set.of("agent_message_chunk", "agent_thought_chunk");

  /** Events in a row: chunks with their frames, or others with none. */
  record Run(List<Event> events, @Nullable ByteSink frames) {}

  /** Equal forms share one encoding of a delivery. */
  private record Form(Framing framing, int version) implements Delivery.Encoding<AcpBatch> {
    @Override
    public AcpBatch encode(String sessionId, EventBatch batch) {
      byte[] head =
          ("{\"jsonrpc\":\"2.0\",\"method\":\""
                  + UPDATE
                  + "\",\"params\":{\"sessionId\":\""
                  + sessionId
                  + "\",\"update\":")
              .getBytes(UTF_8);
      List<Run> runs = new ArrayList<>();
      ByteSink message = new ByteSink(512);
      for (Event event : batch.events()) {
        boolean chunk = isPlainChunk(event);
        if (runs.isEmpty() || chunk != (runs.getLast().frames() != null)) {
          // Usually the first run is the whole batch.
          int capacity =
              runs.isEmpty() ? batch.lines().length + batch.lines().length / 8 + 64 : 512;
          runs.add(new Run(new ArrayList<>(), chunk ? new ByteSink(capacity) : null));
        }
        Run run = runs.getLast();
        run.events().add(event);
        if (run.frames() != null) {
          message.clear();
          message.add(head).add(event.data()).add(BEFORE_SEQ).addNumber(event.seq()).add(AFTER_SEQ);
          framing.frame(message.array(), message.size(), run.frames());
        }
      }
      return new AcpBatch(runs);
    }

    private boolean isPlainChunk(Event event) {
      return event.type().equals(EventTypes.AGENT_UPDATE)
          && event.extra() == null
          && (event.data().startsWith(MESSAGE_CHUNK)
              || CHUNKS.contains(requireNonNullElse(event.data().text(Update.KIND), "")))
          && (version == 1 || event.data().text("messageId") != null);
    }
  }

  static AcpBatch of(Delivery delivery, Framing framing, int version) {
    return delivery.as(new Form(framing, version));
  }
}
