package dev.stayline.door.acp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.ground.acp.Questions;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.LogIn;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AcpDoorTest {
  @RegisterExtension final Rig rig = new Rig();

  private AcpClient editor(String agent) {
    return AcpClient.connect(rig, agent, Role.DRIVER);
  }

  @Test
  void aClientsInitializeIsAnsweredFromTheGatewaysOwnHandshake() throws IOException {
    rig.talk("v2");
    var editor = editor("v2");
    assertThat(editor.initialized.path("protocolVersion").intValue()).isEqualTo(1);
    assertThat(editor.initialized.at("/agentInfo/version").stringValue()).isEqualTo("7.1");
    assertThat(editor.initialized.at("/agentCapabilities/promptCapabilities"))
        .hasToString("{\"image\":true,\"audio\":false,\"embeddedContext\":false}");
    assertThat(rig.received("initialize")).hasSize(1);
  }

  @Test
  void anAgentThatHasNeverRunIsAskedOnceAndEnded() throws IOException {
    assertThat(editor("v1").initialized.at("/agentInfo/name").stringValue()).isEqualTo("quirks");
    assertThat(editor("v1").initialized.at("/agentInfo/name").stringValue()).isEqualTo("quirks");
    assertThat(rig.received("initialize")).hasSize(1);
    Rig.eventually().untilAsserted(() -> assertThat(rig.spools()).isEmptyDirectory());
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void aTurnLooksLikeV1WhateverTheAgentSpeaks(String agent) {
    var editor = editor(agent);
    String id = editor.open();
    var turn = editor.prompt(id, "ask");
    var request = editor.awaitMessage("session/request_permission");
    assertThat(request.at("/params/sessionId").stringValue()).isEqualTo(id);
    assertThat(request.at("/params/toolCall/title").stringValue()).isEqualTo("Edit a");

    editor.choose(request, "go");

    assertThat(turn.join().path("result"))
        .hasToString("{\"stopReason\":\"end_turn\",\"usage\":{\"totalTokens\":15}}");
    editor.prompt(id, "report").join();
    assertThat(editor.text("agent_message_chunk")).contains("\"optionId\":\"go\"");
    assertThat(editor.all("session/update"))
        .extracting(message -> message.at("/params/update/sessionUpdate").stringValue())
        .containsExactly(
            "available_commands_update",
            "tool_call",
            "agent_message_chunk",
            "usage_update",
            "usage_update",
            "session_info_update",
            "plan");
    assertThat(editor.all("session/update"))
        .extracting(message -> message.at("/params/_meta").path("stayline/seq").longValue())
        .isSorted()
        .doesNotHaveDuplicates();
    assertThat(editor.all(RpcMessage.CANCEL)).isEmpty();
  }

  @Test
  void loadReplaysAndThenFollowsLiveEvenIfTheAgentCannotLoad() {
    var talk = rig.talk("probe");
    talk.ask("hello");
    String flood = talk.send("pace 300 1");
    var viewers = Stream.generate(() -> editor("probe")).limit(3).toList();

    for (var viewer : viewers) {
      viewer.load(talk.id());
      assertThat(viewer.text("agent_message_chunk")).startsWith("hello");
    }
    talk.heard().endOf(flood);
    talk.ask("bye");

    for (var viewer : viewers) {
      Rig.eventually().until(() -> viewer.text("agent_message_chunk").endsWith("bye"));
      assertThat(viewer.text("agent_message_chunk")).isEqualTo(talk.heard().text());
      assertThat(viewer.text("user_message_chunk")).isEqualTo("hellopace 300 1bye");
    }
  }

  @Test
  void aToolThatRepeatsItsOutputIsReplayedOnceAndShownLiveEachTime() throws Exception {
    String output = "a line of output\n".repeat(500);
    var live = editor("probe");
    String id = live.open();
    live.prompt(
            id, "repeat %s 50".formatted(Files.writeString(rig.folder.resolve("output"), output)))
        .join();
    live.prompt(id, "bye").join();
    var late = editor("probe");
    late.load(id);

    assertThat(live.all("session/update"))
        .filteredOn(each -> each.toString().contains("a line"))
        .hasSize(50);
    var replayed = late.all("session/update");
    assertThat(replayed)
        .extracting(each -> each.at("/params/_meta").path(AcpBatch.SEQ).longValue())
        .isSorted();
    assertThat(replayed)
        .filteredOn(each -> each.toString().contains("a line"))
        .singleElement()
        .extracting(each -> each.at("/params/update"))
        .satisfies(update -> {
          assertThat(update.at("/content/0/content/text").stringValue()).isEqualTo(output);
          assertThat(Json.text(update, "status")).isEqualTo("completed");
        });
  }

  @Test
  void closingTheEditorOnlyDetachesAndTheOpenRequestIsPutToEachDriver() {
    var first = editor("probe");
    String id = first.open();
    var _ = first.prompt(id, "ask");
    first.awaitMessage("session/request_permission");
    first.close();

    var loader = editor("probe");
    var resumer = editor("probe");
    var observer = AcpClient.connect(rig, "probe", Role.OBSERVER);
    var loaded = loader.load(id);
    observer.load(id);
    resumer.call("session/resume", Map.of("sessionId", id, "cwd", "/")).join();
    var lost = resumer.awaitMessage("session/request_permission");
    var request = loader.awaitMessage("session/request_permission");
    assertThat(loader.messages).containsSubsequence(loaded, request);
    loader.choose(request, "no");

    assertThat(resumer.awaitMessage(RpcMessage.CANCEL).at("/params/requestId"))
        .isEqualTo(lost.path("id"));
    Rig.eventually().until(() -> observer.text("agent_message_chunk").equals("chose no"));
    assertThat(observer.all("session/request_permission")).isEmpty();
    assertThat(resumer.updates("user_message_chunk")).isEmpty();
    assertThat(observer.prompt(id, "hi").join().at("/error/data/code").stringValue())
        .isEqualTo("forbidden");
  }

  @Test
  void cancelEndsTheClientsRunningAndQueuedPrompts() throws IOException {
    var editor = editor("v1");
    String id = editor.open();
    var turns = List.of(editor.prompt(id, "until " + rig.gate()), editor.prompt(id, "second"));
    Rig.eventually().until(() -> editor.text("agent_message_chunk").equals("waiting"));
    editor.send(RpcMessage.notification("session/cancel", Map.of("sessionId", id)));
    assertThat(turns)
        .extracting(turn -> turn.join().at("/result/stopReason").stringValue())
        .containsExactly("cancelled", "cancelled");
    assertThat(rig.received("session/prompt")).hasSize(1);
  }

  @Test
  void waitingPromptsDoNotKeepOutTheAnswerThatTheyWaitFor() {
    rig.limits("requests_in_flight = 2");
    var editor = editor("probe");
    String id = editor.open();
    var turns = Stream.of("ask", "a", "b", "c").map(text -> editor.prompt(id, text)).toList();
    editor.choose(editor.awaitMessage("session/request_permission"), "yes");
    turns.getLast().join();
    assertThat(editor.text("agent_message_chunk")).isEqualTo("chose yesabc");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void cancellingAQueuedPromptLeavesAnotherClientsApprovalOpen(boolean answersFirst) {
    var talk = rig.talk("probe");
    talk.send("ask");
    var editor = editor("probe");
    editor.load(talk.id());
    var request = editor.awaitMessage("session/request_permission");
    var queued = editor.prompt(talk.id(), "mine");
    var messages =
        List.of(
            RpcMessage.result(
                request.path("id"), Questions.cancelled(RequestOpened.Kind.PERMISSION)),
            RpcMessage.notification("session/cancel", talk.ref()));

    (answersFirst ? messages : messages.reversed()).forEach(editor::send);

    assertThat(queued.join().at("/result/stopReason").stringValue()).isEqualTo("cancelled");
    editor.call("session/list", Map.of()).join();
    rig.call(SessionOperations.MARK_READ, talk.ref());
    assertThat(talk.get().pendingRequests()).hasSize(1);
  }

  @Test
  void aWrongAnswerIsMetWithTheQuestionAgain() {
    var editor = editor("probe");
    var turn = editor.prompt(editor.open(), "ask");
    editor.choose(editor.awaitMessage("session/request_permission"), "maybe");
    editor.choose(
        Rig.eventually()
            .until(() -> editor.all("session/request_permission"), asked -> asked.size() == 2)
            .getLast(),
        "yes");
    turn.join();
    assertThat(editor.text("agent_message_chunk")).isEqualTo("chose yes");
  }

  @Test
  void anAgentThatRefusesATurnIsGivenTheLoginInItsNextProcess() throws IOException {
    Files.createFile(rig.folder.resolve("agent.log.login"));
    var talk = rig.talk("asks-late");
    assertThat(talk.heard().endOf(talk.send("hello")).error().code()).isEqualTo("auth-required");
    rig.call(AgentOperations.LOG_IN, new LogIn("asks-late", "page"));
    assertThat(talk.ask("hello")).isEqualTo("hello");
  }

  @Test
  void aSlowStartCanBeWithdrawn() {
    var editor = editor("mute");
    var creating = editor.create();
    Rig.eventually()
        .until(() -> rig.call(GatewayOperations.STATUS, None.NONE).runningAgents() == 1);
    editor.send(RpcMessage.notification(RpcMessage.CANCEL, Map.of("requestId", 1)));
    assertThat(creating.join().at("/error/code").intValue()).isEqualTo(-32800);
    Rig.eventually()
        .until(() -> editor.call("session/list", Map.of()).join().at("/result/sessions").isEmpty());
  }

  @Test
  void anAgentsErrorPassesThroughAndOnlyALoginUsesTheLoginCode() {
    var editor = editor("v1");
    assertThat(editor.prompt(editor.open(), "fail").join().path("error"))
        .hasToString("{\"code\":400,\"message\":\"the model said no\",\"data\":{\"retry\":false}}");
    assertThat(editor.load("nothing").at("/error/code").intValue()).isEqualTo(-32002);
    assertThat(editor("logged-out").create().join().at("/error/code").intValue()).isEqualTo(-32000);
    assertThat(editor("broken").create().join().at("/error/code").intValue()).isEqualTo(-32603);
  }

  @Test
  void modesOptionsElicitationsAndUnknownUpdatesCross() {
    var editor = editor("old-settings");
    var opened = editor.create().join().path("result");
    String id = opened.path("sessionId").stringValue();
    assertThat(opened.at("/modes/currentModeId").stringValue()).isEqualTo("ask");

    editor.call("session/set_mode", Map.of("sessionId", id, "modeId", "auto")).join();
    editor
        .call(
            "session/set_config_option",
            Map.of("sessionId", id, "configId", "model", "value", "large"))
        .join();
    editor.prompt(id, "settings").join();
    assertThat(editor.text("agent_message_chunk")).isEqualTo("auto large false");

    var turn = editor.prompt(id, "form");
    editor.send(
        RpcMessage.result(
            editor.awaitMessage("elicitation/create").path("id"), Map.of("action", "decline")));
    turn.join();
    editor.prompt(id, "odd").join();
    assertThat(editor.text("agent_message_chunk")).endsWith("{\"action\":\"decline\"}with company");
    assertThat(editor.updates("hologram")).hasSize(1);
    assertThat(editor.all("_vendor/status")).hasSize(1);
    assertThat(editor.all("session/update").getLast().at("/params/_meta/trace").intValue())
        .isEqualTo(7);
  }

  @Test
  void anIdleSocketIsKeptAliveByHeartbeatsAndToldWhenTheGatewayStops() {
    rig.limits("heartbeat_every = '20ms'");
    var editor = editor("probe");
    Rig.eventually().until(() -> editor.pings.get() >= 3);
    rig.stop();
    assertThat(editor.closeStatus.join()).isEqualTo(1001);
  }
}
