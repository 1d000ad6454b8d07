package dev.stayline.cli;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.config.ConfigException;
import dev.stayline.disk.Trees;
import dev.stayline.gateway.Gateway;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import picocli.CommandLine.Command;

/**
 * What the launcher has Java record for its start-up cache: a gateway's start, and the commonest
 * commands.
 */
@Command(name = "warm-up", hidden = true)
final class WarmUpCommand extends Subcommand {
  @Override
  public Integer call() throws IOException, ConfigException {
    Home home = Io.home();
    if (!Trees.children(home.folder()).isEmpty()) {
      throw new WrongUse("This takes an empty STAYLINE_HOME");
    }
    ListenOptions listening = new ListenOptions();
    listening.listen = "127.0.0.1:0";
    var _ = ServeCommand.becomeServer();
    try (Gateway gateway = Gateway.start(ServeCommand.options(home, listening.serving(null)))) {
      List<List<String>> commands =
          List.of(
              List.of(
                  "run",
                  "--gateway",
                  Remotes.LOCAL,
                  "--agent",
                  "demo",
                  "--cwd",
                  home.folder().toString(),
                  "hello"),
              List.of("ls", "--gateway", Remotes.LOCAL),
              List.of("ls", "--gateway", Remotes.LOCAL, "--json"),
              List.of("log", "--gateway", Remotes.LOCAL),
              List.of("agents", "--gateway", Remotes.LOCAL),
              List.of("--help"));
      commands.forEach(words -> Stayline.run(words.toArray(String[]::new)));
      try (Connection local = Connection.open(new Endpoint.Local(home), _ -> {})) {
        String token =
            local
                .call(GatewayOperations.CREATE_TOKEN, new CreateToken("warm-up", null))
                .join()
                .token();
        Connection.open(new Endpoint.Remote(URI.create(gateway.url()), token), _ -> {}).close();
      }
    } finally {
      Gateway.endAgents(home);
    }
    return DONE;
  }
}
