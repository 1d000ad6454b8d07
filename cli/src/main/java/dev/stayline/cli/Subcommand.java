package dev.stayline.cli;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** What every command has in common. */
abstract class Subcommand implements Callable<Integer> {
  static final int DONE = 0;
  static final int FAILED = 1;
  static final int WRONG_USE = 2;

  @Option(names = "--json", description = "Print JSON, one value a line.")
  boolean json;

  @CommandLine.Spec CommandLine.Model.@Nullable CommandSpec spec;

  /** The command was typed wrongly. */
  static final class WrongUse extends RuntimeException {
    private static final long serialVersionUID = 1;

    WrongUse(String message) {
      super(message);
    }
  }

  /** Prints a result as JSON, or else as a sentence. */
  final int report(Object result, String sentence) {
    if (json) {
      Io.json(result);
    } else {
      Io.say(sentence);
    }
    return DONE;
  }
}
