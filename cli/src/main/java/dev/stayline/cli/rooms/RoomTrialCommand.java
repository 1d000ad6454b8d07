package dev.stayline.cli.rooms;

import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.dev.Connector;
import dev.stayline.cli.dev.RoomServiceConnection;
import dev.stayline.cli.dev.StackProcesses;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.DevOperations.ReceiptKind;
import dev.stayline.protocol.operation.DevOperations.TestRoom;
import dev.stayline.protocol.operation.DevOperations.Trial;
import dev.stayline.room.synthetic.RoomTrial;
import dev.stayline.room.synthetic.SyntheticTrack;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Runs synthetic participants against the gateway that {@code --gateway} names, or else against a
 * stack of its own.
 */
abstract class RoomTrialCommand extends Subcommand {
  @Option(
      names = "--transport",
      paramLabel = "NAME",
      description = "websocket (the default) or quic.")
  @Nullable MediaTransport transport;

  @Option(
      names = "--impair",
      paramLabel = "PATH",
      description =
          "Lose and delay QUIC's packets in each direction, such as loss=5%%,delay=20ms,jitter=5ms,seed=1.")
  @Nullable String impair;

  abstract RoomTrial.Plan plan();

  @Override
  public final Integer call() throws IOException {
    RoomTrial.Plan plan;
    try {
      plan = plan();
    } catch (StaylineException e) {
      throw new WrongUse(e.getMessage());
    }
    // Not STAYLINE_GATEWAY: a load on a real gateway has to be asked for.
    Optional<Endpoint> named =
        Optional.ofNullable(Stayline.gatewayOf(spec))
            .flatMap(name -> PairedGateways.endpointOf(io, name));
    if (named.isPresent()) {
      return run(named.get(), plan);
    }
    try (StackProcesses stack = StackProcesses.start(DevCommand.program(io))) {
      return run(
          new Endpoint.Local(stack.home()), plan.measuring(stack.relay().process().toHandle()));
    }
  }

  private int run(Endpoint endpoint, RoomTrial.Plan plan) {
    try (RoomServiceConnection service = new RoomServiceConnection(endpoint, Connector.DIRECT)) {
      Trial trial = RoomTrial.run(service, plan);
      report(trial, describe(trial));
      return trial.passed() ? DONE : FAILED;
    }
  }

  private String describe(Trial trial) {
    return """
    %s over %s: %,d objects sent, %,d received, %,d lost%s
    Delay: %.1f ms at p50, %.1f at p99, %.1f at most
    CPU: %s%d%% of a core for the participants
    The relay refused %,d groups. %,d receipts verified, and the record of %,d %s\
    """
        .formatted(
            trial.passed() ? "Passed" : "FAILED",
            trial.transport(),
            trial.objectsSent(),
            trial.objectsReceived(),
            trial.objectsLost(),
            impair == null
                ? ""
                : ", on a path that dropped %,d packets".formatted(trial.packetsDropped()),
            trial.delayP50Ms(),
            trial.delayP99Ms(),
            trial.delayMaxMs(),
            trial.relayCpuPercent() == null
                ? ""
                : "%d%% of a core for the relay, and ".formatted(trial.relayCpuPercent()),
            trial.ownCpuPercent(),
            trial.groupsRefused(),
            trial.receiptsVerified(),
            trial.records(),
            trial.recordValid() ? "entries did too." : "entries DID NOT.");
  }

  @Command(
      name = "test",
      description =
          "Send objects from a synthetic publisher to a viewer. Without --gateway, it starts a stack of its own.")
  static final class Test extends RoomTrialCommand {
    @Option(
        names = "--objects",
        paramLabel = "N",
        description = "How many, at 100 a second. Default: 20.")
    @Nullable Integer objects;

    @Option(
        names = "--receipts",
        paramLabel = "KIND",
        description = "valid (the default), or none or forged, with which nothing should arrive.")
    @Nullable ReceiptKind receipts;

    @Override
    RoomTrial.Plan plan() {
      return RoomTrial.Plan.of(new TestRoom(objects, transport, impair, receipts));
    }
  }

  @Command(
      name = "load",
      description =
          "Measure a room. Each publisher sends 50 audio and 30 video objects a second, and each viewer takes them all.")
  static final class Load extends RoomTrialCommand {
    @Option(names = "--publishers", paramLabel = "N", description = "Default: 4.")
    int publishers = 4;

    @Option(names = "--viewers", paramLabel = "N", description = "Default: 200.")
    int viewers = 200;

    @Option(names = "--seconds", paramLabel = "N", description = "Default: 30.")
    int seconds = 30;

    @Override
    RoomTrial.Plan plan() {
      if (publishers < 1 || publishers > 32 || viewers < 1 || seconds < 1 || seconds > 3600) {
        throw new WrongUse("It takes 1 to 32 publishers, at least 1 viewer, and 1 to 3600 seconds");
      }
      return RoomTrial.Plan.of(
          transport,
          impair,
          publishers,
          viewers,
          List.of(
              flow("audio", SyntheticTrack.Shape.AUDIO), flow("video", SyntheticTrack.Shape.VIDEO)),
          null);
    }

    private RoomTrial.Flow flow(String track, SyntheticTrack.Shape shape) {
      return new RoomTrial.Flow(track, shape, (long) seconds * shape.perSecond());
    }
  }
}
