package dev.stayline.door.acp;

import dev.stayline.protocol.Grant;
import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.SettingsChanged;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Milestone;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Translates a session for a v1 client. What a v1 agent says passes unchanged, and what a v2 agent
 * says is rewritten.
 */
final class V1Translator implements Translator {
  /** Kinds whose meaning the gateway's own events carry. */
  private static final Set<String> SENT_BY_GATEWAY =
      Set.of("state_update", "replay_complete", "config_option_update", "current_mode_update");

  private static final Set<String> BLOCKS =
      Set.of("text", "image", "audio", "resource_link", "resource");

  private final V1Format format;
  private final Conversation conversation = new Conversation(V1ToolCalls.KEEP);
  private final V1ToolCalls toolCalls = new V1ToolCalls(conversation);
  private boolean translating;

  V1Translator(V1Format format) {
    this.format = format;
  }

  @Override
  public void agentSpeaks(@Nullable Integer version) {
    translating = version == null || version != 1;
    conversation.agentSpeaks(translating ? 2 : 1);
  }

  @Override
  public boolean passesChunks(Timing timing) {
    return !translating;
  }

  @Override
  public List<JsonNode> said(Event event, JsonNode update, Timing timing) {
    String kind = Json.text(update, Update.KIND, "");
    // The gateway sends the user's message itself, whether or not the agent echoes it.
    if (SENT_BY_GATEWAY.contains(kind)
        || (kind.startsWith("user_message") && event.submissionId() != null)) {
      return List.of();
    }
    if (!translating) {
      return List.of(update);
    }
    return switch (conversation.update(event.seq(), update)) {
      case Change.Said said -> chunks(kind, said, update);
      case Change.Called called -> toolCalls.changed(called);
      case Change.Planned(List<JsonNode> entries) -> List.of(plan(entries));
      default -> other(kind, update);
    };
  }

  /** v1 can only add to a message, so of one that is sent whole again it gets what is new. */
  private static List<JsonNode> chunks(String kind, Change.Said said, JsonNode update) {
    List<JsonNode> blocks =
        said.whole()
            ? update.path("content").valueStream().toList()
            : List.of(update.path("content"));
    if (said.repeated() > 0) {
      blocks = said.news().isEmpty() ? List.of() : List.of(Content.text(said.news()));
    }
    return blocks.stream()
        .<JsonNode>map(block ->
            Json.object()
                .setAll(update.asObject())
                .put(Update.KIND, said.whole() ? kind + "_chunk" : kind)
                .set("content", block(block)))
        .toList();
  }

  static JsonNode block(JsonNode block) {
    return BLOCKS.contains(Json.text(block, "type", ""))
        ? block
        : Content.text(Content.plainText(block));
  }

  private List<JsonNode> other(String kind, JsonNode update) {
    return switch (kind) {
      case "usage_update", "session_info_update" -> List.of(update);
      case "available_commands_update" -> List.of(commands(update.path("availableCommands")));
      case "notice" -> format.abilities().notices() ? List.of(update) : List.of();
      case "compaction_summary_chunk" ->
          format.abilities().compaction() ? List.of(update) : List.of();
      case "compaction_update" ->
          format.abilities().compaction() && update.hasNonNull("status")
              ? List.of(update)
              : List.of();
      default -> List.of();
    };
  }

  private static JsonNode plan(List<JsonNode> entries) {
    ObjectNode plan = Translator.update("plan");
    ArrayNode kept = plan.putArray("entries");
    entries.stream()
        .filter(entry -> !"cancelled".equals(Json.text(entry, "status")))
        .forEach(entry ->
            kept.addObject()
                .put("content", Json.text(entry, "content", ""))
                .put("priority", oneOf(entry, "priority", "medium", "high", "low"))
                .put("status", oneOf(entry, "status", "pending", "in_progress", "completed")));
    return plan;
  }

  /** Returns a member's value if v1 knows it, and otherwise the first of those that it knows. */
  static String oneOf(JsonNode object, String name, String... known) {
    String value = Json.text(object, name, "");
    return Arrays.asList(known).contains(value) ? value : known[0];
  }

  private static JsonNode commands(JsonNode commands) {
    ObjectNode update = Translator.update("available_commands_update");
    ArrayNode kept = update.putArray("availableCommands");
    for (JsonNode command : commands) {
      ObjectNode copy =
          kept.addObject()
              .put("name", Json.text(command, "name", ""))
              .put("description", Json.text(command, "description", ""));
      if (command.at("/input/hint").isString()) {
        copy.putObject("input").set("hint", command.at("/input/hint"));
      }
    }
    return update;
  }

  @Override
  public List<JsonNode> happened(Event event, EventData data, Timing timing, boolean own) {
    if (translating) {
      conversation.add(event.seq(), data);
    }
    return switch (data) {
      case AgentReady ready -> {
        agentSpeaks(ready.protocolVersion());
        yield List.of();
      }
      case TurnStarted(List<JsonNode> content) when !own || timing == Timing.REPLAYED ->
          content.stream()
              .<JsonNode>map(block ->
                  Translator.update("user_message_chunk")
                      .put("messageId", event.submissionId())
                      .set("content", block(block)))
              .toList();
      case TurnEnded _ -> toolCalls.unsent();
      case EventData.TurnCopied turn -> Translator.copied(event, turn);
      case EventData.TurnSteered steered ->
          List.of(
              Translator.chunk(
                  "user", steered.submissionId(), Content.plainText(steered.content())));
      case EventData.ContextGiven _ -> List.of();
      case Milestone milestone -> notice(milestone.message());
      case ContextLost(String message) -> notice(message);
      case EventsLost(long _, String message) -> notice(message);
      case SessionNotice(String message, Grant _) ->
          format.abilities().notices() ? Translator.notice(message, timing) : notice(message);
      case SessionRenamed(String title) ->
          List.of(Translator.update("session_info_update").put("title", title));
      case SettingsChanged(List<Setting> settings) when timing == Timing.LIVE ->
          Stream.<JsonNode>concat(
                  Stream.of(
                      Translator.update("config_option_update")
                          .set("configOptions", format.configOptions(settings))),
                  V1Format.mode(settings)
                      .map(mode ->
                          Translator.update("current_mode_update")
                              .set("currentModeId", mode.value()))
                      .stream())
              .toList();
      default -> List.of();
    };
  }

  /** The other openings have had the commands among their events. */
  @Override
  public List<JsonNode> afterReply(SessionDetail session, AcpSession.Opening opening) {
    return opening == AcpSession.Opening.RESUME && session.commands() instanceof ArrayNode commands
        ? List.of(commands(commands))
        : List.of();
  }

  private static List<JsonNode> notice(String message) {
    return List.of(
        Translator.update("agent_message_chunk")
            .set("content", Content.text("[Stayline] " + message + "\n\n")));
  }
}
