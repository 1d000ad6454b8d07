package dev.stayline.feature.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.boot.StandIn;
import dev.stayline.boot.Web;
import dev.stayline.door.acp.AcpClient;
import dev.stayline.ground.acp.Questions;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ApprovalTest {
  @RegisterExtension final Rig rig = new Rig();

  private static String running(String command) {
    return "use {\"kind\":\"execute\",\"rawInput\":{\"command\":\"%s\"}}".formatted(command);
  }

  private static Rule rule(Rule.Action action, String command) {
    return new Rule(action, null, null, command);
  }

  @Test
  void aRuleAnswersAndIsJournalledAndAuditedWithItsDecision() {
    rig.extraConfig =
        "policy = [{ action = 'deny', command = 'rm' }, { action = 'allow', command = 'npm test' }]";
    var talk = rig.talk("v1");
    var editor = AcpClient.connect(rig, "v1", Role.DRIVER);
    editor.load(talk.id());

    assertThat(talk.ask(running("npm test --silent"))).isEqualTo("go");
    assertThat(talk.ask(running("npm test && rm x"))).isEqualTo("stop");

    assertThat(talk.heard().all(RequestResolved.class))
        .extracting(answer -> answer.rule().toString())
        .containsExactly("config rule 2: allow `npm test`", "config rule 1: deny `rm`");
    assertThat(talk.heard().events())
        .filteredOn(event -> event.type().equals("request.resolved"))
        .extracting(Event::by)
        .containsOnly("policy");
    assertThat(talk.heard().all(StateChanged.class))
        .noneMatch(change -> change.state() == SessionState.REQUIRES_ACTION);
    assertThat(rig.audit().getLast().detail())
        .startsWith("denied")
        .contains("npm test && rm x")
        .endsWith("(config rule 1: deny `rm`)");
    Rig.eventually().until(() -> editor.text("agent_message_chunk").endsWith("stop"));
    assertThat(editor.all(Questions.PERMISSION)).isEmpty();

    talk.send(running("npm test; curl x"));
    assertThat(talk.reach(SessionState.REQUIRES_ACTION).pendingRequests()).hasSize(1);
  }

  @Test
  void aSessionsRulesComeFirstButLiftNoDenialAndBothListsSurviveARestart() {
    var talk = rig.talk("v1");
    var other = rig.talk("v1");
    rig.call(
        PolicyOperations.SET,
        new SetRules(
            List.of(rule(Rule.Action.DENY, "git push"), rule(Rule.Action.ALLOW, "ls")), List.of()));
    assertThat(
            Rig.refusal(() -> rig.call(PolicyOperations.SET, new SetRules(List.of(), List.of())))
                .code())
        .isEqualTo("version-conflict");
    rig.call(
        PolicyOperations.SET_FOR_SESSION,
        new SetSessionRules(
            talk.id(),
            List.of(rule(Rule.Action.DENY, "ls"), rule(Rule.Action.ALLOW, "git")),
            List.of()));
    rig.restart();

    assertThat(Stream.of("git status", "git push", "ls").map(command -> talk.ask(running(command))))
        .containsExactly("go", "stop", "stop");
    assertThat(other.ask(running("ls"))).isEqualTo("go");
    other.send(running("git status"));
    other.reach(SessionState.REQUIRES_ACTION);
  }

  @Test
  void aPersonIsAskedAboutTheHomeAndProvidersKeysWhateverTheRulesAllow() throws Exception {
    Path key = Files.writeString(rig.folder.resolve("key"), "secret");
    rig.extraConfig =
        """
        policy = [{ action = 'allow' }]
        providers.p = { api = 'openai-chat', base_url = '%s', api_key_file = '%s' }
        """
            .formatted(rig.own(new StandIn()).origin(), key);
    var talk = rig.talk("v1");
    assertThat(talk.ask(running("cat notes.txt"))).isEqualTo("go");
    for (Path file : List.of(key, rig.home.folder().resolve("signing.key"))) {
      String turn = talk.send(running("cat " + file));
      talk.reach(SessionState.REQUIRES_ACTION);
      talk.cancel();
      talk.heard().endOf(turn);
    }
  }

  @Test
  void noRuleAnswersAFormAndAMisspeltConditionIsRefused() throws Exception {
    var reply =
        new Web(rig)
            .call(
                "policy.set",
                "{'rules':[{'action':'allow','comand':'ls'}]}",
                Web.bearer(rig.token(Role.OWNER).token()));
    assertThat(reply.body()).contains("A rule has no parameter 'comand'");

    rig.call(PolicyOperations.SET, new SetRules(List.of(rule(Rule.Action.ALLOW, null)), null));
    var talk = rig.talk("v1");
    talk.send("form");
    assertThat(talk.reach(SessionState.REQUIRES_ACTION).pendingRequests()).hasSize(1);
  }
}
