package dev.stayline.feature.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.boot.SetClock;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.operation.Pause.PauseReason;
import dev.stayline.protocol.operation.TaskCheck;
import dev.stayline.protocol.operation.TaskCheck.CheckState;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** Pauses, bounds, checks and the cap on agents. */
class UnattendedTest {
  @RegisterExtension final Rig rig = new Rig();
  private final SetClock clock = new SetClock("2027-01-04T01:00:00Z");

  @BeforeEach
  void setTheClock() {
    rig.clock = clock;
  }

  private static Pause pauseOf(Rig.Talk talk) {
    return Rig.eventually().until(() -> talk.get().pause(), Objects::nonNull);
  }

  private static List<String> authors(Rig.Talk talk) {
    long last = talk.get().lastSeq();
    Rig.eventually().until(() -> talk.heard().events().getLast().seq() >= last);
    return talk.heard().events().stream()
        .filter(event -> event.type().equals("turn.started"))
        .map(Event::by)
        .toList();
  }

  @Test
  void aUsageLimitHoldsTheQueueThroughARestartAndNoPromptIsSentTwice() throws Exception {
    var talk = rig.talk("load");
    talk.turn("say: first");
    talk.send("slow: 1");
    talk.send("error: 1 You've hit your usage limit. Try again in 3 hours.");
    talk.send("say: queued");
    assertThat(pauseOf(talk).until()).startsWith("2027-01-04T04:00");
    talk.sleep();
    rig.restart();
    assertThat(talk.get().queue()).hasSize(1);
    assertThat(rig.call("inbox.list", "").path("items")).isEmpty();
    assertThat(rig.call("usage.report", "").at("/quotas/0/resetsAt").stringValue())
        .startsWith("2027-01-04T04:00");

    clock.pass(Duration.ofHours(3));
    assertThat(talk.settle().reply()).isEqualTo("queued");
    assertThat(authors(talk)).containsExactly("local", "local", "local", "stayline", "local");
    assertThat(rig.known())
        .containsOnlyOnce("error: 1")
        .containsOnlyOnce("cut short by a usage limit");
  }

  @Test
  void aProfileHandsOverAtALimitAndSkipsWhatCannotStart() throws Exception {
    rig.extraConfig = "profiles.night = { agent = 'load', fallback = ['absent', 'plain'] }";
    var talk = rig.talk("night");
    talk.send("error: 9 You have exhausted your daily quota");
    assertThat(talk.settle().stopReason()).isEqualTo("end_turn");
    assertThat(talk.get().agent()).isEqualTo("plain");
    assertThat(rig.known())
        .contains("stayline-briefing", "exhausted your daily quota", "Continue the task");
  }

  @Test
  void aPassingErrorIsRetriedWithABoundAndAPersonCanEndOrSkipAPause() {
    rig.limits("retries = 2", "retry_after = '1m'");
    var talk = rig.talk("load");
    talk.send("error: 4 API Error: 529 Overloaded");
    assertThat(pauseOf(talk).message()).contains("1 min (try 1 of 2)");
    clock.pass(Duration.ofMinutes(1));
    Rig.eventually().until(() -> pauseOf(talk).message().contains("4 min (try 2 of 2)"));
    clock.pass(Duration.ofMinutes(4));
    assertThat(talk.settle().error()).contains("Overloaded");
    assertThat(rig.call("inbox.list", "").at("/items/0/kind").stringValue()).isEqualTo("failure");

    talk.call("session.resume", "");
    Rig.eventually().until(() -> authors(talk).size() == 4 && talk.get().pause() != null);
    assertThat(talk.cancel()).isTrue();
    assertThat(talk.get().pause()).isNull();
    talk.call("session.resume", "");
    assertThat(talk.settle().stopReason()).isEqualTo("end_turn");
    assertThat(talk.refusal("session.resume", "")).isEqualTo("not-found");
  }

  @Test
  void aRevokedAuthorsTaskDoesNotGoOn() {
    var talk = rig.talk("load");
    var token = rig.token(Role.DRIVER);
    rig.own(StaylineClient.connect(rig.remote(token)))
        .call(
            TurnOperations.PROMPT,
            new SendPrompt(talk.id(), "error: 1 usage limit, try again in 1 hour", null, null))
        .join();
    pauseOf(talk);
    rig.call("device.revoke", "'deviceId':'%s'".formatted(token.deviceId()));
    clock.pass(Duration.ofHours(2));
    assertThat(talk.settle().stopReason()).isEqualTo("error");
    assertThat(authors(talk)).hasSize(1);
  }

  @Test
  void eachBoundStopsTheWorkAndSaysSo() {
    var talk = rig.talk("load-fork-tokens-cost");
    talk.call("session.prompt", "'text':'slow: 600','bounds':{'seconds':3600}");
    Rig.eventually().until(() -> talk.heard().text().contains("done"));
    clock.pass(Duration.ofHours(1));
    assertThat(talk.settle().error())
        .isEqualTo("The work has stopped at its bound of 1 h of work.");

    talk.call("session.terms", "'bounds':{'cost':0.5}");
    // The first turn waits, so that both others are queued before the bound is reached.
    talk.send("ask: make");
    String request = talk.heard().first(EventData.RequestOpened.class).requestId();
    talk.send("slow: 600");
    talk.send("say: held back");
    talk.call("session.respond", "'requestId':'%s','optionId':'yes'".formatted(request));
    Rig.eventually().until(() -> talk.get().pause() != null);
    assertThat(talk.settle().pause().message()).contains("0.5 in cost");
    assertThat(talk.refusal("session.prompt", "'text':'more'")).isEqualTo("bound-reached");
    assertThat(rig.call("inbox.list", "").at("/items/0/kind").stringValue()).isEqualTo("bound");

    talk.call("session.terms", "'bounds':{'turns':1}");
    assertThat(talk.settle().reply()).isEqualTo("held back");
    assertThat(talk.refusal("session.prompt", "'text':'more'")).isEqualTo("bound-reached");
    talk.call("session.resume", "");
    talk.turn("say: more");
    assertThat(talk.refusal("session.terms", "'bounds':{'turn':1}")).isEqualTo("invalid-params");
  }

  @Test
  void aBoundOnCostSaysWhenItCannotHold() {
    var talk = rig.talk("load");
    talk.call("session.prompt", "'text':'say: x','bounds':{'cost':1}");
    assertThat(talk.heard().first(EventData.SessionNotice.class).message())
        .contains("does not hold");
  }

  @Test
  void aRequestThatNobodyAnswersIsDeniedAndTheAgentGoesOn() {
    var talk = rig.talk("load");
    talk.call("session.prompt", "'text':'ask: make','bounds':{'requestSeconds':600}");
    talk.reach(SessionState.REQUIRES_ACTION);
    rig.restart();
    clock.pass(Duration.ofMinutes(10));
    assertThat(talk.heard().first(EventData.RequestResolved.class).message())
        .isEqualTo("Nobody answered within 10 min.");
    assertThat(talk.settle().reply()).isEqualTo("the answer was no");
  }

  @Test
  void aFailedCheckGoesBackABoundedNumberOfTimesAndRunsConfined() throws Exception {
    var talk = rig.talkIn("load", "work", "repo; touch a; save");
    talk.call(
        "session.prompt",
        "'text':'say: x','check':'echo x >> runs; cat %s/signing.key','bounds':{'fixes':2}"
            .formatted(rig.home.folder()));
    assertThat(talk.settle().check())
        .extracting(TaskCheck::state, TaskCheck::fixes)
        .containsExactly(CheckState.FAILED, 2);
    assertThat(talk.cwd().resolve("runs")).hasContent("x\nx\nx");
    assertThat(rig.known()).contains("The check for this task has failed", "signing.key");
    JsonNode item = rig.call("inbox.list", "").at("/items/0");
    assertThat(item.path("kind").stringValue()).isEqualTo("check-failed");
    assertThat(item.path("output").stringValue()).contains("signing.key", "exit status 1");
    assertThat(talk.call("session.diff", "").path("files")).as("what the check wrote").isEmpty();

    talk.turn("say: the check was that task's alone");
    assertThat(talk.settle().check()).isNull();
  }

  @Test
  void aCheckRunsAgainAfterARestartHoldsTheQueueAndCanBeCancelled() throws Exception {
    var talk = rig.talkIn("load", "work", ":");
    talk.call(
        "session.terms", "'check':'echo waiting; until [ -e open ]; do sleep 0.02; done; rm open'");
    talk.turn("say: one");
    talk.heard().first(EventData.ScriptOutput.class);
    talk.send("say: two");
    rig.restart();
    Rig.eventually().until(() -> talk.heard().all(EventData.ScriptStarted.class).size() == 2);
    assertThat(talk.get().queue()).hasSize(1);

    Files.createFile(talk.cwd().resolve("open"));
    Rig.eventually().until(() -> talk.heard().all(EventData.ScriptStarted.class).size() == 3);
    assertThat(talk.cancel()).isTrue();
    assertThat(talk.settle().check().state()).isEqualTo(CheckState.STOPPED);
    Rig.eventually().until(() -> Trees.children(rig.spools()).size() == 1);
    assertThat(talk.heard().all(EventData.ScriptEnded.class))
        .extracting(EventData.ScriptEnded::exitCode)
        .containsExactly(null, 0, null);
  }

  @Test
  void aShareLinkCannotNameACheck() {
    var talk = rig.talk("load");
    var guest = rig.own(StaylineClient.connect(rig.remote(rig.share(talk.id(), Role.DRIVER))));
    var prompt = new SendPrompt(talk.id(), "x", null, null, null, "git push", null);
    assertThat(Rig.refusal(() -> guest.call(TurnOperations.PROMPT, prompt).join()).code())
        .isEqualTo("not-available");
  }

  @Test
  void atTheCapIdleAgentsSleepAndPromptsWaitTheirTurnThroughARestart() {
    rig.limits("running_agents = 1");
    var first = rig.talk("load");
    first.send("ask: make");
    first.reach(SessionState.REQUIRES_ACTION);
    var second = rig.talk("load");
    var third = rig.talkInBackground("load");
    var given = rig.talkInBackground("load");
    String waiting = second.send("say: second");
    String last = third.send("say: third");
    given.send("say: never");
    assertThat(pauseOf(given).reason()).isEqualTo(PauseReason.CAPACITY);
    assertThat(given.cancel()).isTrue();
    rig.restart();

    first.call(
        "session.respond",
        "'requestId':'%s','optionId':'yes'"
            .formatted(first.get().pendingRequests().getFirst().requestId()));
    assertThat(second.heard().replyTo(waiting)).isEqualTo("second");
    assertThat(third.heard().replyTo(last)).isEqualTo("third");
    assertThat(first.get().state()).isEqualTo(SessionState.ASLEEP);
    assertThat(given.get().state()).isEqualTo(SessionState.ASLEEP);
    assertThat(given.heard().text()).isEmpty();
  }

  @Test
  void anApprovalBecomesARuleForItsRepositoryAndItsWorktrees() throws Exception {
    var talk = rig.talkIn("load", "work", "repo; mkdir web; touch web/a; save");
    String asked = talk.send("ask: cd web && npm test -- -u | tail -3");
    String request =
        "'requestId':'%s'"
            .formatted(
                talk.reach(SessionState.REQUIRES_ACTION).pendingRequests().getFirst().requestId());
    JsonNode rules = talk.call("policy.offer", request).path("rules");
    assertThat(rules.findValuesAsString("command")).containsExactly("npm test", "tail");
    talk.call("policy.remember", request + ",'reach':'repository','rules':" + rules);
    assertThat(talk.heard().replyTo(asked)).isEqualTo("the answer was yes");

    var sibling =
        rig.follow(
            rig.call(
                    "session.create",
                    "'agent':'load','worktree':true,'cwd':'%s'".formatted(talk.cwd()))
                .path("sessionId")
                .stringValue());
    assertThat(sibling.ask("ask: npm test | tail")).isEqualTo("the answer was yes");
    assertThat(
            rig.call("policy.test", "'command':'npm test','cwd':'%s'".formatted(rig.folder))
                .has("action"))
        .isFalse();
    assertThat(
            sibling.call("policy.test", "'command':'npm test | head'").path("reason").stringValue())
        .isEqualTo("No rule allows `head`");
  }

  @Test
  void aTurnThatPassesItsBoundAsItEndsIsStillChecked() {
    var talk = rig.talk("load-fork-tokens-cost");
    talk.call("session.prompt", "'text':'say: x','check':'false','bounds':{'cost':0.1}");
    var rested = talk.settle();
    assertThat(rested.pause().message()).contains("0.1 in cost");
  }

  @Test
  void aCheckThatStillFailsHoldsTheQueueAndARewindForgetsIt() throws Exception {
    var talk = rig.talkIn("load", "work", ":");
    String first =
        talk.call(
                "session.prompt",
                "'text':'say: x','check':'until [ -e open ]; do sleep 0.02; done; false','bounds':{'fixes':0}")
            .path("submissionId")
            .stringValue();
    String next = talk.send("say: next");
    Files.createFile(talk.cwd().resolve("open"));
    assertThat(pauseOf(talk).message()).contains("check still fails");
    assertThat(rig.call("inbox.list", "").path("items")).hasSize(1);
    talk.call("session.cancel", "'submissionId':'%s'".formatted(next));
    talk.call("session.rewind", "'files':false,'submissionId':'%s'".formatted(first));
    assertThat(talk.get().check()).isNull();
  }

  @Test
  void aRetryKeepsTheCheck() {
    var talk = rig.talk("load");
    talk.call("session.prompt", "'text':'error: 1 broken','check':'true'");
    assertThat(talk.settle().error()).contains("broken");
    talk.call("session.prompt", "'text':'say: x','submissionId':'retry-3'");
    assertThat(talk.settle().check().state()).isEqualTo(CheckState.PASSED);
  }

  @Test
  void aRepositorysDenialHoldsInARepositoryInsideIt() throws Exception {
    var outer = rig.talkIn("load", "work", "repo; mkdir inner; cd inner; repo").cwd();
    rig.call(
        "policy.set",
        "'rules':[{'action':'deny','command':'make','repository':'%1$s'},{'action':'allow','command':'ls','repository':'%1$s'}]"
            .formatted(outer));
    String test = "'command':'%%s','cwd':'%s/inner'".formatted(outer);
    assertThat(rig.call("policy.test", test.formatted("make")).path("action").stringValue())
        .isEqualTo("deny");
    assertThat(rig.call("policy.test", test.formatted("ls")).has("action")).isFalse();
  }
}
