package dev.stayline.feature.conversation;

import static dev.stayline.boot.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.RequestRefused;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RepairTest {
  @RegisterExtension final Rig rig = new Rig();

  private Path habit(String name) {
    return rig.folder.resolve("agent.log." + name);
  }

  private Rig.Talk asleepWith(String agent, String habit) throws IOException {
    var talk = rig.talk(agent);
    talk.ask("first");
    talk.sleep();
    Files.createFile(habit(habit));
    return talk;
  }

  private static String endOf(Rig.Talk talk, String prompt) {
    return talk.heard().endOf(talk.send(prompt)).stopReason();
  }

  @Test
  void aRestoreThatIsRefusedOnceIsTriedAgain() throws IOException {
    var talk = asleepWith("v1", "locked-once");
    assertThat(talk.ask("history")).isEqualTo("first,history");
    assertThat(talk.heard().all(ContextLost.class)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"hangs,did not answer", "crashes,status 3"})
  void aRestoreThatHangsOrCrashesEndsInAFreshStartAndThePromptStillRuns(String habit, String reason)
      throws IOException {
    rig.limits("start_within = '4s'");
    var talk = asleepWith("v1", habit);
    assertThat(talk.ask("history")).isEqualTo("history");
    assertThat(talk.heard().first(ContextLost.class).message()).contains(reason);
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void aContextThatFailsEveryPromptIsGivenUpAtTheSecondFailure(String agent) throws IOException {
    var talk = asleepWith(agent, "hollow");
    assertThat(List.of(endOf(talk, "a"), endOf(talk, "b"))).containsOnly("error");
    assertThat(talk.heard().first(ContextLost.class).message())
        .contains("Internal error: it is odd");
    assertThat(talk.ask("history")).isEqualTo("history");
  }

  @Test
  void aContextIsTakenBackIfANewOneFailsInTheSameWay() throws IOException {
    var talk = asleepWith("v1", "broken");
    assertThat(Stream.of("a", "b", "c", "d", "e").map(prompt -> endOf(talk, prompt)))
        .containsOnly("error");
    Files.delete(habit("broken"));
    assertThat(talk.ask("history")).isEqualTo("first,history");
    assertThat(talk.heard().all(ContextLost.class)).hasSize(1);
  }

  @Test
  void aContextIsKeptIfTheAgentCannotStartAfreshEither() throws IOException {
    var talk = asleepWith("v1", "crashes");
    Files.createFile(habit("cannot-open"));
    assertThat(endOf(talk, "a")).isEqualTo("error");
    Files.delete(habit("crashes"));
    assertThat(talk.ask("history")).isEqualTo("first,history");
  }

  @Test
  void aProvidersErrorsRestartNothingAndShowInTheList() {
    var talk = rig.talk("v2");
    talk.ask("first");
    talk.sleep();
    assertThat(Stream.of("fail", "fail", "fail").map(prompt -> endOf(talk, prompt)))
        .containsOnly("error");
    assertThat(talk.heard().all(AgentExited.class)).hasSize(1);

    rig.restart();
    var listed =
        rig.call(SessionOperations.LIST, new ListSessions(null, null, null, null, null))
            .sessions()
            .getFirst();
    assertThat(listed.lastTurn().error().message()).isEqualTo("the model said no");
    assertThat(talk.ask("history")).startsWith("first");
    assertThat(talk.get().lastTurn().failed()).isFalse();
  }

  @Test
  void anAdapterThatHasLostItsInnerProcessIsReplaced() {
    var talk = rig.talk("v2");
    talk.ask("orphaned");
    assertThat(endOf(talk, "lost")).isEqualTo("error");
    assertThat(talk.ask("history")).isEqualTo("orphaned,history");
  }

  @Test
  void aSessionSleepsOnlyOnceItsCommandsHaveEnded() throws IOException {
    rig.limits("sleep_after = '1ms'");
    var talk = rig.talk("v1");
    talk.ask(
        "sh setsid sh -c 'until [ -e gate ]; do sleep 0.05; done; touch finished' >/dev/null 2>&1 </dev/null &");
    eventually().until(() -> Boolean.TRUE.equals(talk.get().background()));
    assertThat(talk.refusal("session.sleep", "")).isEqualTo("session-busy");

    Files.createFile(rig.gate());
    assertThat(talk.reach(SessionState.ASLEEP).background()).isNull();
    assertThat(rig.folder.resolve("finished")).exists();
  }

  @Test
  void aSilentAgentIsMarkedUntilItSpeaks() throws IOException {
    rig.limits("silent_after = '50ms'");
    var talk = rig.talk("v1");
    String turn = talk.send("until " + rig.gate());
    eventually().until(() -> talk.get().silentSince() != null);
    Files.createFile(rig.gate());
    assertThat(talk.heard().replyTo(turn)).isEqualTo("waiting done");
    assertThat(talk.get().silentSince()).isNull();
  }

  @Test
  void instructionsWaitForThePromptAfterASlashCommand() {
    rig.extraConfig = "profiles.careful = { agent = 'v1', instructions = 'Be careful.' }";
    var talk = rig.talk("careful");
    assertThat(talk.ask("/review this")).isEqualTo("/review this");
    assertThat(talk.ask("/etc/hosts is odd")).isEqualTo("Be careful.\n\n/etc/hosts is odd");
    assertThat(talk.ask("more")).isEqualTo("more");
  }

  @Test
  void anUnknownRequestIsRefusedAndKept() {
    var talk = rig.talk("v1");
    assertThat(talk.ask("unknown")).isEqualTo("-32601");
    var refused = talk.heard().first(RequestRefused.class);
    assertThat(refused.method() + " " + refused.params().path("path"))
        .isEqualTo("fs/write_text_file \"/a\"");
  }

  @Test
  void settingsReturnInTheOrderThatTheyNeedAndOneThatIsGoneIsNamed() throws IOException {
    Files.createFile(habit("efforts"));
    var talk = rig.talk("v1");
    talk.call("session.configure", "'setting':'model','value':'large'");
    talk.call("session.configure", "'setting':'effort','value':'high'");
    talk.ask("first");
    talk.sleep();
    talk.ask("woken");
    assertThat(talk.get().settings())
        .extracting(setting -> setting.value().asString())
        .contains("large", "high");

    talk.sleep();
    Files.delete(habit("efforts"));
    talk.ask("woken again");
    assertThat(talk.heard().first(SessionNotice.class).message()).contains("effort to high");
  }
}
