package dev.stayline.cli.programs;

import dev.stayline.boot.Gateway;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.client.LocalSocket;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.process.PipeCopier;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.operation.None;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "stdio",
    description =
        "Speak the protocol on standard input and output. It starts the gateway if none is running.")
public final class StdioCommand extends Subcommand {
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
      pump(LocalGateway.join(io)).join();
    }
    return DONE;
  }

  private CompletableFuture<None> pump(SocketChannel gateway) {
    return PipeCopier.join(
        new FileInputStream(FileDescriptor.in),
        new FileOutputStream(FileDescriptor.out),
        gateway,
        isPrivate);
  }

  private void servePrivately() throws IOException, ConfigException {
    CompletableFuture<None> signalled = ThisProgram.becomeServer();
    Home home = new Home(Files.createTempDirectory("stayline-private"));
    try (Gateway gateway = Gateway.start(ThisProgram.options(io, home, null))) {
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
