package dev.stayline.feature.conversation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.client.StaylineClient;
import dev.stayline.door.acp.AcpClient;
import dev.stayline.ground.process.Pids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.AgentNotification;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ConfigureSession;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.RenameSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.EditQueued;
import dev.stayline.protocol.operation.TurnOperations.RemoveQueued;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.StringNode;

class ConversationTest {
  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2", "claims-v2", "v2-stop-reason-in-reply"})
  void aRequestReachesSubscribersItsAnswerReachesTheAgentAndTheTurnEndsWithAllItsFields(
      String agent) {
    var talk = rig.talk(agent);
    String turn = talk.send("ask");
    var request = talk.heard().first(RequestOpened.class);
    assertThat(request.title()).isEqualTo("Edit a");
    assertThat(talk.reach(SessionState.REQUIRES_ACTION).pendingRequests()).containsExactly(request);

    rig.call(TurnOperations.RESPOND, new Respond(talk.id(), request.requestId(), "stop", null));

    assertThat(talk.heard().replyTo(turn))
        .isEqualTo("chose {\"outcome\":\"selected\",\"optionId\":\"stop\"}");
    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("end_turn");
    assertThat(talk.heard().endOf(turn).result().at("/usage/totalTokens").intValue()).isEqualTo(15);
    assertThat(talk.get().state()).isEqualTo(SessionState.IDLE);
  }

  @Test
  void updatesArriveInOrderAndEveryEventOfATurnCarriesItsSubmissionId() {
    var talk = rig.talk("probe");
    String turn = talk.send("flood 5000 0");
    assertThat(talk.heard().replyTo(turn))
        .isEqualTo(IntStream.range(0, 5000).mapToObj(i -> "#" + i + " ").collect(joining()));
    var events = talk.heard().turn(turn);
    assertThat(events.getFirst().type()).isEqualTo("turn.started");
    assertThat(events.getLast().type()).isEqualTo("turn.ended");
    assertThat(events).hasSize((int) (events.getLast().seq() - events.getFirst().seq() + 1));
  }

  @Test
  void aRepeatedSubmissionGetsTheFirstAcknowledgementAndRunsNothing() {
    var talk = rig.talk("probe");
    var prompt = new SendPrompt(talk.id(), "hello", null, "once");
    var first = rig.client().call(TurnOperations.PROMPT, prompt);
    var atOnce = rig.client().call(TurnOperations.PROMPT, prompt);
    talk.heard().endOf("once");
    rig.restart();
    assertThat(rig.call(TurnOperations.PROMPT, prompt))
        .isEqualTo(first.join())
        .isEqualTo(atOnce.join());
    assertThat(talk.ask("status")).endsWith("prompts 2");
  }

  @Test
  void theFirstAnswerWinsAndTheOthersAreTold() {
    var talk = rig.talk("probe");
    var phone = rig.token(Role.DRIVER);
    String turn = talk.send("ask");
    String requestId = talk.heard().first(RequestOpened.class).requestId();
    assertThat(
            Rig.refusal(() ->
                rig.call(TurnOperations.RESPOND, new Respond(talk.id(), requestId, "maybe", null))))
        .hasMessageContaining("yes, no");

    rig.own(StaylineClient.connect(rig.remote(phone)))
        .call(TurnOperations.RESPOND, new Respond(talk.id(), requestId, "yes", null))
        .join();

    assertThat(
            Rig.refusal(() ->
                    rig.call(TurnOperations.RESPOND, new Respond(talk.id(), requestId, "no", null)))
                .code())
        .isEqualTo("already-answered");
    assertThat(
            Rig.refusal(() ->
                    rig.call(TurnOperations.RESPOND, new Respond(talk.id(), "r1", "no", null)))
                .code())
        .isEqualTo("not-found");
    assertThat(talk.heard().replyTo(turn)).isEqualTo("chose yes");
    assertThat(talk.heard().events())
        .filteredOn(event -> event.type().equals("request.resolved"))
        .extracting(Event::by)
        .containsExactly(phone.deviceId());
  }

  @Test
  void anElicitationIsAnsweredWithAResult() {
    var talk = rig.talk("v2");
    String turn = talk.send("form");
    var request = talk.heard().first(RequestOpened.class);
    assertThat(
            Rig.refusal(() ->
                    rig.call(
                        TurnOperations.RESPOND,
                        new Respond(talk.id(), request.requestId(), "yes", null)))
                .code())
        .isEqualTo("invalid-params");
    String result = "{\"action\":\"accept\",\"content\":{\"colour\":\"red\"}}";
    rig.call(
        TurnOperations.RESPOND,
        new Respond(talk.id(), request.requestId(), null, Json.MAPPER.readTree(result)));
    assertThat(talk.heard().replyTo(turn)).isEqualTo(result);
  }

  @Test
  void anAgentCanWithdrawItsRequest() {
    var talk = rig.talk("v2");
    assertThat(talk.ask("withdraw")).isEqualTo("got -32800");
    assertThat(talk.heard().first(RequestResolved.class).outcome()).isEqualTo("withdrawn");
  }

  @Test
  void aRequestThatNobodyAdvertisedIsRefusedAtOnce() {
    assertThat(rig.talk("probe").ask("read /etc/hostname"))
        .isEqualTo("refused: Method not found: fs/read_text_file");
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void aFailedPromptStaysInTheJournalAndEndsItsTurnWithTheReason(String agent) {
    var talk = rig.talk(agent);
    var end = talk.heard().endOf(talk.send("fail"));
    assertThat(end.stopReason()).isEqualTo("error");
    assertThat(end.error().agentError())
        .hasToString("{\"code\":400,\"message\":\"the model said no\",\"data\":{\"retry\":false}}");
    assertThat(Content.plainText(talk.heard().first(TurnStarted.class).content()))
        .isEqualTo("fail");
    assertThat(talk.ask("still here")).isEqualTo("still here");
  }

  @Test
  void theQueueCanBeSeenAndEditedAndIsBounded() throws IOException {
    rig.limits("queued_prompts = 3");
    var talk = rig.talk("v1");
    talk.send("until " + rig.gate());
    var ids = Stream.of("a", "b", "c").map(talk::send).toList();
    assertThat(Rig.refusal(() -> talk.send("d")).code()).isEqualTo("queue-full");

    rig.call(TurnOperations.EDIT_QUEUED, new EditQueued(talk.id(), ids.get(2), "c2", null, 1));
    rig.call(TurnOperations.REMOVE_QUEUED, new RemoveQueued(talk.id(), ids.get(0)));
    assertThat(talk.get().queue())
        .extracting(SessionDetail.QueuedPrompt::excerpt)
        .containsExactly("c2", "b");
    Files.createFile(rig.gate());

    assertThat(talk.ask("history")).isEqualTo("until,c2,b,history");
    assertThat(
            Rig.refusal(() ->
                    rig.call(TurnOperations.REMOVE_QUEUED, new RemoveQueued(talk.id(), ids.get(1))))
                .code())
        .isEqualTo("not-found");
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void cancelSettlesAnOpenApprovalFirstAndTheQueueGoesOn(String agent) throws IOException {
    var talk = rig.talk(agent);
    String turn = talk.send("ask");
    String next = talk.send("next");
    talk.reach(SessionState.REQUIRES_ACTION);

    assertThat(talk.cancel()).isTrue();

    assertThat(talk.heard().replyTo(turn)).isEqualTo("chose {\"outcome\":\"cancelled\"}");
    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("cancelled");
    assertThat(talk.heard().replyTo(next)).isEqualTo("next");
    assertThat(rig.received("session/cancel")).hasSize(1);
    assertThat(talk.heard().all(AgentExited.class)).isEmpty();
    assertThat(talk.cancel()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2", "old-settings"})
  void settingsReachTheAgentAndHoldAcrossItsProcesses(String agent) {
    var talk = rig.talk(agent);
    rig.call(
        SessionOperations.CONFIGURE,
        new ConfigureSession(talk.id(), "mode", StringNode.valueOf("auto")));
    assertThat(talk.ask("settings")).isEqualTo("auto small false");
    assertThat(
            Rig.refusal(() ->
                rig.call(
                    SessionOperations.CONFIGURE,
                    new ConfigureSession(talk.id(), "model", StringNode.valueOf("huge")))))
        .hasMessageContaining("small, large");

    talk.sleep();
    var settings =
        rig.call(
                SessionOperations.CONFIGURE,
                new ConfigureSession(talk.id(), "model", StringNode.valueOf("large")))
            .settings();

    assertThat(settings)
        .extracting(setting -> setting.value().asString())
        .startsWith("auto", "large");
    assertThat(talk.get().state()).isEqualTo(SessionState.ASLEEP);
    assertThat(talk.ask("settings")).isEqualTo("auto large false");
  }

  @Test
  void aSwitchTakesABoolean() {
    var talk = rig.talk("v2");
    rig.call(
        SessionOperations.CONFIGURE, new ConfigureSession(talk.id(), "fast", BooleanNode.TRUE));
    assertThat(talk.ask("settings")).isEqualTo("ask small true");
  }

  @ParameterizedTest
  @CsvSource({"v1,", "v2,stdio"})
  void mcpServersReachEveryProcessInItsDialectAndNeverTheJournal(String agent, String type)
      throws IOException {
    var server =
        Json.MAPPER.readTree(
            "{\"name\":\"db\",\"command\":\"/bin/db\",\"env\":[{\"name\":\"KEY\",\"value\":\"hunter2\"}]}");
    var talk =
        rig.follow(
            rig.call(
                    SessionOperations.CREATE,
                    new CreateSession(
                        agent, rig.folder.toString(), null, List.of(server), null, null))
                .sessionId());
    talk.ask("hello");
    talk.sleep();
    talk.ask("again");
    for (String method : List.of("session/new", type == null ? "session/load" : "session/resume")) {
      var sent = rig.received(method).getFirst().at("/params/mcpServers/0");
      assertThat(sent.path("env")).isEqualTo(server.path("env"));
      assertThat(sent.path("args").isArray()).isTrue();
      assertThat(Json.text(sent, "type")).isEqualTo(type);
    }
    assertThat(talk.heard().events() + " " + talk.get()).doesNotContain("hunter2");
  }

  @Test
  void aSessionShowsItsUsageCostPlanCommandsAndUnreadMark() {
    var talk = rig.talk("v1");
    assertThat(talk.get().unread()).isFalse();
    talk.ask("report");
    var session = talk.get();
    assertThat(session.usage().used()).isEqualTo(20);
    assertThat(session.usage().cost()).hasToString("{\"amount\":0.25,\"currency\":\"USD\"}");
    assertThat(session.plan().at("/entries/0/content").stringValue()).isEqualTo("Think");
    assertThat(session.commands().at("/0/name").stringValue()).isEqualTo("review");
    assertThat(session.title()).isEqualTo("A title from the agent");
    assertThat(session.unread()).isTrue();

    rig.call(SessionOperations.MARK_READ, talk.ref());
    assertThat(talk.get().unread()).isFalse();
    rig.call(SessionOperations.RENAME, new RenameSession(talk.id(), "Mine"));
    talk.ask("report");
    assertThat(talk.get().title()).isEqualTo("Mine");
  }

  @Test
  void updatesAfterTheEndOfATurnAreJournalled() {
    var talk = rig.talk("v1");
    talk.ask("late");
    Rig.eventually().until(() -> talk.heard().text().equals("one more thing"));
  }

  @Test
  void workThatAnAgentBeginsByItselfIsATurn() {
    var talk = rig.talk("v2");
    talk.ask("unbidden");
    Rig.eventually().until(() -> talk.heard().all(TurnEnded.class).size() == 2);
    assertThat(talk.heard().all(TurnStarted.class).getLast().content()).isEmpty();
    assertThat(talk.heard().text()).isEqualTo("by myself");
  }

  @Test
  void unknownKindsAndFieldsAreKeptAsTheyWereSent() {
    var talk = rig.talk("v1");
    assertThat(talk.ask("odd")).isEqualTo("with company");
    assertThat(talk.heard().events())
        .anySatisfy(event -> assertThat(event.data().text("sessionUpdate")).isEqualTo("hologram"));
    assertThat(talk.heard().events())
        .extracting(event -> String.valueOf(event.extra()))
        .contains("{\"_meta\":{\"trace\":7}}");
    assertThat(talk.heard().all(AgentNotification.class))
        .extracting(AgentNotification::method)
        .containsExactly("session/update", "_vendor/status");
  }

  @Test
  void aNumberTooLargeForAnyTypeHarmsNeitherTheSessionNorItsReaders() {
    var talk = rig.talk("v1");
    talk.ask("astronomical");
    assertThat(talk.ask("fine")).isEqualTo("fine");
    assertThat(AcpClient.connect(rig, "v1", Role.DRIVER).load(talk.id()).has("result")).isTrue();
  }

  @Test
  void anExitThatADeviceAskedForNamesThatDevice() {
    var talk = rig.talk("v1");
    talk.sleep();
    talk.heard().first(AgentExited.class);
    assertThat(talk.heard().events())
        .filteredOn(event -> event.type().equals("agent.exited"))
        .extracting(Event::by)
        .containsExactly("local");
  }

  @Test
  void closingKeepsTheHistoryAndDeletingErasesIt() {
    var talk = rig.talk("v1");
    long pid = Pids.in(talk.ask("pid"));
    String turn = talk.send("ask");
    talk.send("never run");
    talk.reach(SessionState.REQUIRES_ACTION);

    rig.call(SessionOperations.CLOSE, talk.ref());

    assertThat(Pids.isRunning(pid)).isFalse();
    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("cancelled");
    assertThat(talk.heard().first(PromptRemoved.class).reason()).isEqualTo("closed");
    assertThat(Rig.refusal(() -> talk.send("hello")).code()).isEqualTo("session-closed");
    assertThat(rig.spools()).isEmptyDirectory();

    rig.call(SessionOperations.DELETE, talk.ref());
    assertThat(talk.heard().end.join().code()).isEqualTo("not-found");
    assertThat(Rig.refusal(talk::get).code()).isEqualTo("not-found");
  }
}
