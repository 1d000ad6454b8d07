package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A real terminal, attached to one of a real gateway's. */
class TerminalIT {
  @RegisterExtension
  @Order(1)
  final Installation stayline = new Installation();

  @RegisterExtension
  @Order(2)
  final Tmux terminal = new Tmux(stayline);

  @Test
  void aPagerComesBackAfterAKillAndDetachingLeavesItsShell() throws Exception {
    stayline.serve();
    Path work = Files.createDirectories(stayline.folder.resolve("work"));
    String id =
        stayline
            .connect()
            .call(SessionOperations.CREATE, new CreateSession("probe", work.toString()))
            .join()
            .sessionId();
    terminal.open("terminal", id);
    Installation.eventually().until(() -> stayline.run("terminal", id, "--read").status() == 0);
    stayline.succeed(
        "terminal", id, "--type", "kept=yes; until stty size | grep 120; do sleep 0.1; done");
    terminal.see("60 120");
    terminal.type("seq -f 'line %g.' 500 | LESS= less", "Enter");
    terminal.see("line 59.");

    stayline.kill();
    stayline.serve();
    stayline.succeed("terminal", id, "--type", "200g");
    assertThat(terminal.see("line 250.")).doesNotContain("line 59.");
    terminal.type("q");
    terminal.see("60 120");
    terminal.type("echo $kept ü$((6*7))", "Enter");
    terminal.see("yes ü42");
    terminal.type("-l", "\033[200~echo one$?\recho two$?\033[201~");
    assertThat(terminal.see("echo two")).as("a paste waits for Enter").doesNotContain("one0");
    terminal.type("C-]");
    assertThat(terminal.see("status 0")).contains("Detached");
    assertThat(stayline.succeed("terminal", id, "--read")).containsOnlyOnce("yes ü42");
  }
}
