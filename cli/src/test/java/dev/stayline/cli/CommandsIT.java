package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.event.SessionState;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CommandsIT {
  @RegisterExtension final Installation stayline = new Installation();

  @Test
  void serveAnnouncesItselfKeepsItsHomePrivateAndRefusesASecondGateway() throws Exception {
    var ready = stayline.serve();
    assertThat(ready.toString())
        .matches(
            "\\{\"event\":\"ready\",\"url\":\"http://127.0.0.1:\\d+\",\"pid\":"
                + stayline.gateway.process().pid()
                + "}");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(stayline.home.folder())))
        .isEqualTo("rwx------");

    var second = stayline.runProcess("serve", "--listen", "127.0.0.1:0");
    assertThat(second.status()).isEqualTo(1);
    assertThat(second.err()).contains("running on " + stayline.home.folder() + " already");
    assertThat(stayline.run("--version").out())
        .isEqualTo(
            stayline.run("call", "gateway.status").json().path("version").stringValue() + "\n");
    assertThat(stayline.run("token", "create", "phone", "--role", "observer").out())
        .matches("stl_[\\w-]{43}\n");
  }

  @Test
  void mistakesGetTheirStatusAndSayWhatToTry() throws Exception {
    var noGateway = stayline.run("ls");
    assertThat(noGateway.status()).isEqualTo(1);
    assertThat(noGateway.err()).contains("Start one with `stayline serve`");
    for (String wrong :
        List.of(
            "",
            "lss",
            "run",
            "chat demo",
            "serve --listen 7829",
            "stdio --gateway ssh://far",
            "call session.get {")) {
      assertThat(stayline.run(wrong.isEmpty() ? new String[0] : wrong.split(" ", -1)).status())
          .as(wrong)
          .isEqualTo(2);
    }
    Files.writeString(stayline.home.configFile(), "[agents.mine]\ncomand = []\n");
    var badConfig = stayline.runProcess("serve", "--listen", "127.0.0.1:0");
    assertThat(badConfig.status()).isEqualTo(1);
    assertThat(badConfig.err()).contains("stayline.toml:2: agents.mine.comand");
  }

  @Test
  void aGatewayThatCannotStartOrBeNamedIsExplained() throws Exception {
    assertThat(stayline.run("ls", "--gateway", "http://[").err())
        .startsWith("stayline: --gateway takes");
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Files.writeString(
          stayline.home.configFile(),
          "network.listen = '127.0.0.1:%d'".formatted(taken.getLocalPort()));
      assertThat(stayline.runProcess("stdio").err())
          .contains("did not start: ", ":" + taken.getLocalPort());
    }
  }

  @Test
  void aNewProfileSaysWhetherItsAgentIsReady() throws Exception {
    Files.writeString(stayline.home.configFile(), "[agents.absent]\ncommand = ['no-such-agent']\n");
    stayline.serve();
    assertThat(stayline.run("profiles", "add", "one", "--agent", "demo").out())
        .contains("stayline chat one");
    assertThat(stayline.run("profiles", "add", "two", "--agent", "absent").out())
        .contains("not ready", "no-such-agent");
  }

  @Test
  void theDemoShowsAPlanAnApprovalAndADiffAndRunRidesOutAKill() throws Exception {
    stayline.serve();
    var run = stayline.start("run", "--agent", "demo", "tidy up");
    Installation.eventually().until(() -> run.err().contains("Waiting for `stayline approve"));

    stayline.kill();
    stayline.serve();
    assertThat(stayline.run("approve").out()).isEqualTo("Approved: Write stayline-demo.md\n");

    var outcome = run.finish();
    assertThat(outcome.status()).isZero();
    assertThat(outcome.out())
        .startsWith("I am a scripted demo")
        .containsOnlyOnce("I will ask first")
        .contains("Done:");
    assertThat(outcome.err()).contains("Plan:", "+- tidy up", "→ Allow");
    assertThat(stayline.folder.resolve("stayline-demo.md")).content(UTF_8).endsWith("- tidy up\n");
    assertThat(stayline.run("ls", "--json").json().at("/sessions/0/state").stringValue())
        .as("run leaves no process behind")
        .isEqualTo("asleep");
  }

  @Test
  void runReadsAPipedPromptAndItsStatusSaysHowTheTurnEnded() throws Exception {
    stayline.serve();
    assertThat(
            stayline
                .pipe("\uFEFFnaïve 你好".getBytes(StandardCharsets.UTF_16LE), "run", "-a", "probe")
                .out())
        .isEqualTo("naïve 你好\n");
    assertThat(stayline.run("run", "-a", "probe", "--deny", "ask").out()).isEqualTo("chose no\n");
    assertThat(stayline.run("run", "-a", "quirks", "--model", "large", "settings").out())
        .isEqualTo("ask large false\n");
    var failed = stayline.run("run", "-a", "quirks", "fail");
    assertThat(failed.status()).isEqualTo(1);
    assertThat(failed.err()).contains("the model said no");
  }

  @Test
  void anAgentsEscapeSequencesNeverReachTheTerminal() throws Exception {
    stayline.serve();
    var run = stayline.run("run", "-a", "quirks", "--title", "t\u001b[2J", "escapes");
    assertThat(run.out()).isEqualTo("a␛]0;title␇b␛[2Jc\ufffd31mde\n");
    for (var outcome :
        List.of(run, stayline.run("log"), stayline.run("log", "--json"), stayline.run("ls"))) {
      assertThat(outcome.out() + outcome.err()).doesNotContain("\u001b", "\u009b", "\u0007");
    }
    String disguised = "use {\"rawInput\":{\"command\":\"ls \\u001b[;mv a b\"}}";
    var asked = stayline.run("run", "-a", "quirks", "--deny", disguised);
    assertThat(asked.err()).contains("$ ls ␛[;mv a b");
  }

  @Test
  void aSessionCanBeDrivenAndFollowedFromSeparateCommandsAcrossAStop() throws Exception {
    stayline.serve();
    var talk = new Conversation(stayline.connect(), "quirks", stayline.folder);
    long pid = Installation.pidIn(talk.ask("pid"));
    String prefix = talk.id.substring(0, 4);
    var follower = stayline.start("log", prefix, "--follow", "--json");
    Installation.eventually().until(() -> !follower.out().isEmpty());

    stayline.run("send", prefix, "form");
    talk.openRequest();
    assertThat(stayline.run("stop").out())
        .contains("left 1 agent running", "stayline stop --agents");
    assertThat(stayline.gateway.finish().status()).isZero();
    stayline.serve();
    assertThat(stayline.run("approve", prefix).err()).contains("'colour' needs a value");
    stayline.run("approve", prefix, "--field", "colour=blue", "--field", "count=2");
    String denied = talk.send("ask");
    talk.openRequest();
    stayline.run("deny");
    String cancelled = talk.send("until /nowhere");
    Installation.eventually().until(() -> talk.textOf(cancelled).equals("waiting"));
    stayline.run("cancel");

    assertThat(talk.endOf(cancelled).stopReason()).isEqualTo("cancelled");
    assertThat(talk.textOf(denied)).contains("\"stop\"");
    assertThat(stayline.run("log", prefix).out())
        .contains("> form", "\"content\":{\"colour\":\"blue\",\"count\":2}");
    assertThat(stayline.run("log", "--tail", "3", "--json").out().lines())
        .hasSize(3)
        .first()
        .asString()
        .contains("turn.ended");
    assertThat(Installation.pidIn(talk.ask("pid"))).isEqualTo(pid);
    String whole = stayline.run("log", "--json").out();
    Installation.eventually().until(() -> follower.out().equals(whole));
    assertThat(stayline.run("sleep", prefix, "--force").status()).isZero();
    assertThat(talk.get().state()).isEqualTo(SessionState.ASLEEP);
    assertThat(stayline.run("close", prefix).status()).isZero();
    assertThat(talk.get().state()).isEqualTo(SessionState.CLOSED);
  }

  @Test
  void agentsOutliveATerminatedGatewayUntilStopEndsThem() throws Exception {
    stayline.serve();
    long pid =
        Installation.pidIn(
            new Conversation(stayline.connect(), "quirks", stayline.folder).ask("pid"));
    stayline.gateway.signal("TERM");
    assertThat(stayline.gateway.finish().out())
        .endsWith("{\"event\":\"stopped\",\"agentsLeftRunning\":1}\n");
    assertThat(ProcessHandle.of(pid)).isPresent();

    assertThat(stayline.run("stop", "--agents").out()).contains("Ended 1 agent.");
    assertThat(ProcessHandle.of(pid)).isEmpty();
  }
}
