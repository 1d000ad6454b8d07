package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Help.Ansi;

class CommandGroupTest {
  @Test
  void theHelpListsEachVisibleCommandUnderItsHeading() {
    assertThat(Stayline.parserOfAll().getUsageMessage(Ansi.OFF))
        .containsSubsequence(
            "\nEvery day:\n  chat ",
            "\nFiles and git:\n  review ",
            "\nRunning the gateway:\n  setup ",
            "\n  completion ")
        .doesNotContain("Commands:", CommandGroup.nameOf(WarmUpCommand.class));
  }

  @Test
  void eachCommandHasAnExampleThatItTakes() {
    Stayline.parserOfAll()
        .getSubcommands()
        .forEach((name, command) -> {
          if (!command.getCommandSpec().usageMessage().hidden()) {
            String example = CommandGroup.exampleOf(name);
            String[] words =
                Pattern.compile("'[^']*'|\\S+")
                    .matcher(example)
                    .results()
                    .skip(1)
                    .map(word -> word.group().replace("'", ""))
                    .toArray(String[]::new);
            assertThat(
                    Stayline.parserOfAll()
                        .setCaseInsensitiveEnumValuesAllowed(true)
                        .parseArgs(words)
                        .subcommand()
                        .commandSpec()
                        .name())
                .isEqualTo(name);
            assertThat(command.getUsageMessage(Ansi.OFF)).endsWith("Example:\n  " + example + "\n");
          }
        });
  }
}
