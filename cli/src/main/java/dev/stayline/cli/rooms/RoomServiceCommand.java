package dev.stayline.cli.rooms;

import dev.stayline.boot.Gateway;
import dev.stayline.boot.NetworkFlags;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.ListenOptions;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
    name = "service",
    description =
        "Run the room service alone: rooms, devices and tokens, with no agents and no relay.")
final class RoomServiceCommand extends Subcommand {
  @CommandLine.Mixin ListenOptions listening = new ListenOptions();

  @Override
  public Integer call() throws IOException, ConfigException {
    Stayline.refuseGatewayOption(spec);
    NetworkFlags serving = listening.serving(null);
    CompletableFuture<None> signalled = listening.becomeServer(io);
    try (Gateway service =
        Gateway.start(ThisProgram.options(io, io.home(), serving).forRoomsOnly())) {
      report(
          ListenOptions.ready(service.url()),
          "The room service is listening on %s\nIts state is in %s\nIt needs a relay: `stayline room relay`"
              .formatted(service.url(), io.home().folder()));
      CompletableFuture.anyOf(signalled, service.stopRequested()).join();
    }
    return DONE;
  }
}
