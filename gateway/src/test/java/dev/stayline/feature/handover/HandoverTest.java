package dev.stayline.feature.handover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.feature.handover.HandoverOperations.AgentConversation;
import dev.stayline.feature.handover.HandoverOperations.FindConversations;
import dev.stayline.feature.handover.HandoverOperations.ImportSession;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class HandoverTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void anotherAgentTakesOverAfterTheTurnWithTheQueueAndGivesItBack() throws Exception {
    var talk = rig.talk("v1");
    talk.call("session.configure", "'setting':'mode','value':'auto'");
    talk.turn("report");
    talk.send("ask");
    String request =
        talk.reach(SessionState.REQUIRES_ACTION).pendingRequests().getFirst().requestId();
    String queued = talk.send("say: queued");
    assertThat(talk.call("session.handoff", "'agent':'load'").path("agent").stringValue())
        .isEqualTo("v1");
    rig.restart();
    talk.call("session.respond", "'requestId':'%s','message':'use tabs'".formatted(request));

    talk.heard().endOf(queued);
    assertThat(rig.known()).contains("> report", "Edit a: denied use tabs", "Think (pending)");
    assertThat(
            rig.call(SessionOperations.LIST, new ListSessions(null, null, null, "load", null))
                .sessions())
        .hasSize(1);
    assertThat(talk.refusal("session.handoff", "'agent':'absent'")).isEqualTo("agent-unavailable");
    assertThat(talk.refusal("session.handoff", "'agent':'broken'")).isEqualTo("agent-exited");
    talk.call("session.handoff", "'agent':'load'");
    talk.call("session.handoff", "'agent':'v1'");
    assertThat(talk.ask("settings")).startsWith("auto");
    assertThat(talk.ways()).containsExactly("briefing", "resume", "briefing");
  }

  @Test
  void aBriefingHasALimitAndNoPromptThatWasNeverSent() throws Exception {
    var talk = rig.talk("plain");
    for (int n = 0; n < 25; n++) {
      talk.turn("say: word%d %s".formatted(n, "x".repeat(5000)));
    }
    talk.refusal("session.handoff", "'agent':'broken'");
    talk.heard().endOf(talk.send("say: never"));
    talk.call("session.handoff", "'agent':'load'");
    talk.turn("say: next");

    assertThat(talk.heard().first(EventData.ContextGiven.class).briefing())
        .contains("word24", "word15", "session.transcript", talk.id())
        .doesNotContain("word0 ", "never")
        .hasSizeLessThan(33_000);
  }

  /** Adds a turn, as the agent's own program would. */
  private void sayOutside(String id, String words) throws Exception {
    Path file = rig.folder.resolve("memory.%s.chat".formatted(id));
    ObjectNode chat =
        Files.exists(file)
            ? Json.MAPPER.readTree(Files.readString(file)).asObject()
            : Json.object().put("sessionId", id).put("cwd", rig.folder.toString());
    chat.withArrayProperty("messages").addObject().put("voice", "user").put("text", words);
    chat.withArrayProperty("messages").addObject().put("voice", "agent").put("text", "done");
    Files.writeString(file, chat.toString());
  }

  @Test
  void aConversationIsImportedOnceWithItsHistoryAndGoesOn() throws Exception {
    sayOutside("outside", "plant apples");
    sayOutside("outside", "plant pears");
    String folder = rig.folder.toString();
    var wanted = new ImportSession("load", folder, "outside");
    var both =
        Stream.of(1, 2).map(_ -> rig.client().call(HandoverOperations.IMPORT, wanted)).toList();
    var talk = rig.follow(both.getFirst().join().sessionId());
    assertThat(both.getLast().join().sessionId()).isEqualTo(talk.id());
    assertThat(talk.get().title()).isEqualTo("plant apples");

    rig.restart();
    talk.turn("say: more");
    assertThat(rig.known()).contains("apples", "pears").doesNotContain("briefing");
    assertThat(rig.call(HandoverOperations.IMPORT, wanted).sessionId()).isEqualTo(talk.id());
    assertThat(
            rig.call(HandoverOperations.CONVERSATIONS, new FindConversations("load", folder))
                .conversations())
        .containsExactly(new AgentConversation("outside", "plant apples", null, talk.id()));
    assertThat(talk.heard().all(EventData.TurnCopied.class))
        .hasSize(2)
        .allMatch(EventData.TurnCopied::imported);
    assertThat(talk.call("session.search", "'query':'pears'").toString()).contains(talk.id());

    for (String agent : List.of("load", "plain")) {
      assertThat(
              Rig.refusal(() ->
                      rig.call(HandoverOperations.IMPORT, new ImportSession(agent, folder, "none")))
                  .code())
          .isEqualTo("cannot-restore");
    }
    assertThat(
            rig.call(SessionOperations.LIST, new ListSessions(null, null, null, null, null))
                .sessions())
        .hasSize(1);
  }

  @Test
  void whatIsSaidInTheAgentsOwnProgramComesBeforeTheNextPrompt() throws Exception {
    rig.installMemoryAgentAs("copilot");
    sayOutside("outside", "go on");
    var talk =
        rig.follow(
            rig.call(
                    HandoverOperations.IMPORT,
                    new ImportSession("copilot", rig.folder.toString(), "outside"))
                .sessionId());
    assertThat(talk.call("session.handback", "").path("command").stringValue())
        .isEqualTo("cd '%s' && copilot --resume=outside".formatted(rig.folder));
    assertThat(talk.get().state()).isEqualTo(SessionState.ASLEEP);
    assertThat(talk.refusal("session.handoff", "'agent':'v1'")).isEqualTo("session-busy");
    sayOutside("outside", "go on");
    rig.restart();
    talk.turn("say: here again");
    talk.call("session.handback", "");
    sayOutside("outside", "and there");
    assertThat(talk.call("session.takeback", "").has("handedBack")).isFalse();

    assertThat(talk.call("session.turns", "").findValuesAsString("excerpt"))
        .containsExactly("and there", "say: here again", "go on", "go on");
  }

  @Test
  void anAgentWithNoProgramOfItsOwnIsNotSaidToNeedAPromptFirst() {
    var talk = rig.talk("load");
    talk.reach(SessionState.IDLE);
    assertThat(Rig.refusal(() -> talk.call("session.handback", "")))
        .hasMessageContaining("knows no program of load's own");
  }

  @Test
  void promptsThatAreSentNowWhileTheAgentStartsKeepTheirOrderAndItsBriefing() throws Exception {
    var talk = rig.talk("plain");
    talk.turn("say: apple");
    talk.sleep();
    for (String text : List.of("slow: 600", "say: one", "say: two")) {
      var _ =
          rig.client()
              .call(TurnOperations.PROMPT, new SendPrompt(talk.id(), text, null, null, true));
    }
    talk.turn("say: three");
    assertThat(rig.known())
        .containsSubsequence("apple", "slow: 600", "say: one", "say: two", "say: three");
  }

  @ParameterizedTest
  @CsvSource({"steer, end_turn", "plain, cancelled", "steer-steers-late, cancelled"})
  void aPromptThatIsSentNowArrivesOnceAndAheadOfTheQueue(String agent, String firstEnding)
      throws Exception {
    var talk = rig.talk(agent);
    String first = talk.send("slow: 600");
    Rig.eventually().until(() -> talk.heard().text().contains("done"));
    String queued = talk.send("say: later");
    String now = "'text':'say: sooner','steer':true,'submissionId':'now'";
    talk.call("session.prompt", now);
    rig.restart();
    talk.call("session.prompt", now);

    assertThat(talk.call("session.wait", "'submissionId':'now'").path("reply").stringValue())
        .endsWith("sooner");
    talk.heard().endOf(queued);
    assertThat(talk.heard().endOf(first).stopReason()).isEqualTo(firstEnding);
    assertThat(rig.known()).containsOnlyOnce("say: sooner").containsSubsequence("sooner", "later");
    assertThat(talk.heard().all(EventData.SessionNotice.class).toString().contains("interrupted"))
        .isEqualTo(firstEnding.equals("cancelled"));
  }
}
