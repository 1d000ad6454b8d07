package dev.stayline.feature.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.LineWire;
import dev.stayline.boot.Recording;
import dev.stayline.boot.Rig;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.door.acp.AcpClient;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.EventPage;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class FollowingTest {
  @RegisterExtension final Rig rig = new Rig();

  private EventPage page(String id, Long after, Long before, int limit) {
    return rig.call(EventOperations.READ, new ReadEvents(id, after, before, limit));
  }

  @Test
  void historyPagesBothWaysWithoutWakingTheAgent() {
    var talk = rig.talk("probe");
    talk.ask("flood 3000");
    talk.sleep();
    long lastSeq = talk.get().lastSeq();
    var all = Rig.eventually().until(talk.heard()::events, events -> events.size() == lastSeq);

    List<Event> forward = new ArrayList<>();
    List<Event> backward = new ArrayList<>();
    for (boolean more = true; more; ) {
      var page = page(talk.id(), (long) forward.size(), null, 700);
      forward.addAll(page.events());
      more = page.more();
    }
    for (boolean more = true; more; ) {
      var page =
          page(
              talk.id(),
              null,
              backward.isEmpty() ? Long.MAX_VALUE : backward.getFirst().seq(),
              700);
      backward.addAll(0, page.events());
      more = page.more();
    }

    assertThat(forward).isEqualTo(all).isEqualTo(backward);
    assertThat(page(talk.id(), lastSeq, null, 10)).isEqualTo(new EventPage(List.of(), false));
    assertThat(talk.get().state()).isEqualTo(SessionState.ASLEEP);
  }

  @Test
  void theTailOfALongHistoryReadsOnlyTheRowsThatHoldIt() throws SQLException {
    var talk = rig.talk("probe");
    talk.ask("flood 20000");
    long lastSeq = talk.get().lastSeq();
    rig.stop();
    try (var database =
            DriverManager.getConnection("jdbc:sqlite:" + rig.home.folder().resolve("stayline.db"));
        var statement = database.createStatement()) {
      assertThat(statement.executeUpdate("DELETE FROM events WHERE last_seq < " + (lastSeq - 20)))
          .isGreaterThan(3);
    }
    rig.gateway();

    assertThat(page(talk.id(), null, lastSeq + 1, 10).events()).hasSize(10);
    assertThat(talk.ask("status")).as("nor does a restart need the history").endsWith("prompts 2");
    assertThat(Rig.refusal(() -> page(talk.id(), 0L, null, 10)))
        .as("and a gap is never passed over")
        .hasMessageContaining("event 1 of session");
  }

  @Test
  void aLateClientFirstGetsASnapshotWithStateHistoryAndTheOpenRequest() {
    var talk = rig.talk("probe");
    talk.ask("hello");
    String turn = talk.send("ask");
    var request = talk.heard().first(RequestOpened.class);

    var late = new Recording();
    rig.newClient().follow(new Attach(talk.id(), AttachMode.OBSERVE, null), late);
    var snapshot = late.snapshot.join();

    assertThat(snapshot.session().state()).isEqualTo(SessionState.REQUIRES_ACTION);
    assertThat(snapshot.session().pendingRequests()).containsExactly(request);
    assertThat(Recording.textOf(snapshot.history())).isEqualTo("hello");
    rig.call(TurnOperations.RESPOND, new Respond(talk.id(), request.requestId(), "yes", null));
    assertThat(late.replyTo(turn)).isEqualTo("chose yes");
    assertThat(late.events().getFirst().seq()).isEqualTo(snapshot.session().lastSeq() + 1);
  }

  @Test
  void aSnapshotComesBeforeAnyEventEvenInAFlood() throws IOException {
    var talk = rig.talk("probe");
    talk.send("pace 100000 1");
    for (int i = 0; i < 20; i++) {
      try (var wire = LineWire.open(rig)) {
        wire.send(
            "{'id':1,'method':'session.attach','params':{'sessionId':'%s'}}".formatted(talk.id()));
        long lastSeq = wire.next().at("/result/session/lastSeq").longValue();
        assertThat(wire.next().at("/params/events/0/seq").longValue()).isEqualTo(lastSeq + 1);
      }
    }
  }

  @Test
  void aConnectionThatObservesCannotActAndAnObserverCannotDrive() {
    var talk = rig.talk("probe");
    var owner = rig.own(Connection.open(new Endpoint.Local(rig.home), _ -> {}));
    owner.call(EventOperations.ATTACH, new Attach(talk.id(), AttachMode.OBSERVE, null)).join();
    assertThat(
            Rig.refusal(() ->
                    owner
                        .call(TurnOperations.PROMPT, new SendPrompt(talk.id(), "hi", null, null))
                        .join())
                .code())
        .isEqualTo("forbidden");
    assertThat(
            Rig.refusal(
                    owner.call(
                            ConnectionOperations.CLAIM,
                            new ConnectionOperations.Claim(talk.id(), null, null))
                        ::join)
                .code())
        .isEqualTo("forbidden");

    var observer = rig.own(Connection.open(rig.remote(rig.token(Role.OBSERVER)), _ -> {}));
    assertThat(
            observer.call(EventOperations.ATTACH, new Attach(talk.id(), null, null)).join().mode())
        .isEqualTo(AttachMode.OBSERVE);
    assertThat(
            Rig.refusal(() ->
                    observer
                        .call(EventOperations.ATTACH, new Attach(talk.id(), AttachMode.DRIVE, null))
                        .join())
                .code())
        .isEqualTo("forbidden");
  }

  @Test
  void aSnapshotHoldsOnlyTheLatestFormOfACumulativeToolCall() {
    var talk = rig.talk("v1");
    talk.ask("tool 100 200");
    var late = new Recording();
    rig.newClient().follow(new Attach(talk.id(), null, null), late);

    var calls =
        late.snapshot.join().history().stream()
            .map(event -> event.data().tree())
            .filter(data -> data.has("toolCallId"))
            .toList();

    assertThat(calls).hasSize(1);
    assertThat(calls.getFirst().path("title").stringValue()).isEqualTo("Run it");
    assertThat(calls.getFirst().at("/content/0/content/text").stringValue()).startsWith("100:");
  }

  @Test
  void aClientThatDoesNotReadDelaysNobodyAndThenCatchesUpFromTheJournal() throws IOException {
    var talk = rig.talk("probe");
    try (var stalled = LineWire.open(rig)) {
      stalled.send(
          "{'id':1,'method':'session.attach','params':{'sessionId':'%s','after':0}}"
              .formatted(talk.id()));
      talk.ask("flood 20000 500");

      stalled.next();
      long lastSeq = talk.get().lastSeq();
      for (long seq = 0; seq < lastSeq; ) {
        for (JsonNode event : stalled.next().at("/params/events")) {
          assertThat(event.path("seq").longValue()).isEqualTo(++seq);
        }
      }
    }
  }

  @Test
  void theStatesOfAllSessionsCanBeListedAndFollowedWhicheverDoorPrompts() {
    var states = new ConcurrentLinkedQueue<String>();
    rig.gateway();
    rig.own(
            Connection.open(
                new Endpoint.Local(rig.home),
                change -> states.add(Json.text(change.params(), "state", "deleted"))))
        .call(EventOperations.WATCH, None.NONE)
        .join();
    var editor = AcpClient.connect(rig, "probe", Role.DRIVER);
    String id = editor.open();

    var turn = editor.prompt(id, "ask");
    var request = editor.awaitMessage("session/request_permission");
    assertThat(
            rig.call(
                    SessionOperations.LIST,
                    new ListSessions(null, null, SessionState.REQUIRES_ACTION, null, null))
                .sessions())
        .extracting(SessionSummary::sessionId)
        .containsExactly(id);
    editor.choose(request, "yes");
    turn.join();
    rig.call(SessionOperations.DELETE, new SessionRef(id));

    Rig.eventually()
        .untilAsserted(() ->
            assertThat(states)
                .containsSubsequence(
                    "starting",
                    "idle",
                    "running",
                    "requires-action",
                    "running",
                    "idle",
                    "closed",
                    "deleted"));
  }
}
