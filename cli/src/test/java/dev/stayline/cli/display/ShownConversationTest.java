package dev.stayline.cli.display;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ShownConversationTest {
  private static List<String> shown(String name) {
    var bytes = new ByteArrayOutputStream();
    var out = new PrintStream(bytes, true, UTF_8);
    var transcript =
        new Transcript(
            new StreamScreen(out, out, false), Transcript.Detail.REPLY, UnaryOperator.identity());
    Path file = Path.of(System.getProperty("checkout"), "testkit", "conversations", name + ".json");
    long seq = 0;
    for (JsonNode event : Json.MAPPER.readTree(file).path("events")) {
      String type = event.path("type").stringValue();
      transcript.show(new Event(++seq, "", type, null, null, null, RawJson.of(event.path("data"))));
    }
    return bytes.toString(UTF_8).lines().toList();
  }

  @Test
  void streamedOutputAndATerminalsOutputAreShown() {
    assertThat(shown("streamed-tool-content"))
        .containsSequence("    a", "    b", "✗ failed")
        .containsSequence("• Build", "    café", "✗ cancelled")
        .endsWith("• Test", "    c");
  }

  @Test
  void anApprovalShowsTheCommandThatItsRequestLeavesOut() {
    for (String name : List.of("nulls-in-v1", "nulls-in-v2", "subagents")) {
      assertThat(shown(name)).as(name).containsSequence("? May I?", "    $ ls");
    }
  }

  @Test
  void ofAResentMessageOnlyWhatIsNewIsShown() {
    assertThat(shown("resent-messages"))
        .containsExactly("one ", "✓ Run", "two three!", "draft", "gone", "final");
  }
}
