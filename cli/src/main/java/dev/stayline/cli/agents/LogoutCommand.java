package dev.stayline.cli.agents;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.LogOut;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "logout", description = "Log an agent out, on the gateway's machine.")
public final class LogoutCommand extends ClientCommand {
  @Parameters(paramLabel = "AGENT", description = "The agent.")
  String agent = "";

  @Override
  public Integer call() {
    return report(
        once(AgentOperations.LOG_OUT, new LogOut(agent)),
        agent + " is logged out. Sessions that are awake may keep the login until they sleep.");
  }
}
