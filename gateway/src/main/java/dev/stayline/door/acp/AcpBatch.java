package dev.stayline.door.acp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.door.link.Framing;
import dev.stayline.feed.Delivery;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.ByteSink;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A batch of events for ACP clients. Most updates read the same for everybody, and runs of those
 * are framed once; the rest is left for each connection to translate.
 */
record AcpBatch(List<Part> parts) {
  static final String SEQ = "stayline/seq";

  private static final byte[] BEFORE_SEQ = (",\"_meta\":{\"" + SEQ + "\":").getBytes(UTF_8);
  private static final byte[] AFTER_SEQ = "}}}".getBytes(UTF_8);

  /** How nearly every update begins, which spares it a parse. */
  private static final byte[] MESSAGE_CHUNK =
      "{\"sessionUpdate\":\"agent_message_chunk\"".getBytes(UTF_8);

  sealed interface Part {}

  record Frames(ByteSink bytes) implements Part {}

  record Particular(Event event) implements Part {}

  private static final Map<Framing, Delivery.Encoding<AcpBatch>> ENCODINGS =
      Map.of(
          Framing.WEBSOCKET, (sessionId, events) -> encode(sessionId, events, Framing.WEBSOCKET),
          Framing.LINES, (sessionId, events) -> encode(sessionId, events, Framing.LINES));

  static AcpBatch of(Delivery delivery, Framing framing) {
    return delivery.as(requireNonNull(ENCODINGS.get(framing)));
  }

  private static AcpBatch encode(String sessionId, EventBatch batch, Framing framing) {
    byte[] head =
        ("{\"jsonrpc\":\"2.0\",\"method\":\"session/update\",\"params\":{\"sessionId\":\""
                + sessionId
                + "\",\"update\":")
            .getBytes(UTF_8);
    List<Part> parts = new ArrayList<>();
    ByteSink message = new ByteSink(512);
    ByteSink run = null;
    for (Event event : batch.events()) {
      if (!event.type().equals(EventTypes.AGENT_UPDATE)
          || event.extra() != null
          || (!event.data().startsWith(MESSAGE_CHUNK)
              && V1Translation.concerns(event.data().text(Update.KIND)))) {
        parts.add(new Particular(event));
        run = null;
        continue;
      }
      if (run == null) {
        // Usually the first run is the whole batch.
        run =
            new ByteSink(
                parts.isEmpty() ? batch.lines().length + batch.lines().length / 8 + 64 : 512);
        parts.add(new Frames(run));
      }
      message.clear();
      message.add(head).add(event.data()).add(BEFORE_SEQ).addNumber(event.seq()).add(AFTER_SEQ);
      framing.frame(message.array(), message.size(), run);
    }
    return new AcpBatch(parts);
  }
}
