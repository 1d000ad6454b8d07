package dev.stayline.feature.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.conversation.TranscriptBuilder;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What transcripts and search make of the shared cases. */
class VisibleWorkTest {
  private static List<Event> eventsOf(String name) {
    List<Event> events = new ArrayList<>();
    for (JsonNode event :
        Json.MAPPER.readTree(Rig.KIT.resolve("conversations/" + name + ".json")).path("events")) {
      String type = event.path("type").stringValue();
      events.add(
          new Event(events.size() + 1, "", type, null, null, null, RawJson.of(event.path("data"))));
    }
    return events;
  }

  private static List<TranscriptEntry> transcriptOf(String name) {
    var builder = new TranscriptBuilder(16_000);
    eventsOf(name).forEach(builder::add);
    return builder.entries();
  }

  private static List<String> indexed(String name) {
    var collector = new MessageCollector();
    eventsOf(name).forEach(collector::add);
    return Stream.concat(collector.finished().stream(), collector.unfinished().stream())
        .map(SearchIndex.Message::text)
        .toList();
  }

  @Test
  void aTranscriptHasEachCommandsOutputAndExitCode() {
    assertThat(transcriptOf("commands-in-v1"))
        .extracting(TranscriptEntry::text, TranscriptEntry::output, TranscriptEntry::subagent)
        .contains(
            tuple("lint (completed, exit code 1)", "one\ntwo", null),
            tuple("test (failed, exit code 3)", "café", null),
            tuple("find (failed, exit code 4)", "Exit code 4\nbad", "Look around"),
            tuple("pack (failed, exit code 5)", "only raw", null));
  }

  @Test
  void aTranscriptHasSubagentsPlansChoicesAndTheWordsOfARefusal() {
    assertThat(transcriptOf("background-work"))
        .extracting(TranscriptEntry::text, TranscriptEntry::subagent)
        .containsSubsequence(
            tuple("serve (completed, signal SIGTERM)", null),
            tuple("Helper (working): Count them", null),
            tuple("wc (completed, exit code 0)", "Helper"),
            tuple("Checker (failed): No quota", null),
            tuple("Hm", "Checker"));
    assertThat(transcriptOf("plans")).extracting(TranscriptEntry::text).contains("New (completed)");
    assertThat(transcriptOf("arguments-in-content"))
        .extracting(TranscriptEntry::text, TranscriptEntry::choices)
        .containsSequence(
            tuple("Bash", List.of("Allow", "Deny")), tuple("denied: Build only", null));
  }

  @Test
  void searchHasOutputSubagentsAndPlansAlsoAfterTheirTurn() {
    assertThat(indexed("commands-in-v1"))
        .contains("lint\none\ntwo", "test\ncafé", "pack\nonly raw");
    assertThat(indexed("background-work"))
        .contains("Helper\nCount them", "wc\n7", "Hm", "listening");
    assertThat(indexed("plans")).contains("New");
    assertThat(indexed("arguments-in-content"))
        .contains("Build only")
        .noneMatch(text -> text.contains("did not allow"));
  }
}
