package dev.stayline.ground.acp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.json.Utf8;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcMessage;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;

/**
 * Reads one agent's output. Nearly every line is an update, and for those no tree is built. Not
 * thread-safe.
 */
public final class AgentLineParser {
  private static final int NOISE_BYTES = 4096;
  private static final String MESSAGE_START = "{\"jsonrpc\"";

  private @Nullable UpdateTemplate template;

  /** Returns what a line holds: nothing if it is blank, two things if noise precedes a message. */
  public List<AgentLine> parse(byte[] bytes, int start, int end) {
    AgentLine repeat = template == null ? null : template.read(bytes, start, end);
    if (repeat != null) {
      return List.of(repeat);
    }
    if (needsRepair(bytes, start, end)) {
      byte[] repaired =
          new String(bytes, start, end - start, UTF_8).replace('\r', ' ').getBytes(UTF_8);
      return parseClean(repaired, 0, repaired.length);
    }
    return parseClean(bytes, start, end);
  }

  /** Bad UTF-8 would close a WebSocket, and a carriage return would break a line-based carrier. */
  private static boolean needsRepair(byte[] bytes, int start, int end) {
    return !ByteScan.isAsciiWithout('\r', bytes, start, end)
        && (ByteScan.indexOf('\r', bytes, start, end) >= 0 || !Utf8.isValid(bytes, start, end));
  }

  private List<AgentLine> parseClean(byte[] bytes, int start, int end) {
    AgentLine message = message(bytes, start, end);
    if (message != null) {
      return List.of(message);
    }
    // A notice or a terminal escape with no line feed of its own can end up in front of a message.
    int length = Math.min(end - start, NOISE_BYTES);
    int prefix =
        new String(bytes, start, length, StandardCharsets.ISO_8859_1).indexOf(MESSAGE_START);
    AgentLine behind = prefix > 0 ? message(bytes, start + prefix, end) : null;
    if (behind != null) {
      return List.of(new AgentLine.Noise(new String(bytes, start, prefix, UTF_8)), behind);
    }
    String text = new String(bytes, start, length, UTF_8).stripTrailing();
    return text.isEmpty()
        ? List.of()
        : List.of(new AgentLine.Noise(length < end - start ? text + "…" : text));
  }

  private @Nullable AgentLine message(byte[] bytes, int start, int end) {
    try {
      AgentLine update = new UpdateScanner(bytes, start, end).scan();
      return update != null
          ? update
          : RpcMessage.of(Json.INBOUND.readTree(bytes, start, end - start))
              .map(AgentLine.Message::new)
              .orElse(null);
    } catch (JacksonException e) {
      return Json.limitBrokenIn(e)
          .map(why -> new AgentLine.PastLimit(Envelope.of(bytes, start, end), why))
          .orElse(null);
    }
  }

  /** One pass over a line that may be an update, with its members in any order. */
  private final class UpdateScanner {
    private final byte[] bytes;
    private final int start;
    private final int end;
    private @Nullable String sessionId;
    private String kind = "";
    private @Nullable RawJson update;
    private boolean hasExtra;
    private int updateStart;
    private int textStart;

    UpdateScanner(byte[] bytes, int start, int end) {
      this.bytes = bytes;
      this.start = start;
      this.end = end;
    }

    @Nullable AgentLine scan() {
      try (JsonParser parser =
          Json.INBOUND
              .tokenStreamFactory()
              .createParser(ObjectReadContext.empty(), bytes, start, end - start)) {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
          return null;
        }
        boolean isUpdate = false;
        for (String name; (name = parser.nextName()) != null; ) {
          JsonToken value = parser.nextToken();
          if (name.equals("id")) {
            return null;
          } else if (name.equals("method")) {
            isUpdate =
                value == JsonToken.VALUE_STRING && parser.getString().equals("session/update");
          } else if (name.equals("params")) {
            if (value != JsonToken.START_OBJECT) {
              return null;
            }
            scanParams(parser);
          }
          parser.skipChildren();
        }
        if (!isUpdate || sessionId == null || update == null || parser.nextToken() != null) {
          return null;
        }
        AgentLine.SessionUpdate found =
            new AgentLine.SessionUpdate(sessionId, kind, update, hasExtra ? extra() : null);
        if (textStart > 0) {
          template =
              UpdateTemplate.of(
                  found, bytes, new UpdateTemplate.Layout(start, updateStart, textStart, end));
        }
        return found;
      }
    }

    private RawJson extra() {
      return RawJson.of(
          Json.INBOUND
              .readTree(bytes, start, end - start)
              .path("params")
              .asObject()
              .without(List.of("sessionId", "update")));
    }

    private void scanParams(JsonParser parser) {
      for (String name; (name = parser.nextName()) != null; ) {
        JsonToken value = parser.nextToken();
        if (name.equals("sessionId") && value == JsonToken.VALUE_STRING) {
          sessionId = parser.getString();
        } else if (name.equals("update") && value == JsonToken.START_OBJECT) {
          scanUpdate(parser);
        } else {
          hasExtra = true;
          parser.skipChildren();
        }
      }
    }

    private void scanUpdate(JsonParser parser) {
      updateStart = startOfToken(parser);
      textStart = 0;
      for (String name; (name = parser.nextName()) != null; parser.skipChildren()) {
        JsonToken value = parser.nextToken();
        if (value == JsonToken.VALUE_STRING && name.equals(Update.KIND)) {
          kind = parser.getString();
        } else if (value == JsonToken.START_OBJECT && name.equals("content")) {
          scanContent(parser);
        }
      }
      update =
          new RawJson(bytes, updateStart, start + (int) parser.currentLocation().getByteOffset());
    }

    private void scanContent(JsonParser parser) {
      for (String name; (name = parser.nextName()) != null; parser.skipChildren()) {
        if (parser.nextToken() == JsonToken.VALUE_STRING && name.equals("text")) {
          textStart = startOfToken(parser) + 1;
        }
      }
    }

    private int startOfToken(JsonParser parser) {
      return start + (int) parser.currentTokenLocation().getByteOffset();
    }
  }
}
