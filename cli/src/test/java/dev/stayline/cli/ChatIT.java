package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.time.Duration;
import java.util.stream.Stream;
import org.hamcrest.Matchers;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The interactive commands, in a real terminal. */
class ChatIT {
  @RegisterExtension final Installation stayline = new Installation();

  @BeforeEach
  void requireTmux() throws Exception {
    Installation.require(Installation.works("tmux -V"), "These tests need tmux");
    stayline.serve();
  }

  @AfterEach
  void closeTerminal() throws Exception {
    if (Files.exists(stayline.folder.resolve("tmux"))) {
      tmux("kill-server");
    }
  }

  private String tmux(String... arguments) throws Exception {
    return stayline
        .start(
            Stream.concat(
                    Stream.of(
                        "tmux",
                        "-u",
                        "-f",
                        "/dev/null",
                        "-S",
                        stayline.folder.resolve("tmux").toString()),
                    Stream.of(arguments))
                .toList())
        .finish()
        .out();
  }

  private void open(String... arguments) throws Exception {
    var terminal =
        Stream.of(
            "new-session",
            "-d",
            "-x",
            "120",
            "-y",
            "60",
            "sh",
            "-c",
            "trap : INT; \"$@\"; echo status $?; exec cat",
            "sh");
    tmux(Stream.concat(terminal, Installation.command(arguments).stream()).toArray(String[]::new));
  }

  private String see(String text) {
    return Installation.eventually()
        .pollInterval(Duration.ofMillis(50))
        .until(() -> tmux("capture-pane", "-p"), Matchers.containsString(text));
  }

  private void type(String... keys) throws Exception {
    tmux(Stream.concat(Stream.of("send-keys"), Stream.of(keys)).toArray(String[]::new));
  }

  @Test
  void chatEditsLinesQueuesCancelsAndDetachesAndAttachTakesOver() throws Exception {
    open("chat", "quirks");
    see("/help lists");
    type("world 100%P!", "C-a", "hello ", "Enter");
    see("> hello world 100%P!\nhello world 100%P!");

    type("until /nowhere", "Enter");
    see("waiting");
    type("ask", "Enter");
    see("Queued: ask");
    type("C-c");
    see("The turn ended (cancelled)");
    see("[1] Allow  [2] Reject");
    type("C-d");
    assertThat(see("status 0")).contains("Detached. The session goes on");

    open("attach");
    assertThat(see("[1] Allow  [2] Reject\n>")).contains("hello world").doesNotContain("Detached");
    stayline.kill();
    see("The gateway is away");
    stayline.serve();
    see("[1] Allow");
    type("2", "Enter");
    see("\"optionId\":\"stop\"");

    type("form", "Enter");
    see("[y] answer");
    type("y", "Enter");
    see("colour [1 red, 2 blue]");
    type("2", "Enter");
    see("count (optional)");
    type("Enter");
    see("{\"action\":\"accept\",\"content\":{\"colour\":\"blue\"}}");
    type("/close", "Enter");
    see("status 0");
  }

  @Test
  void runAsksInTheTerminalAndCtrlCCancelsItsTurn() throws Exception {
    open("run", "-a", "probe", "ask");
    see("[1] Allow");
    type("y", "Enter");
    assertThat(see("status 0")).contains("chose yes");

    open("run", "-a", "quirks", "until /nowhere");
    see("waiting");
    type("C-c");
    assertThat(see("status 1")).contains("The turn ended (cancelled)");
  }
}
