package dev.stayline.cli.dev;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.synthetic.RoomClient;
import dev.stayline.room.transport.MediaThread;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One connection to a room service, and the way from there to its relay. */
public final class RoomServiceConnection implements RoomClient, AutoCloseable {
  private final Endpoint endpoint;
  private final Connector connector;
  private final Connection connection;

  public RoomServiceConnection(Endpoint endpoint, Connector connector) {
    this.endpoint = endpoint;
    this.connector = connector;
    this.connection = connector.toService(endpoint);
  }

  @Override
  public <I extends Record, O extends Record> O call(Operation<I, O> operation, I input) {
    return StaylineClient.waitFor(connection.call(operation, input));
  }

  @Override
  public CompletableFuture<Participant> connect(
      RoomClient.Route way, MediaThread thread, Function<Multiplexer, Participant> participant) {
    RelayAddress relay = way.relay();
    // The name by which this client knows the gateway works from here, and the gateway's own may
    // not.
    if (relay.builtIn() && endpoint instanceof Endpoint.Remote remote) {
      relay =
          new RelayAddress(
              remote.url().toString().replaceFirst("/*$", "/moq"),
              true,
              remote.fingerprint(),
              relay.quicFingerprint());
    }
    return connector.toRelay(
        new RoomClient.Route(relay, way.transport(), way.impairment()), thread, participant);
  }

  @Override
  public void close() {
    connection.close();
  }
}
