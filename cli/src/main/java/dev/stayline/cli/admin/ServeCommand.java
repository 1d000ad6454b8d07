package dev.stayline.cli.admin;

import dev.stayline.boot.Gateway;
import dev.stayline.boot.Logs;
import dev.stayline.boot.NetworkFlags;
import dev.stayline.cli.QuickCommands;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.ListenOptions;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Run the gateway.")
public final class ServeCommand extends Subcommand {
  @CommandLine.Mixin ListenOptions listening = new ListenOptions();

  @Option(
      names = "--no-auth",
      paramLabel = "REASON",
      description =
          "Treat callers with no token as owners. Only on loopback; the reason goes in the audit trail.")
  @Nullable String noAuthReason;

  @Option(
      names = "--log-to-files-only",
      description = "Keep the log off standard error. It is in the home's folder logs either way.")
  boolean logToFilesOnly;

  @Override
  public Integer call() throws IOException, ConfigException {
    Stayline.refuseGatewayOption(spec);
    NetworkFlags serving = serving();
    CompletableFuture<None> signalled = listening.becomeServer(io);
    if (logToFilesOnly) {
      Logs.keepOffStandardError();
    }
    int left;
    try (Gateway gateway = Gateway.start(ThisProgram.options(io, io.home(), serving));
        var _ = new QuickCommands(io)) {
      // At a terminal, a hang-up means that the terminal has gone.
      if (!io.outputIsTerminal()) {
        Signals.register("HUP", () -> reload(gateway));
      }
      greet(gateway);
      CompletableFuture.anyOf(signalled, gateway.stopRequested()).join();
      left = gateway.runningAgents();
    }
    return report(
        Json.object().put("event", "stopped").put("agentsLeftRunning", left),
        StopCommand.stopped(0, left));
  }

  private static void reload(Gateway gateway) {
    try {
      var _ = gateway.reload();
    } catch (StaylineException logged) {
      // The gateway's log has the mistake.
    }
  }

  private NetworkFlags serving() {

    if (noAuthReason != null && !noAuthReason.matches("(?s).*\\p{L}.*")) {
      throw new WrongUse("--no-auth takes a reason, such as --no-auth 'a throwaway container'");
    }
    return listening.serving(noAuthReason);
  }

  private void greet(Gateway gateway) {
    gateway.exposure().stream()
        .filter(check -> check.health() != Health.OK)
        .forEach(check -> io.note("Warning: " + check.message()));
    PairedGateways.inUse(io)
        .ifPresent(name ->
            io.note(
                "Other commands go to the gateway " + name + ", until `stayline connect local`."));
    int adopted = gateway.runningAgents();
    String command = System.getProperty("stayline.command", "stayline");
    report(
        ListenOptions.ready(gateway.url()),
        """
        Stayline %s is listening on %s
        Its state is in %s%s

        In a browser: %6$s

        Or in another terminal:
          %5$s chat demo    try it, with a scripted agent and no account
          %5$s setup        install a real agent, log it in, and pair a phone\
        """
            .formatted(
                Release.VERSION,
                gateway.url(),
                io.home().folder(),
                adopted == 0
                    ? ""
                    : "\nIt has reconnected to "
                        + StopCommand.agents(adopted)
                        + " from its last run",
                command,
                json || !io.outputIsTerminal()
                    ? "`" + command + " open` makes a link that signs you in"
                    : signInLink(command)));
  }

  /** Only for a terminal, since any other output may be a log. */
  private String signInLink(String command) {
    try (Connection connection = Connection.open(new Endpoint.Local(io.home()), _ -> {})) {
      return StaylineClient.waitFor(
                  connection.call(
                      AccessOperations.CREATE_PAIRING,
                      new CreatePairing(Role.OWNER, io.hasScreen())))
              .url()
          + "\n  (it signs you in, once; `"
          + command
          + " open` makes another)";
    } catch (StaylineException e) {
      return "no link could be made: " + e.getMessage();
    }
  }
}
