package dev.stayline.cli;

import dev.stayline.boot.Gateway;
import dev.stayline.cli.common.ListenOptions;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/**
 * What the launcher has Java record for a start-up cache. Commands have one apart from the
 * gateway's, since all of a cache is loaded at each start.
 */
@Command(name = "warm-up", hidden = true)
final class WarmUpCommand extends Subcommand {
  enum Part {
    GATEWAY,
    COMMANDS
  }

  @Parameters Part part = Part.COMMANDS;

  @Override
  public Integer call() throws IOException, ConfigException, InterruptedException {
    Home home = io.home();
    if (!Trees.children(home.folder()).isEmpty()) {
      throw new WrongUse("This command needs an empty STAYLINE_HOME");
    }
    Path project = Files.createTempDirectory("stayline-warm-up");
    try {
      if (part == Part.GATEWAY) {
        serve(home, project);
      } else {
        runCommands(project);
      }
    } catch (CompletionException e) {
      // A package may be built where no agent can run, as in a container.
      if (StaylineException.in(e).filter(why -> why.is(ErrorCode.NO_SANDBOX)).isEmpty()) {
        throw e;
      }
    } finally {
      Trees.delete(project);
    }
    return DONE;
  }

  private void serve(Home home, Path project) throws IOException, ConfigException {
    Rehearsal.addAgentTo(home);
    ListenOptions listening = new ListenOptions();
    listening.listen = "127.0.0.1:0";
    var _ = ThisProgram.becomeServer();
    try (Gateway gateway = Gateway.start(ThisProgram.options(io, home, listening.serving(null)));
        Connection local = Connection.open(new Endpoint.Local(home), _ -> {})) {
      var _ = ListenOptions.ready(gateway.url()).toString();
      String id =
          local
              .call(SessionOperations.CREATE, new CreateSession("demo", project.toString()))
              .join()
              .sessionId();
      local.call(SessionOperations.LIST, new ListSessions(null, null, null, null, null)).join();
      Rehearsal.run(local, project);
      local.call(SessionOperations.DELETE, new SessionRef(id)).join();
    } finally {
      Gateway.endAgents(home);
    }
  }

  private void runCommands(Path project) throws IOException, ConfigException, InterruptedException {
    LocalGateway.join(io).close();
    Consumer<List<String>> run =
        words ->
            Stayline.run(
                io,
                Stream.concat(words.stream(), Stream.of("--gateway", PairedGateways.LOCAL))
                    .toArray(String[]::new));
    try {
      run.accept(List.of("run", "--agent", "demo", "--cwd", project.toString(), "hello"));
      List.of(
              List.of("ls"),
              List.of("ls", "--json"),
              List.of("log"),
              List.of("agents"),
              List.of("token", "create", "warm-up"))
          .forEach(run);
    } finally {
      run.accept(List.of("stop", "--agents"));
    }
  }
}
