package dev.stayline.cli.display;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.operation.SessionSummary;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ShownWorkTest {
  private final ByteArrayOutputStream notes = new ByteArrayOutputStream();
  private final ByteArrayOutputStream replies = new ByteArrayOutputStream();
  private Transcript transcript = transcriptAt(OutputDetail.HISTORY);
  private long seq;

  private Transcript transcriptAt(OutputDetail pace) {
    var screen =
        new StreamScreen(
            new PrintStream(replies, true, UTF_8), new PrintStream(notes, true, UTF_8), false);
    return new Transcript(screen, Transcript.Detail.EVERYTHING, UnaryOperator.identity(), pace);
  }

  private void show(String type, JsonNode data) {
    transcript.show(new Event(++seq, "", type, null, "turn", null, RawJson.of(data)));
  }

  private void show(String type, String data) {
    show(type, Json.MAPPER.readTree(data.replace('\'', '"')));
  }

  private List<String> play(String name) {
    Path file = Path.of(System.getProperty("checkout"), "testkit", "conversations", name + ".json");
    Json.MAPPER
        .readTree(file)
        .path("events")
        .forEach(event -> show(event.path("type").stringValue(), event.path("data")));
    return lines();
  }

  private List<String> lines() {
    return notes.toString(UTF_8).lines().toList();
  }

  private void beginCommand() {
    show(
        "agent.update",
        "{'sessionUpdate':'tool_call_update','toolCallId':'t','title':'build','content':[{'type':'terminal','terminalId':'x'}]}");
  }

  private void print(String text) {
    show(
        "agent.update",
        "{'sessionUpdate':'terminal_output_chunk','terminalId':'x','data':'%s'}"
            .formatted(Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
  }

  private void printManyLinesAndFail() {
    beginCommand();
    for (int from = 0; from < 60_000; from += 1000) {
      print(
          IntStream.rangeClosed(from + 1, from + 1000)
              .mapToObj(i -> "line " + i + "\n")
              .collect(joining()));
    }
    show(
        "agent.update",
        "{'sessionUpdate':'terminal_update','terminalId':'x','exitStatus':{'exitCode':3}}");
    show("agent.update", "{'sessionUpdate':'tool_call_update','toolCallId':'t','status':'failed'}");
  }

  @Test
  void eachAgentsOutputIsShownOnceWithItsExitCode() {
    assertThat(play("commands-in-v1"))
        .containsSequence("• lint", "    one", "    two", "✗ exit code 1")
        .containsSequence("• make", "    no rule", "✗ exit code 2")
        .containsSequence("• test", "    café", "✗ exit code 3")
        .containsSequence(
            "│ • Look around › find", "│     Exit code 4", "│     bad", "│ ✗ exit code 4")
        .endsWith("• pack", "    only raw", "✗ exit code 5");
  }

  @Test
  void outputIsShownAsItComesWithAProgressBarOnce() {
    beginCommand();
    print("10%\r100%\r\nunfini");
    assertThat(lines()).containsExactly("• build", "    100%");
    print("shed\n");
    assertThat(lines()).endsWith("    unfinished");
  }

  @Test
  void longOutputKeepsItsStartAndItsEnd() {
    printManyLinesAndFail();
    assertThat(lines())
        .hasSize(23)
        .startsWith("• build", "    line 1")
        .contains("    … 59,980 lines left out, which `stayline log --full` shows")
        .endsWith("    line 60000", "✗ exit code 3");
  }

  @Test
  void allOfItCanBeHad() {
    transcript = transcriptAt(OutputDetail.FULL);
    printManyLinesAndFail();
    assertThat(lines()).hasSize(60_002);
  }

  @Test
  void oneHugePieceKeepsItsStartAndItsEnd() {
    beginCommand();
    print("first\n" + "middle\n".repeat(100_000) + "last\n");
    transcript.flush();
    assertThat(lines()).startsWith("• build", "    first").endsWith("    last");
  }

  @Test
  void subagentsAreNestedAndAreNoPartOfTheReply() {
    assertThat(play("background-work"))
        .containsSequence("↳ Helper", "│ Task: Count them")
        .containsSequence("Goes on in the background: serve", "Goes on in the background: Helper")
        .containsSequence("↳ Helper", "│ • wc", "│     7", "│ ✓ exit code 0")
        .containsSequence("│ ↳ Checker", "│ │ Hm", "│ │ ✗ The subagent failed: No quota")
        .endsWith("• serve", "    listening", "✗ signal SIGTERM");
    assertThat(replies.size()).isZero();
  }

  @Test
  void anApprovalShowsWhatWillRunAndTheWordsOfItsRefusal() {
    assertThat(play("arguments-in-content"))
        .containsSequence("? Bash", "    $ make && git push")
        .containsSequence("    Choices: Allow / Deny", "  → Deny: Build only")
        .noneMatch(line -> line.contains("did not allow"));
  }

  @Test
  void anApprovalShowsWhatOnlyTheGatewayKnows() {
    show(
        "request.opened",
        "{'requestId':'r','kind':'permission','title':'Move a','options':[],'params':{},'about':'a, /etc/b — with more access: network'}");
    assertThat(lines())
        .containsExactly("? Move a", "    a, /etc/b", "    With more access: network");
  }

  @Test
  void formsPlansNoticesAndRefusedRequestsShow() {
    show(
        "request.opened",
        "{'requestId':'r','kind':'elicitation','title':'Which?','options':[],'params':{'requestedSchema':{'properties':{'db':{'oneOf':[{'const':'p','title':'Postgres'},{'const':'s','title':'SQLite'}]}}}}}");
    show(
        "agent.update",
        "{'sessionUpdate':'plan_update','plan':{'type':'markdown','content':'One\\nTwo'}}");
    show("session.notice", "{'message':'The model is gone'}");
    show("request.refused", "{'method':'_x/ask','params':{'q':1}}");
    assertThat(lines())
        .containsSequence(
            "? Which?",
            "    db: Postgres / SQLite",
            "Plan:",
            "  One",
            "  Two",
            "! The model is gone")
        .endsWith(
            "Refused the agent's request _x/ask, which Stayline does not serve", "    {\"q\":1}");
  }

  @Test
  void aFailureGivesItsReasonOnce() {
    String failure = "{'code':'agent-error','message':'Internal error: The ferry has sunk'}";
    show("agent.exited", "{'reason':'died','stderr':'','error':" + failure + "}");
    show("turn.ended", "{'stopReason':'interrupted','error':" + failure + "}");
    show(
        "agent.update",
        "{'sessionUpdate':'agent_message_chunk','content':{'type':'text','text':'The ferry has sunk'}}");
    show("turn.ended", "{'stopReason':'error','error':" + failure + "}");
    show("turn.ended", "{'stopReason':'max_tokens'}");
    assertThat(lines())
        .containsExactly(
            "The agent ended (died)",
            "The turn failed: Internal error: The ferry has sunk",
            "The turn failed with that error.",
            "The turn failed: it reached its limit of tokens");
  }

  @Test
  void aListSaysWhatTheStateAloneWouldHide() {
    var failed = new LastTurn("turn", "max_tokens", null);
    assertThat(Conditions.of(SessionState.ASLEEP, new SessionSummary.Progress(failed, null, null)))
        .isEqualTo("failed");
    assertThat(Conditions.of(SessionState.RUNNING, new SessionSummary.Progress(failed, null, null)))
        .isEqualTo("running");
    assertThat(Conditions.of(SessionState.IDLE, new SessionSummary.Progress(null, true, null)))
        .isEqualTo("background");
    assertThat(Conditions.of(SessionState.RUNNING, new SessionSummary.Progress(null, null, "then")))
        .isEqualTo("silent");
  }
}
