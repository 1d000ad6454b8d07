package dev.stayline.feature.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.ground.process.Pids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.AgentInfo;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AgentProcessTest {
  @RegisterExtension final Rig rig = new Rig();

  private StaylineException refusalToCreate(String agent) {
    var refusal = Rig.refusal(() -> rig.talk(agent));
    assertThat(
            rig.call(SessionOperations.LIST, new ListSessions(null, null, null, null, null))
                .sessions())
        .isEmpty();
    return refusal;
  }

  @Test
  void anAgentThatCannotStartIsExplainedAndLeavesNoSession() {
    assertThat(refusalToCreate("nobody")).hasMessageContaining("The agents are: probe");
    assertThat(refusalToCreate("absent")).hasMessageContaining("install no-such-program");
    assertThat(refusalToCreate("broken"))
        .hasMessageContainingAll("status 9 while starting", "no licence");
    assertThat(
            Rig.refusal(
                () -> rig.call(SessionOperations.CREATE, new CreateSession("probe", "relative"))))
        .hasMessageContaining("absolute path of a folder");
  }

  @Test
  void aLoggedOutAgentIsReportedWithItsOwnWayToLogIn() {
    var refusal = refusalToCreate("logged-out");
    assertThat(refusal.code()).isEqualTo("auth-required");
    assertThat(refusal)
        .hasMessageContainingAll("Authentication required", "--logged-out --login` (Sign in)");
  }

  @Test
  void anAgentThatNeverAnswersTimesOutWithAdviceOnLoggingIn() {
    rig.limits("start_within = '3s'");
    var refusal = refusalToCreate("mute");
    assertThat(refusal.code()).isEqualTo("agent-timeout");
    assertThat(refusal).hasMessageContainingAll("--login", "Visit the login page");
  }

  @Test
  void aLoginThatExpiresEndsTheTurnWithAdviceAndTheNextPromptGetsANewProcess() {
    var talk = rig.talk("v1");
    long pid = Pids.in(talk.ask("pid"));
    assertThat(talk.heard().endOf(talk.send("expired")).error().message())
        .contains("Your login has expired", "--login");
    assertThat(Pids.in(talk.ask("pid"))).isNotEqualTo(pid);
  }

  @Test
  void aSlowStartBlocksNothingAndCanBeCancelled() {
    var slow =
        rig.client()
            .call(
                SessionOperations.CREATE,
                new CreateSession("silent", rig.folder.toString(), null, null, "slow", null));
    assertThat(rig.talk("probe").ask("meanwhile")).isEqualTo("meanwhile");
    assertThat(slow).isNotDone();

    rig.call(TurnOperations.CANCEL, new CancelTurn("slow", null));

    assertThat(Rig.refusal(slow::join).code()).isEqualTo("cancelled");
    assertThat(rig.call(GatewayOperations.STATUS, None.NONE).runningAgents()).isEqualTo(1);
  }

  @Test
  void aPromptForAnAgentThatFailsToStartIsKeptAndEndsWithTheReason() {
    var talk = rig.talkInBackground("broken");
    var end = talk.heard().endOf(talk.send("precious words"));
    assertThat(end.error().message()).contains("no licence");
    assertThat(talk.heard().first(TurnStarted.class).content())
        .containsExactly(Content.text("precious words"));
  }

  @Test
  void anIgnoredCancelEndsTheWholeProcessTreeAfterItsDeadline() {
    rig.limits("cancel_within = '200ms'");
    var talk = rig.talk("v1");
    String turn = talk.send("stubborn");
    var pids =
        Arrays.stream(
                Rig.eventually().until(talk.heard()::text, text -> !text.isEmpty()).split(" ", -1))
            .map(Pids::in)
            .toList();
    assertThat(pids).hasSize(3).allMatch(Pids::isRunning);

    talk.cancel();

    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("cancelled");
    assertThat(pids).noneMatch(Pids::isRunning);
    assertThat(talk.heard().first(AgentExited.class).reason()).isEqualTo("cancel-ignored");
    assertThat(talk.ask("history")).isEqualTo("stubborn,history");
  }

  @Test
  void aDeathIsRecordedWithStandardErrorAndTheNextPromptStartsAfreshAndSaysSo() {
    var talk = rig.talk("probe");
    long child = Pids.in(talk.ask("child"));
    var end = talk.heard().endOf(talk.send("crash"));

    assertThat(end.stopReason()).isEqualTo("interrupted");
    assertThat(talk.heard().first(AgentExited.class))
        .isEqualTo(new AgentExited("died", 7, "fatal: out of cheese", end.error()));
    assertThat(talk.get().state()).isEqualTo(SessionState.INTERRUPTED);
    assertThat(Pids.isRunning(child)).isFalse();
    assertThat(talk.ask("status")).endsWith("prompts 1");
    assertThat(talk.heard().first(ContextLost.class).message())
        .contains("will be briefed", "cannot load or resume");
  }

  @Test
  void noticesOnStandardOutputAreKeptAsDiagnosticsAndSplitCharactersSurvive() {
    var talk = rig.talk("probe");
    assertThat(talk.ask("noise")).isEqualTo("after the noise");
    assertThat(talk.heard().all(AgentDiagnostic.class))
        .extracting(AgentDiagnostic::text)
        .containsExactly("Loaded cached credentials.", "\u001b[32mready\u001b[0m", "[1, 2]");
    assertThat(talk.ask("drip")).isEqualTo("naïve 你好 🚢");
  }

  @Test
  void aThirtyMegabyteLineIsCarriedAndOnePastTheLimitIsSkippedAlone() {
    rig.limits("agent_line = '32MiB'");
    var talk = rig.talk("probe");
    assertThat(talk.ask("big 30000000").length()).isEqualTo(30_000_000);
    assertThat(talk.ask("big 34000000")).isEmpty();
    assertThat(talk.heard().first(AgentDiagnostic.class).text()).contains("was skipped");

    rig.restart();
    assertThat(rig.follow(talk.id()).ask("status")).endsWith("prompts 3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2", "late-replay"})
  void anIdleSessionSleepsAndWakesWithItsContextAndWithoutTheReplay(String agent) {
    rig.limits("sleep_after = '200ms'");
    var talk = rig.talk(agent);
    talk.send("one");
    long pid = Pids.in(talk.ask("pid"));
    talk.reach(SessionState.ASLEEP);
    assertThat(Pids.isRunning(pid)).isFalse();

    assertThat(talk.ask("history")).isEqualTo("one,pid,history");
    assertThat(talk.heard().text()).doesNotContain("replayed");
    assertThat(talk.heard().all(ContextLost.class)).isEmpty();
  }

  @Test
  void anAgentThatCouldNotRestoreItsContextIsNotPutToSleep() {
    rig.limits("sleep_after = '50ms'");
    var probe = rig.talk("probe");
    probe.ask("hello");
    rig.talk("v1").reach(SessionState.ASLEEP);
    assertThat(probe.get().state()).isEqualTo(SessionState.IDLE);
    assertThat(
            Rig.refusal(() -> rig.call(SessionOperations.SLEEP, new SleepSession(probe.id(), null)))
                .code())
        .isEqualTo("cannot-restore");
  }

  @Test
  void aFailedRestoreIsSaidPlainlyAndTheLaterSessionNeedsNoSecondHandshake() throws IOException {
    var talk = rig.talk("forgets");
    talk.ask("one");
    talk.sleep();
    assertThat(talk.ask("history")).isEqualTo("history");
    assertThat(talk.heard().first(ContextLost.class).message()).contains("no such session");
    assertThat(rig.received("session/new")).hasSize(2);
    assertThat(rig.received("initialize")).as("one for each of the two processes").hasSize(2);
  }

  @Test
  void aWellKnownAgentIsReadyOnceItIsOnThePathAndHasAVersionOnceStarted() throws IOException {
    Path goose = Files.createDirectory(rig.folder.resolve("bin")).resolve("goose");
    rig.extraConfig = "sandbox.read = ['%s']".formatted(Rig.KIT);
    rig.gateway();
    Files.writeString(
        goose,
        "#!/bin/sh\n[ \"$1\" = acp ] && exec node '%s'\n"
            .formatted(Rig.KIT.resolve("probe-agent.mjs")));
    assertThat(goose.toFile().setExecutable(true)).isTrue();
    assertThat(rig.call(GatewayOperations.AGENTS, None.NONE).agents())
        .contains(new AgentInfo("goose", "Goose", true, goose.toString(), null, null, null, null));

    rig.talk("goose");

    assertThat(rig.call(GatewayOperations.AGENTS, None.NONE).agents())
        .contains(new AgentInfo("goose", "Goose", true, goose.toString(), "1", null, null, null))
        .filteredOn(agent -> agent.name().equals("absent"))
        .singleElement()
        .matches(agent -> !agent.ready() && agent.hint().contains("install"));
  }
}
