package dev.stayline.feature.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Gateway;
import dev.stayline.boot.Rig;
import dev.stayline.client.Endpoint;
import dev.stayline.client.HttpCalls;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.terminal.TerminalOperations.OpenTerminal;
import dev.stayline.feature.terminal.TerminalOperations.ShareTerminal;
import dev.stayline.feature.terminal.TerminalOperations.TerminalInfo;
import dev.stayline.feature.terminal.TerminalOperations.TerminalOutput;
import dev.stayline.feature.terminal.TerminalOperations.TerminalRef;
import dev.stayline.feature.terminal.TerminalOperations.TerminalText;
import dev.stayline.feature.terminal.TerminalOperations.WriteTerminal;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.StopGateway;
import dev.stayline.protocol.operation.Operation;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TerminalTest {
  @RegisterExtension final Rig rig = new Rig();

  /**
   * Lists those that were started for this test, tmux among them, and have this in their command.
   */
  private List<ProcessHandle> running(String part) {
    return ProcessHandle.allProcesses()
        .filter(process ->
            process.info().commandLine().orElse("").contains(part)
                && RealPath.of(Path.of("/proc/" + process.pid() + "/cwd"))
                    .filter(cwd -> cwd.startsWith(rig.folder))
                    .isPresent())
        .toList();
  }

  @Test
  void itIsTheSameShellAfterARestartAndASleepAndEndsWithItsSession() throws Exception {
    var talk = rig.talkIn("work", "true");
    var shell = Keyboard.open(talk, "");
    shell
        .type("word=sec''ret; seq 300; (setsid sleep 4711 &); echo \"$PWD ü$?\"\r")
        .see("/work ü0");

    talk.sleep();
    rig.restart();
    assertThat(shell.type("sh -c 'echo wait''ing; exec sleep 99'\r").see("waiting"))
        .contains("\n1\n2\n3\n");
    shell.type("\003").type("echo $word $?\r").see("secret 130");
    assertThat(running("sleep 4711")).hasSize(1);
    assertThat(Rig.sh(rig.home.folder(), "grep -rla 'word=sec' . || true")).isEmpty();

    talk.call("session.delete", "");
    Rig.eventually().until(() -> running("sleep 4711").isEmpty() && running("tmux").isEmpty());
  }

  @Test
  void oneThatHasDiedSaysHowAlsoIfNoGatewayRan() throws Exception {
    var talk = rig.talkIn("work", "mkfifo gate");
    var now = Keyboard.open(talk, "'command':'echo last words; exit 3'");
    var later = Keyboard.open(talk, "'command':'cat gate; exit 4'");
    var lost = Keyboard.open(talk, "");
    TerminalOutput output = now.follow(null);
    while (!output.ended()) {
      output = now.follow(output.cursor());
    }
    assertThat(output.text()).contains("last words");
    assertThat(output.exitCode()).isEqualTo(3);
    assertThat(Rig.refusal(() -> now.type("x"))).hasMessageContaining("ended with status 3");

    rig.stop();
    Rig.sh(rig.folder, "echo > work/gate");
    Rig.eventually().until(() -> running("cat gate").isEmpty());
    rig.gateway();
    Rig.eventually().until(() -> Objects.equals(later.read().exitCode(), 4));

    Rig.sh(rig.home.path(HomeEntry.TERMINALS), "tmux -S tmux.sock kill-server");
    Rig.eventually()
        .ignoreExceptions()
        .until(() -> lost.read().equals(new TerminalText("", true, null)));
    assertThat(now.read().exitCode()).isEqualTo(3);
    Keyboard.open(talk, "'command':'echo again'").see("again");
  }

  @Test
  void aPictureHasTheScreensAndModesAndNoQuestionIsAskedTwice() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "printf 'below\\n\\033[?1049h\\033[?1002;1006;1;2004h\\033[H\\033[31m%%end 1 1 1\\033[6n\\033[3;5H' > draw");
    var app =
        Keyboard.open(
            talk, "'command':'stty raw -echo; cat draw; exec cat -v','columns':40,'rows':9");
    app.see("R");
    rig.restart();

    var picture = app.follow(null);
    assertThat(picture.columns() + "x" + picture.rows()).isEqualTo("40x9");
    assertThat(picture.text())
        .containsSubsequence("below", "\033[?1049h", "\033[31m%end 1 1 1")
        .contains("\033[?1002h", "\033[?1006h", "\033[?1h")
        .doesNotContain("\033[6n");
    rig.call(TerminalOperations.WRITE, new WriteTerminal(app.id(), "a;\"$x\033[201~", true));
    app.see("^[[200~a;\"$x[201~^[[201~");
    assertThat(app.follow(picture.cursor()))
        .satisfies(next -> assertThat(next.columns()).isNull())
        .extracting(TerminalOutput::text)
        .asString()
        .startsWith("^[[200~");
  }

  @Test
  void aFloodHoldsUpNeitherItsOwnKeysNorAnotherTerminal() throws Exception {
    var talk = rig.talkIn("work", "true");
    var flood = Keyboard.open(talk, "");
    var other = Keyboard.open(talk, "'command':'cat'");
    String slow = flood.follow(null).cursor();
    flood.type("yes\r");
    var output = flood.follow(slow);
    while (output.columns() == null) {
      assertThat(output.text().length()).isLessThan(600_000);
      output = flood.follow(output.cursor());
    }

    other.type("still here\r").see("still here\nstill here");
    flood.type("\003").type("echo $((6*7))\r").see("\n42");
    assertThat(flood.follow(slow).text()).contains("42").hasSizeLessThan(100_000);
  }

  @Test
  void itIsConfinedUnlessAnOwnerAsksAndWatchedOnlyIfShared() throws Exception {
    var talk = rig.talkIn("work", "repo");
    String reach =
        "tmux -S %s/tmux.sock ls || cat %s || touch .git/hooks/pre-push || echo all' 'refused\r"
            .formatted(rig.home.path(HomeEntry.TERMINALS), rig.home.path(HomeEntry.SIGNING_KEY));
    var confined = Keyboard.open(talk, "");
    confined.type(reach).see("all refused");
    var free = Keyboard.open(talk, "'unconfined':true");
    free.type(reach).see("stayline: 3 windows");
    assertThat(rig.audit())
        .filteredOn(entry -> entry.action().equals("terminal.opened-unconfined"))
        .hasSize(1);
    confined.type("echo {} > .mcp.json\r");
    Rig.eventually()
        .until(() ->
            talk.call("session.events", "")
                .toString()
                .contains(".mcp.json appeared while a terminal"));

    var driver = rig.remote(rig.token(Role.DRIVER));
    var watcher = rig.remote(rig.share(talk.id(), Role.OBSERVER));
    assertThat(listedBy(driver, talk)).containsExactly(confined.id());
    assertThat(listedBy(watcher, talk)).isEmpty();
    assertThat(refusal(watcher, TerminalOperations.READ, new TerminalRef(confined.id())))
        .isEqualTo("not-found");
    assertThat(
            refusal(
                driver,
                TerminalOperations.OPEN,
                new OpenTerminal(talk.id(), null, true, null, null)))
        .isEqualTo("forbidden");

    rig.call(TerminalOperations.SHARE, new ShareTerminal(free.id(), true));
    rig.restart();
    driver = rig.remote(rig.token(Role.DRIVER));
    assertThat(listedBy(rig.remote(rig.share(talk.id(), Role.OBSERVER)), talk))
        .containsExactly(free.id());
    assertThat(
            refusal(driver, TerminalOperations.WRITE, new WriteTerminal(free.id(), "id\r", false)))
        .isEqualTo("forbidden");
  }

  @Test
  void aGrantThatIsTakenBackLeavesNoTerminalThatHasIt() throws Exception {
    var talk = rig.talkIn("work", "mkdir ../data");
    var narrow = Keyboard.open(talk, "");
    String grant = "'access':'write','path':'%s/data'".formatted(rig.folder);
    talk.call("sandbox.grant", grant);
    Keyboard.open(talk, "'command':'touch ../data/f && echo written; cat'").see("written");

    talk.call("sandbox.revoke", grant);

    Rig.eventually()
        .until(() ->
            talk.call("terminal.list", "")
                .findValuesAsString("terminalId")
                .equals(List.of(narrow.id())));
  }

  private static List<String> listedBy(Endpoint who, Rig.Talk talk) {
    return HttpCalls.call((Endpoint.Remote) who, TerminalOperations.LIST, talk.ref())
        .join()
        .terminals()
        .stream()
        .map(TerminalInfo::terminalId)
        .toList();
  }

  private static <I extends Record> String refusal(
      Endpoint who, Operation<I, ?> operation, I input) {
    return Rig.refusal(
            () -> StaylineClient.waitFor(HttpCalls.call((Endpoint.Remote) who, operation, input)))
        .code();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theyHaveALimitAndEndWithTheAgents(boolean gatewayRuns) throws Exception {
    rig.limits("terminals = 1");
    var talk =
        rig.talkIn("work", "printf '[commands]\\r\\ntest = \"npm test\"\\r\\n' > .stayline.toml");
    Keyboard.open(talk, "").type("(setsid sleep 4712 &); echo up$?\r").see("up0");
    assertThat(talk.refusal("terminal.open", "")).isEqualTo("queue-full");
    assertThat(talk.call("terminal.list", "").path("commands").toString())
        .isEqualTo("[{\"name\":\"test\",\"command\":\"npm test\"}]");

    if (gatewayRuns) {
      rig.call(GatewayOperations.STOP, new StopGateway(true));
    } else {
      rig.stop();
      assertThat(running("sleep 4712")).hasSize(1);
      Gateway.endAgents(rig.home);
    }
    assertThat(running("")).isEmpty();
  }
}
