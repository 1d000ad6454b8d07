package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import picocli.CommandLine.Help.Ansi;

class CommandGroupTest {
  @Test
  void theHelpListsEachVisibleCommandUnderItsHeading() {
    assertThat(Stayline.parserOfAll().getUsageMessage(Ansi.OFF))
        .containsSubsequence(
            "\nSessions:\n  chat ",
            "\nFiles and git:\n  diff ",
            "\nRunning the gateway:\n  serve ",
            "\n  completion ")
        .doesNotContain("Commands:", CommandGroup.nameOf(WarmUpCommand.class));
  }
}
