package dev.stayline.door.acp;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns one session's events, in order, into updates in one client's version of ACP. It changes
 * none of its arguments.
 */
sealed interface Translator permits V1Translator, V2Translator {
  /** When an event happened, relative to the moment at which the client opened the session. */
  enum Timing {
    /** Part of a replay of the whole conversation. */
    REPLAYED,
    /** Sent as it would have been live, except for what the reply to the opening says anyway. */
    MISSED,
    LIVE
  }

  void agentSpeaks(@Nullable Integer version);

  /** Says whether the agent's message chunks may go as they are just now, unseen by this. */
  boolean passesChunks(Timing timing);

  /** Takes one of the agent's updates. */
  List<JsonNode> said(Event event, JsonNode update, Timing timing);

  /**
   * Takes any other event. It is {@code own} if it belongs to a prompt that this client waits for.
   */
  List<JsonNode> happened(Event event, EventData data, Timing timing, boolean own);

  default List<JsonNode> beforeReply(SessionDetail session, AcpSession.Opening opening) {
    return List.of();
  }

  default List<JsonNode> afterReply(SessionDetail session, AcpSession.Opening opening) {
    return List.of();
  }

  /** Returns ACP's own form of a notice, which is about the moment and has no place in a replay. */
  static List<JsonNode> notice(String message, Timing timing) {
    return timing == Timing.REPLAYED
        ? List.of()
        : List.of(update("notice").put("severity", "warning").put("title", message));
  }

  /** Returns a copied turn as the chunks of two messages, which both versions have. */
  static List<JsonNode> copied(Event event, EventData.TurnCopied turn) {
    String reply =
        turn.entries().stream()
            .map(entry -> entry.kind() == EntryKind.AGENT ? entry.text() : "- " + entry.text())
            .collect(joining("\n\n"));
    return List.of(
        chunk("user", "u" + event.seq(), turn.prompt()), chunk("agent", "m" + event.seq(), reply));
  }

  static JsonNode chunk(String voice, String messageId, String text) {
    return update(voice + "_message_chunk")
        .put("messageId", messageId)
        .set("content", Content.text(text));
  }

  static ObjectNode update(String kind) {
    return Json.object().put(Update.KIND, kind);
  }
}
