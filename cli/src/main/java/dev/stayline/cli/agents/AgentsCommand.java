package dev.stayline.cli.agents;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.boot.Gateway;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.AgentInfo;
import dev.stayline.protocol.operation.GatewayOperations.AgentList;
import dev.stayline.protocol.operation.None;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
    name = "agents",
    subcommands = InstallCommand.class,
    description = "Show which agents are ready, and how to install the others.")
public final class AgentsCommand extends ClientCommand {
  @Override
  public Integer call() throws ConfigException {
    AgentList list = list();
    if (json) {
      io.json(list);
      return DONE;
    }
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("NAME", "AGENT", "STATE", ""));
    for (AgentInfo agent : list.agents()) {
      String state =
          !agent.ready()
              ? "missing"
              : agent.name().equals(list.defaultAgent()) ? "ready, default" : "ready";
      rows.add(
          List.of(
              agent.name(),
              agent.title() + (agent.version() == null ? "" : " " + agent.version()),
              state,
              requireNonNullElse(agent.hint(), "")));
    }
    io.table(rows);
    return DONE;
  }

  /** The gateway's search path is the one that counts. With no gateway, this one stands in. */
  private AgentList list() throws ConfigException {
    try {
      return ask(GatewayOperations.AGENTS, None.NONE);
    } catch (StaylineException e) {
      if (!isNoLocalGateway(e)) {
        throw e;
      }
      io.note("No gateway is running. This is what `stayline serve` would find:");
      return Gateway.agents(ThisProgram.options(io, io.home(), null));
    }
  }
}
