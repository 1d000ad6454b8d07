package dev.stayline.feature.login;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.feature.login.LoginOperations.AnswerLogin;
import dev.stayline.feature.login.LoginOperations.LoginOption;
import dev.stayline.feature.login.LoginOperations.LoginOptions;
import dev.stayline.feature.login.LoginOperations.LoginProgress;
import dev.stayline.feature.login.LoginOperations.LoginState;
import dev.stayline.feature.login.LoginOperations.LoginTarget;
import dev.stayline.feature.login.LoginOperations.StartLogin;
import dev.stayline.feature.login.LoginOperations.WatchLogin;
import dev.stayline.feature.terminal.Keyboard;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.LogOut;
import java.nio.file.Files;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LoginTest {
  private static final String AGENT = "locked";
  private static final String CODE = "the-right-code";

  @RegisterExtension final Rig rig = new Rig();

  @BeforeEach
  void configure() {
    rig.extraConfig =
        """
        agents.locked = { command = ['node', '%s'], env = { AGENT_LOG = '%s' } }
        profiles.terse = { agent = 'locked' }
        """
            .formatted(Rig.KIT.resolve("login-agent.mjs"), rig.folder.resolve("agent.log"));
  }

  private LoginProgress start(String method, String key) {
    return rig.call(LoginOperations.START, new StartLogin(AGENT, method, key, null));
  }

  private LoginProgress until(LoginProgress from, Predicate<LoginProgress> reached) {
    LoginProgress progress = from;
    while (progress.state() == LoginState.RUNNING && !reached.test(progress)) {
      progress = rig.call(LoginOperations.WATCH, new WatchLogin(AGENT, progress.revision(), null));
    }
    return progress;
  }

  private LoginProgress end(LoginProgress from) {
    return until(from, _ -> false);
  }

  private LoginProgress paste(String method, String code) {
    LoginProgress asking = until(start(method, null), progress -> progress.prompt() != null);
    assertThat(asking.link()).isEqualTo("https://example.org/oauth?state=1");
    assertThat(asking.prompt()).isEqualTo("Enter the code:");
    assertThat(asking.text()).doesNotContain("jsonrpc", "\033");
    // The attempt belongs to no connection.
    rig.newClient()
        .call(LoginOperations.ANSWER, new AnswerLogin(AGENT, asking.attemptId(), code, null, null))
        .join();
    return end(asking);
  }

  @Test
  void aPromptThatMetTheRefusalRunsAfterARestartAndALoginWithAPastedCode() {
    var talk = rig.talkInBackground("terse");
    assertThat(talk.heard().endOf(talk.send("hello")).error().message())
        .contains("`stayline login terse`");
    rig.restart();
    assertThat(paste("paste", CODE).state()).isEqualTo(LoginState.DONE);
    Rig.eventually().until(() -> talk.get().lastTurn().stopReason().equals("end_turn"));
    assertThat(rig.audit().toString()).contains("agent.logged-in").doesNotContain(CODE);
  }

  @Test
  void aCommandThatOnlyPrintsAndReadsNeedsNoTerminal() {
    assertThat(paste("command", "a-wrong-code").error().message())
        .contains("You typed [hidden]", "`stayline login locked --method command`");
    assertThat(paste("command", CODE).state()).isEqualTo(LoginState.DONE);
  }

  @Test
  void aCommandInATerminalOutlivesTheGatewayAndReleasesTheKeptPrompt() {
    var talk = rig.talkInBackground(AGENT);
    assertThat(talk.heard().endOf(talk.send("hello")).error().code()).isEqualTo("auth-required");
    String id =
        rig.call(LoginOperations.TERMINAL, new StartLogin(AGENT, "command", null, null))
            .terminalId();
    new Keyboard(rig, id).see("Enter the code");
    rig.restart();
    new Keyboard(rig, id).type(CODE + "\r");
    Rig.eventually().until(() -> talk.get().lastTurn().stopReason().equals("end_turn"));
    assertThat(rig.audit().toString()).contains("terminal.opened-unconfined").doesNotContain(CODE);
  }

  @Test
  void anAddressInAnErrorIsTheReasonAndNoLink() {
    String error = "Login failed: no answer from (https://example.org/login/device)";
    assertThat(PrintedText.of("Opening a browser\n", error + "\n"))
        .extracting(PrintedText::link, PrintedText::lastWords)
        .containsExactly(null, error);
  }

  @Test
  void theChosenMethodOutlivesTheGatewayUntilTheLogout() {
    assertThat(end(start("process", null)).state()).isEqualTo(LoginState.DONE);
    rig.restart();
    assertThat(rig.talk("terse").ask("hello")).isEqualTo("Heard hello");
    rig.call(AgentOperations.LOG_OUT, new LogOut(AGENT));
    rig.restart();
    assertThat(Rig.refusal(() -> rig.talk(AGENT)).code()).isEqualTo("auth-required");
  }

  @Test
  void aKeyGoesToTheAgentAlone() {
    assertThat(end(start("key", "not-a-key")).error().message()).isEqualTo("[hidden] is no key");
    assertThat(end(start("key", "sk-secret\n")).state()).isEqualTo(LoginState.DONE);
    assertThat(rig.folder.resolve("agent.log.key")).hasContent("sk-secret");
    LoginOptions options = rig.call(LoginOperations.OPTIONS, new LoginTarget(AGENT, null));
    assertThat(options.chosen()).as("the method is of no use without the key").isNull();
    assertThat(options.methods()).extracting(LoginOption::id).doesNotContain("proxy");
  }

  @Test
  void aLoginThatDidNothingOrWasGivenUpHasFailed() {
    assertThat(end(start("empty", null)).error().message()).contains("still not logged in");
    assertThat(end(start("other", null)).error().message()).contains("It has: device, paste");
    LoginProgress asking = until(start("device", null), progress -> progress.question() != null);
    assertThat(asking.text()).contains("ABCD-1234");
    rig.call(LoginOperations.CANCEL, new LoginTarget(AGENT, null));
    assertThat(end(asking).error().code()).isEqualTo("cancelled");
    Rig.eventually().untilAsserted(() -> assertThat(rig.spools()).isEmptyDirectory());
  }

  @Test
  void aScheduledRunWaitsForTheLoginAloneAndKeepsItsCheck() throws Exception {
    rig.call(
        "schedule.create",
        "'name':'nightly','cron':'0 0 1 1 *','agent':'%s','cwd':'%s','text':'hello','check':'true'"
            .formatted(AGENT, Files.createDirectory(rig.folder.resolve("night"))));
    String id =
        rig.call("schedule.run", "'scheduleId':'nightly'").at("/runs/0/sessionId").stringValue();
    Rig.eventually()
        .until(() ->
            rig.call("inbox.list", "").at("/items/0/kind").stringValue("").equals("login")
                && rig.call("schedule.list", "").toString().contains("working"));
    var talk = rig.follow(id);
    talk.settle();
    assertThat(Rig.refusal(() -> rig.call("schedule.run", "'scheduleId':'nightly'")).code())
        .isEqualTo("session-busy");
    Keyboard keyboard =
        new Keyboard(
            rig,
            rig.call(LoginOperations.TERMINAL, new StartLogin(AGENT, "command", null, null))
                .terminalId());
    keyboard.see("Enter the code");
    keyboard.type(CODE + "\r");
    Rig.eventually()
        .until(() -> rig.call("schedule.list", "").toString().contains("Its check has passed"));
  }
}
