package dev.stayline.cli.programs;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.bridge.LazyClient;
import dev.stayline.cli.bridge.McpBridge;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.cli.dev.DevControl;
import dev.stayline.cli.rooms.DevCommand;
import dev.stayline.door.mcp.DevTools;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.Toolset;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "mcp",
    description =
        "Be an MCP server on standard input and output, so that another agent can run sessions.")
public final class McpCommand extends ClientCommand {
  @Option(
      names = "--toolset",
      paramLabel = "NAME,...",
      description = "Which tools to offer: core (the default), workspace, approvals, dev.")
  List<String> toolsets = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    Set<Toolset> chosen;
    try {
      chosen = Toolset.named(toolsets);
    } catch (StaylineException e) {
      throw new WrongUse(e.getMessage());
    }
    try (LazyClient gateway = LocalGateway.clientFor(io, endpoint());
        DevControl devControl = chosen.contains(Toolset.DEV) ? DevCommand.newControl(io) : null) {
      io.noteIfAtTerminal(
          "This speaks MCP, and is meant to be launched by an agent: see docs/mcp.md. Ctrl-D ends it.");
      new McpBridge(
              io.in(),
              new FileOutputStream(FileDescriptor.out),
              chosen,
              gateway,
              requireNonNullElse(devControl, DevTools.NONE))
          .run();
    }
    return DONE;
  }
}
