package dev.stayline.cli.agents;

import dev.stayline.ground.process.Launch;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Runs an agent's login command in this terminal, which is on the gateway's machine. */
public final class TerminalLogin {
  private TerminalLogin() {}

  /** Returns whether it succeeded. It has the variables of {@code agent}, and then {@code env}. */
  public static boolean run(Launch agent, List<String> words, @Nullable JsonNode env)
      throws IOException, InterruptedException {
    ProcessBuilder command = new ProcessBuilder(words).inheritIO();
    command.environment().putAll(agent.env());
    if (env != null) {
      env.forEachEntry((name, value) -> command.environment().put(name, value.stringValue("")));
    }
    return command.start().waitFor() == 0;
  }
}
