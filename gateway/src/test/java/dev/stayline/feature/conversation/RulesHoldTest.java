package dev.stayline.feature.conversation;

import static dev.stayline.boot.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RulesHoldTest {
  private static final Rule NO_PUSH = new Rule(Rule.Action.DENY, null, null, "git push");
  private static final String PUSH =
      "hooked {'tool_name':'Bash','tool_input':{'command':'git push'}}".replace('\'', '"');

  @RegisterExtension final Rig rig = new Rig();

  /** The stand-in is known as Claude by the name of its program. */
  @BeforeEach
  void addAgentWithHook() throws IOException {
    Path program =
        Files.createSymbolicLink(
            rig.folder.resolve("claude-agent-acp"), Rig.KIT.resolve("quirks-agent.mjs"));
    rig.extraConfig =
        "agents.hooked = { command = ['node', '%s'], env = { AGENT_LOG = '%s' } }"
            .formatted(program, rig.folder.resolve("agent.log"));
  }

  private void setRules(Rig.Talk talk, Rule... rules) {
    rig.call(
        PolicyOperations.SET_FOR_SESSION, new SetSessionRules(talk.id(), List.of(rules), null));
  }

  private static RequestOpened openRequest(Rig.Talk talk) {
    return talk.reach(SessionState.REQUIRES_ACTION).pendingRequests().getFirst();
  }

  @Test
  void theHookLeavesNoEventUnlessARuleTouchesTheCallAndFollowsTheGatewaysRules() {
    var talk = rig.talk("hooked");
    assertThat(talk.ask(PUSH)).isEqualTo("went ahead");
    rig.call(PolicyOperations.SET, new SetRules(List.of(NO_PUSH), null));
    assertThat(talk.ask(PUSH.replace("push", "pull"))).isEqualTo("went ahead");
    assertThat(talk.heard().all(RequestOpened.class)).isEmpty();

    assertThat(talk.ask(PUSH)).contains("\"permissionDecision\":\"deny\"", "deny `git push`");
    assertThat(talk.heard().first(RequestResolved.class).rule().rule()).isEqualTo(NO_PUSH);
    assertThat(talk.get().rulesGap()).isNull();
    assertThat(talk.heard().all(AgentExited.class)).isEmpty();
  }

  @Test
  void aHooksQuestionOutlastsARestartAndIsAskedOnce() {
    var talk = rig.talk("hooked");
    setRules(talk, new Rule(Rule.Action.ASK, null, null, "git push"));
    String turn = talk.send(PUSH);
    String request = openRequest(talk).requestId();
    rig.restart();

    rig.call(
        TurnOperations.RESPOND, new Respond(talk.id(), request, null, null, "Open a pull request"));
    assertThat(talk.heard().replyTo(turn)).contains("deny", "Open a pull request");
    assertThat(talk.heard().all(RequestOpened.class)).hasSize(1);
  }

  @Test
  void aCallThatTheHookCannotReadIsAPersonsToJudgeAndACancelRefusesIt() {
    var talk = rig.talk("hooked");
    setRules(talk, NO_PUSH, new Rule(Rule.Action.ALLOW, null, null, null));
    String turn = talk.send("hooked {cut short");
    openRequest(talk);
    talk.cancel();
    assertThat(talk.heard().replyTo(turn)).contains("deny");
  }

  @Test
  void theSessionAndTheRulesSayWhereTheyDoNotHold() {
    var unknown = rig.talk("v1");
    assertThat(unknown.get().rulesGap()).isNull();
    var deaf = rig.talk("hooked");
    rig.call(PolicyOperations.SET, new SetRules(List.of(NO_PUSH), null));
    deaf.ask("a turn in which it never runs the hook");

    assertThat(unknown.heard().first(SessionNotice.class).message())
        .contains("do not hold for what v1 does");
    assertThat(rig.call(PolicyOperations.GET_FOR_SESSION, unknown.ref()).gaps())
        .containsExactly(unknown.get().rulesGap());
    assertThat(deaf.get().rulesGap()).contains("does not run Stayline's hook");
    assertThat(String.join("\n", rig.call(PolicyOperations.GET, None.NONE).gaps()))
        .contains("v1", deaf.id());

    rig.call(PolicyOperations.SET, new SetRules(List.of(), null));
    eventually().until(() -> unknown.get().rulesGap() == null);
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void anAgentThatStopsAtADenialIsToldWhyAndGoesOnUpToABound(String agent) {
    var talk = rig.talk(agent);
    setRules(talk, new Rule(Rule.Action.DENY, "edit", null, null));
    String turn = talk.send("quits");
    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("end_turn");
    assertThat(talk.heard().replyTo(turn))
        .contains("rule \"deny edit\" does not allow this: Edit a");

    assertThat(talk.heard().endOf(talk.send("quits again")).error().message()).contains("4 times");
    assertThat(talk.heard().all(RequestResolved.class)).hasSize(1 + 4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void aPersonsMessageReachesTheAgentInTheSameTurnAndGoesWithARefusalOnly(String agent) {
    var talk = rig.talk(agent);
    String turn = talk.send("ask");
    String request = openRequest(talk).requestId();
    assertThat(
            talk.refusal(
                "session.respond",
                "'requestId':'%s','optionId':'go','message':'m'".formatted(request)))
        .isEqualTo("invalid-params");
    talk.call("session.respond", "'requestId':'%s','message':'Edit b instead'".formatted(request));

    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("end_turn");
    assertThat(talk.heard().replyTo(turn)).contains("\"stop\"", "The user says: Edit b instead");
  }

  /** The rules deny a push, .env and deletions, and allow all else. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          stop | 'kind':'execute','title':'Bash','content':[{'type':'content','content':{'type':'text','text':'{~command~:~a && git push~}'}}]
          stop | 'kind':'other','rawInput':{'command':'git push'}
          stop | 'kind':'edit','rawInput':{'source':'a','destination':'.env'}
          stop | 'kind':'edit','rawInput':{'patchText':'*** Begin Patch\\n*** Update File: a\\n*** Move to: b/.env\\n*** End Patch'}
          stop | 'kind':'edit','content':[{'type':'diff','changes':[{'operation':'delete','path':'a'}]}]
          ask  | 'kind':'execute','title':'Bash'
          ask  | 'kind':'read','title':'Read a file'
          go   | 'kind':'edit','rawInput':{'command':'*** Begin Patch\\n*** Add File: a\\n+git push\\n*** End Patch'}
          go   | 'kind':'execute','rawInput':{'server':'docs','tool':'find','arguments':{}}
          go   | 'kind':'execute','title':'git status'
          """)
  void aCallIsJudgedOnAllThatIsKnownOfIt(String expected, String fields) {
    var talk = rig.talk("v1");
    setRules(
        talk,
        NO_PUSH,
        new Rule(Rule.Action.DENY, null, "**/.env", null),
        new Rule(Rule.Action.DENY, "delete", null, null),
        new Rule(Rule.Action.ALLOW, null, null, null));
    talk.send("use {" + fields.replace('\'', '"').replace("~", "\\\"") + "}");
    String answer =
        talk.heard().first(RequestOpened.class).needsAnswer()
            ? "ask"
            : talk.heard().first(RequestResolved.class).option().optionId();
    assertThat(answer).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "/usr/bin/gemini --acp, gemini",
    "npx -y @agentclientprotocol/codex-acp@2.13.0, codex",
    "env A=b node /lib/node_modules/@github/copilot/npm-loader.js --acp, copilot",
    "java -cp /opt/stayline.jar dev.stayline.agent.DemoAgent, builtin",
    "my-agent --model google/gemini,",
    "ssh box gemini --acp,",
    "docker run -i image copilot --acp,"
  })
  void anAgentIsKnownByItsProgramAndNotByAnArgument(String command, String name) {
    assertThat(KnownAgents.startedBy(List.of(command.split(" "))).map(KnownAgent::name))
        .isEqualTo(Optional.ofNullable(name));
  }

  @Test
  void extraAccessIsShownAndNoRuleAllowsIt() {
    var talk = rig.talk("v1");
    setRules(talk, new Rule(Rule.Action.ALLOW, null, null, "make"));
    talk.send(
        "use {\"kind\":\"execute\",\"rawInput\":{\"command\":\"make\",\"additionalPermissions\":{\"network\":true}}}");
    assertThat(openRequest(talk).about()).contains("make", "with more access", "network");
  }
}
