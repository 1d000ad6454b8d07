package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The interactive commands, in a real terminal. */
class ChatIT {
  @RegisterExtension
  @Order(1)
  final Installation stayline = new Installation();

  @RegisterExtension
  @Order(2)
  final Tmux terminal = new Tmux(stayline);

  @BeforeEach
  void serve() throws Exception {
    stayline.serve();
  }

  @Test
  void chatEditsLinesQueuesCancelsAndDetachesAndAttachTakesOver() throws Exception {
    terminal.open("chat", "quirks");
    terminal.see("/help lists");
    terminal.type("world 100%P!", "C-a", "hello ", "Enter");
    terminal.see("> hello world 100%P!\nhello world 100%P!");

    terminal.type("until /nowhere", "Enter");
    terminal.see("waiting");
    terminal.type("ask", "Enter");
    terminal.see("Queued: ask");
    terminal.type("C-c");
    terminal.see("The turn ended (cancelled)");
    terminal.see("[1] Allow  [2] Reject");
    terminal.type("C-d");
    assertThat(terminal.see("status 0")).contains("Detached. The session keeps running");

    terminal.open("attach");
    assertThat(terminal.see("[1] Allow  [2] Reject\n>"))
        .contains("hello world")
        .doesNotContain("Detached");
    stayline.kill();
    terminal.see("Lost the connection to the gateway");
    stayline.serve();
    terminal.see("[1] Allow");
    terminal.type("2", "Enter");
    terminal.see("\"optionId\":\"stop\"");

    terminal.type("form", "Enter");
    terminal.see("[y] answer");
    terminal.type("y", "Enter");
    terminal.see("colour [1 red, 2 blue]");
    terminal.type("2", "Enter");
    terminal.see("count (optional)");
    terminal.type("Enter");
    terminal.see("{\"action\":\"accept\",\"content\":{\"colour\":\"blue\"}}");
    terminal.type("/close", "Enter");
    terminal.see("status 0");
  }

  @Test
  void runAsksInTheTerminalAndCtrlCCancelsItsTurn() throws Exception {
    terminal.open("run", "-a", "probe", "ask");
    terminal.see("[1] Allow");
    terminal.type("y", "Enter");
    assertThat(terminal.see("status 0")).contains("chose yes");

    terminal.open("run", "-a", "quirks", "until /nowhere");
    terminal.see("waiting");
    terminal.type("C-c");
    assertThat(terminal.see("status 1")).contains("The turn ended (cancelled)");
  }
}
