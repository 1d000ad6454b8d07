package dev.stayline.cli.common;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** What every command has in common. */
public abstract class Subcommand implements Callable<Integer> {
  public static final int DONE = 0;
  public static final int FAILED = 1;
  public static final int WRONG_USE = 2;

  @Option(names = "--json", description = "Print JSON, one value a line.")
  public boolean json;

  /** The entry point sets this before it calls the command. */
  public Io io = Io.PROCESS;

  public @CommandLine.Spec CommandLine.Model.@Nullable CommandSpec spec;

  /** The command was typed wrongly. */
  public static final class WrongUse extends RuntimeException {
    private static final long serialVersionUID = 1;

    public WrongUse(String message) {
      super(message);
    }
  }

  /** Prints a result as JSON, or else as a sentence. */
  public final int report(Object result, String sentence) {
    if (json) {
      io.json(result);
    } else {
      io.say(sentence);
    }
    return DONE;
  }
}
