package dev.stayline.cli;

import dev.stayline.client.LocalSocket;
import dev.stayline.config.Config;
import dev.stayline.config.ConfigException;
import dev.stayline.config.ConfigFile;
import dev.stayline.disk.Trees;
import dev.stayline.gateway.Gateway;
import dev.stayline.process.Executables;
import dev.stayline.process.Pumps;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "stdio",
    description =
        "Speak the protocol on standard input and output. It starts the gateway if none is running.")
final class StdioCommand extends Subcommand {
  private static final Duration STARTS_WITHIN = Duration.ofSeconds(60);

  @Option(
      names = "--private",
      description =
          "Run a gateway for the parent process alone. It ends, with its agents and its history, when input closes.")
  boolean isPrivate;

  @Override
  public Integer call() throws IOException, ConfigException, InterruptedException {
    Stayline.refuseGatewayOption(spec);
    if (isPrivate) {
      servePrivately();
    } else {
      pump(join(Io.home())).join();
    }
    return DONE;
  }

  private CompletableFuture<None> pump(SocketChannel gateway) {
    return Pumps.join(
        new FileInputStream(FileDescriptor.in),
        new FileOutputStream(FileDescriptor.out),
        gateway,
        isPrivate);
  }

  private static SocketChannel join(Home home)
      throws IOException, ConfigException, InterruptedException {
    Optional<SocketChannel> gateway = tryToConnect(home);
    if (gateway.isPresent()) {
      return gateway.get();
    }
    // Read here too, so that a mistake in it is told to the caller and not only to the log.
    Config config = ConfigFile.read(home.configFile());
    Path log = startGateway(home, config.network().listen() != null);
    for (long end = System.nanoTime() + STARTS_WITHIN.toNanos();
        gateway.isEmpty() && System.nanoTime() - end < 0;
        gateway = tryToConnect(home)) {
      Thread.sleep(20);
    }
    return gateway.orElseThrow(
        () -> new IOException("The gateway did not start; " + log + " says why"));
  }

  private static Optional<SocketChannel> tryToConnect(Home home) {
    try {
      return Optional.of(LocalSocket.connect(home));
    } catch (StaylineException none) {
      return Optional.empty();
    }
  }

  /**
   * If two commands do this at once, the home's lock lets one gateway through, and both join it.
   */
  private static Path startGateway(Home home, boolean addressConfigured) throws IOException {
    Io.createHome();
    Path log = home.folder().resolve("gateway.log");
    List<String> command = new ArrayList<>(Executables.detaching());
    command.addAll(ServeCommand.java(Stayline.class, "-Xms64m", "-Xmn32m"));
    command.addAll(List.of("serve", "--json"));
    if (!addressConfigured) {
      // A free port, since another user's gateway may have the usual one.
      command.addAll(List.of("--listen", "127.0.0.1:0"));
    }
    ProcessBuilder serve =
        new ProcessBuilder(command)
            .directory(home.folder().toFile())
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    serve.environment().put("STAYLINE_HOME", home.folder().toString());
    serve.start();
    return log;
  }

  private void servePrivately() throws IOException, ConfigException {
    CompletableFuture<None> signalled = ServeCommand.becomeServer();
    Home home = new Home(Files.createTempDirectory("stayline-private"));
    try (Gateway gateway = Gateway.start(ServeCommand.options(home, null))) {
      CompletableFuture.anyOf(signalled, gateway.stopRequested(), pump(LocalSocket.connect(home)))
          .join();
    } finally {
      Gateway.endAgents(home);
      // A worktree may hold work, and is never removed unasked.
      for (Path each : Trees.children(home.folder())) {
        if (!each.endsWith("worktrees") || Trees.children(each).isEmpty()) {
          Trees.delete(each);
        }
      }
      if (Trees.children(home.folder()).isEmpty()) {
        Files.delete(home.folder());
      }
    }
  }
}
