package dev.stayline.cli.rooms;

import dev.stayline.boot.NetworkFlags;
import dev.stayline.boot.StandaloneRelay;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.ListenOptions;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations;
import dev.stayline.protocol.operation.RelayOperations.AdmitMember;
import dev.stayline.protocol.operation.RelayOperations.Dismissal;
import dev.stayline.protocol.operation.RelayOperations.NoteLeave;
import dev.stayline.protocol.operation.RelayOperations.NoteTrack;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import dev.stayline.protocol.operation.RelayOperations.RegisterRelay;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.room.relay.Relay;
import dev.stayline.room.service.MemberRegistry;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
    name = "relay",
    description =
        "Run the media relay alone, for the room service on this home or the one that --gateway names.")
final class RoomRelayCommand extends ClientCommand {
  private static final Logger LOG = System.getLogger(RoomRelayCommand.class.getName());
  private static final long CHECK_EVERY_MILLIS = 500;

  @CommandLine.Mixin ListenOptions listening = new ListenOptions();

  @Override
  public Integer call() throws IOException, ConfigException {
    NetworkFlags serving = listening.serving(null);
    Endpoint service = endpoint();
    CompletableFuture<None> stop = listening.becomeServer(io);
    io.createHome();
    Optional<Line> line;
    try (StandaloneRelay lone = new StandaloneRelay(serving, io.home())) {
      line = Optional.of(Line.open(service, lone, stop));
      String url = lone.refresh().url();
      report(ListenOptions.ready(url), "The relay is listening on " + url);
      while (!hasStopped(stop)) {
        line =
            line.isPresent() ? line.filter(open -> open.keepUp(lone)) : reopen(service, lone, stop);
      }
    }
    line.ifPresent(Line::finish);
    return DONE;
  }

  private static boolean hasStopped(CompletableFuture<None> stop) {
    StaylineClient.waitFor(
        stop.copy().completeOnTimeout(None.NONE, CHECK_EVERY_MILLIS, TimeUnit.MILLISECONDS));
    return stop.isDone();
  }

  /** Any failure but an absent service ends the relay. */
  private static Optional<Line> reopen(
      Endpoint service, StandaloneRelay lone, CompletableFuture<None> stop) {
    try {
      Line line = Line.open(service, lone, stop);
      LOG.log(Level.INFO, "The room service is back");
      return Optional.of(line);
    } catch (StaylineException e) {
      if (Stream.of(ErrorCode.UNREACHABLE, ErrorCode.CONNECTION_LOST, ErrorCode.STOPPING)
          .noneMatch(e::is)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** One connection to the room service. */
  private static final class Line implements MemberRegistry {
    private final Connection connection;
    private @Nullable RelayAddress registered;

    private Line(Connection connection) {
      this.connection = connection;
    }

    static Line open(Endpoint service, StandaloneRelay lone, CompletableFuture<None> stop) {
      Relay relay = lone.relay();
      Line line =
          new Line(
              Connection.open(
                  service,
                  notification -> {
                    switch (notification.method()) {
                      case RelayOperations.RECORDED ->
                          relay.recorded(
                              Json.MAPPER.treeToValue(notification.params(), Recorded.class));
                      case RelayOperations.DISMISS ->
                          relay.dismiss(
                              Json.MAPPER.treeToValue(notification.params(), Dismissal.class));
                      case RelayOperations.REPLACED ->
                          stop.completeExceptionally(
                              ErrorCode.NOT_OWNED.because(
                                  "Another relay has taken this one's place"));
                      default -> {}
                    }
                  }));
      try {
        relay.serve(line);
        line.register(lone.refresh());
        return line;
      } catch (StaylineException e) {
        line.connection.close();
        throw e;
      }
    }

    /** Tells the service of any new certificate, and says whether the line is still up. */
    boolean keepUp(StandaloneRelay lone) {
      try {
        register(lone.refresh());
      } catch (StaylineException e) {
        connection.close();
      }
      if (connection.lost().isDone()) {
        LOG.log(
            Level.WARNING,
            "Waiting for the room service. {0}",
            connection.lost().join().getMessage());
        lone.relay().serve(null);
      }
      return !connection.lost().isDone();
    }

    /** Gives the last leaves time to reach the service. */
    void finish() {
      connection
          .call(GatewayOperations.PING, None.NONE)
          .exceptionally(_ -> None.NONE)
          .completeOnTimeout(None.NONE, CHECK_EVERY_MILLIS, TimeUnit.MILLISECONDS)
          .join();
      connection.close();
    }

    private void register(RelayAddress address) {
      if (!address.equals(registered)) {
        StaylineClient.waitFor(
            connection.call(
                RelayOperations.REGISTER,
                new RegisterRelay(
                    Release.VERSION,
                    address.url(),
                    address.fingerprint(),
                    address.quicFingerprint())));
        registered = address;
      }
    }

    @Override
    public CompletableFuture<None> admit(AdmitMember request) {
      return connection.call(RelayOperations.ADMIT, request);
    }

    @Override
    public CompletableFuture<None> publish(NoteTrack request) {
      return connection.call(RelayOperations.PUBLISH, request);
    }

    @Override
    public CompletableFuture<None> leave(NoteLeave request) {
      return connection.call(RelayOperations.LEAVE, request);
    }
  }
}
