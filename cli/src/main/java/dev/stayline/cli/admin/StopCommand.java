package dev.stayline.cli.admin;

import dev.stayline.boot.Gateway;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStopping;
import dev.stayline.protocol.operation.GatewayOperations.StopGateway;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "stop", description = "Stop the gateway. Agents keep running.")
public final class StopCommand extends ClientCommand {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @Option(names = "--agents", description = "End the agents too, even if no gateway is running.")
  boolean agents;

  /** Another machine's gateway could not be started again from here, so it has to be named. */
  @Override
  public Endpoint usualEndpoint() {
    return new Endpoint.Local(io.home());
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Home home = io.home();
    GatewayStopping stopping;
    try (Connection connection = Connection.open(endpoint(), _ -> {})) {
      stopping =
          StaylineClient.waitFor(connection.call(GatewayOperations.STOP, new StopGateway(agents)));
    } catch (StaylineException e) {
      if (!isNoLocalGateway(e)) {
        throw e;
      }
      int ended = agents && Files.isDirectory(home.folder()) ? Gateway.endAgents(home) : 0;
      return report(
          Json.object().put("agentsEnded", ended),
          "No gateway is running on "
              + home.folder()
              + "."
              + (agents ? " Ended " + agents(ended) + "." : ""));
    }
    // The gateway removes this file last, so that `stop` and then `serve` always works.
    for (long end = System.nanoTime() + PATIENCE.toNanos();
        endpoint() instanceof Endpoint.Local && Files.exists(home.addressFile());
        Thread.sleep(10)) {
      if (System.nanoTime() - end > 0) {
        throw new IOException(
            "The gateway (pid %d) has not stopped. It is safe to kill it"
                .formatted(stopping.pid()));
      }
    }
    return report(stopping, stopped(stopping.agentsEnded(), stopping.agentsLeftRunning()));
  }

  static String stopped(int ended, int left) {
    return "The gateway has stopped."
        + (ended == 0 ? "" : " Ended " + agents(ended) + ".")
        + (left == 0
            ? ""
            : " It left "
                + agents(left)
                + " running, and reconnects at its next start. `stayline stop --agents` ends them.");
  }

  static String agents(int count) {
    return Io.count(count, "agent");
  }
}
