package dev.stayline.cli;

import dev.stayline.agent.BuiltInAgent;
import java.io.IOException;

/** The built-in agent's process, which lives long and copies its conversation for every call. */
public final class BuiltInAgentMain {
  private BuiltInAgentMain() {}

  public static void main(String[] args) throws IOException {
    HeapSweeper.start();
    BuiltInAgent.main(args);
  }
}
