package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SetupIT {
  @RegisterExtension
  @Order(1)
  final Installation stayline = new Installation();

  @RegisterExtension
  @Order(2)
  final Tmux terminal = new Tmux(stayline);

  @Test
  void aMistakeCostsOneStep() throws Exception {
    stayline.serve();
    terminal.open("setup");
    terminal.see("would install @github/copilot@");
    terminal.type("nobody", "Enter");
    terminal.see("no agent named 'nobody'");
    terminal.type("demo", "Enter");
    terminal.see("Which folder");
    terminal.type("Enter");
    terminal.see("Which way");
    terminal.type("Enter");
    terminal.see("`stayline open` shows");
    assertThat(stayline.succeed("ls")).contains("demo");
  }

  @Test
  void anAgentThatDoesNotStartIsReportedAndThePhoneComesNext() throws Exception {
    Files.writeString(
        stayline.home.configFile(),
        "agents.broken.command = ['sh', '-c', 'echo out of cheese >&2; exit 3']");
    stayline.serve();
    terminal.open("setup");
    terminal.see("Which one");
    terminal.type("broken", "Enter");
    terminal.see("in now?");
    terminal.type("Enter");
    terminal.see("Which folder");
    terminal.type("Enter");
    terminal.see("broken did not start");
    terminal.see("Which way");
  }
}
