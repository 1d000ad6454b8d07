package dev.stayline.protocol.conversation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class ConversationCasesTest {
  private final Conversation conversation =
      new Conversation(new Conversation.Keep(8, 1000, _ -> true));
  private final ObjectNode result = Json.object();
  private final Map<Long, ObjectNode> entries = new HashMap<>();

  static List<Path> cases() throws IOException {
    try (Stream<Path> files =
        Files.list(Path.of(System.getProperty("checkout"), "testkit", "conversations"))) {
      return files.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void eventsFoldInto(Path file) {
    ObjectNode expected = Json.MAPPER.readTree(file).asObject();
    ArrayNode main = result.putArray("conversation");
    long seq = 0;
    for (JsonNode event : expected.path("events")) {
      String type = event.path("type").stringValue();
      RawJson data = RawJson.of(event.path("data"));
      record(conversation.add(new Event(++seq, "", type, null, null, null, data)), main);
    }
    main.removeIf(entry -> "".equals(Json.text(entry, "agent")));
    if (!conversation.background().isEmpty()) {
      result.set("background", Json.tree(conversation.background()));
    }

    assertThat((Object) result).isEqualTo(expected.without(List.of("about", "events")));
  }

  private void record(Change change, ArrayNode into) {
    switch (change) {
      case Change.Happened(TurnStarted(List<JsonNode> content)) ->
          into.addObject().put("user", Content.plainText(content));
      case Change.Said said when said.voice() != Update.Voice.USER -> {
        ObjectNode entry = entries.computeIfAbsent(said.message(), _ -> into.addObject());
        String voice = said.voice().name().toLowerCase(Locale.ROOT);
        StringBuilder text = new StringBuilder(Json.text(entry, voice, ""));
        said.applyTo(text);
        entry.put(voice, text.toString());
      }
      case Change.Called(ToolCall call, _, _) -> {
        ObjectNode entry = entries.computeIfAbsent(call.seq(), _ -> into.addObject());
        entry.set("tool", call.toJson());
        entry.withObjectProperty("tool").remove("_meta");
        call.exit().flatMap(ExitStatus::words).ifPresent(words -> entry.put("exit", words));
        call.madeUnder().ifPresent(title -> entry.put("under", title));
        String output = call.terminals().stream().map(Terminal::text).collect(joining());
        if (!output.isEmpty()) {
          entry.put("terminal", output);
        }
      }
      case Change.Asked(_, ToolCall call) -> {
        ObjectNode asked = result.withArrayProperty("asked").addObject().setAll(call.toJson());
        if (!call.input().isMissingNode()) {
          asked.set("rawInput", call.input());
        }
      }
      case Change.Delegated(Subagent child) ->
          result
              .withObjectProperty("delegated")
              .putObject(child.sessionId())
              .put("title", child.title())
              .put("task", child.task())
              .put("status", child.status());
      case Change.Planned(List<JsonNode> plan) -> result.putArray("plan").addAll(plan);
      case Change.OfSubagent(String id, Change own) ->
          record(own, result.withObjectProperty("subagents").withArrayProperty(id));
      default -> {}
    }
  }

  private Change.Called update(String kind, String id) {
    return (Change.Called)
        conversation.update(
            1,
            Json.object()
                .put(Update.KIND, kind)
                .put("toolCallId", id)
                .set("content", Content.text("x".repeat(200))));
  }

  @Test
  void onlyTheLatestCallsAndBothEndsOfTheirOutputAreKept() {
    for (int i = 0; i < 100; i++) {
      update("tool_call", "other" + i);
      update("tool_call_content_chunk", "busy");
    }
    ToolCall busy = update("tool_call_content_chunk", "busy").call();

    assertThat(conversation.calls()).hasSize(8).contains(busy);
    assertThat(conversation.forgotOpenCall()).isTrue();
    assertThat(busy.streamed()).hasSize(5);
    assertThat(busy.streamed().get(2).toString()).contains(Output.GAP);
  }
}
