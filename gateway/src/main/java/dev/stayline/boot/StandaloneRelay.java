package dev.stayline.boot;

import dev.stayline.door.moq.MediaDoor;
import dev.stayline.feature.room.RoomSettings;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.room.relay.Relay;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A media relay with ports of its own and no gateway. Its owner connects it to a room service. */
public final class StandaloneRelay implements AutoCloseable {
  private static final InetSocketAddress STANDARD_ADDRESS =
      new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 7830);

  private final PublicEndpoint endpoint;
  private final MediaDoor media;
  private final boolean quic;

  /**
   * Returns once it listens. It takes limits from the home's configuration, but not {@code
   * [network]}, which is the gateway's.
   */
  public StandaloneRelay(NetworkFlags serving, Home home) throws IOException, ConfigException {
    Config config = Features.readConfig(home.configFile());
    RoomSettings rooms = config.settings(RoomSettings.class);
    endpoint =
        new PublicEndpoint(serving, Network.at(STANDARD_ADDRESS, false, rooms.relayUrl()), home);
    media = new MediaDoor(config.limits(), _ -> {});
    quic = rooms.quic();
    try {
      endpoint.open(media::listen);
    } catch (IOException e) {
      media.close();
      throw e;
    }
  }

  public Relay relay() {
    return media.relay();
  }

  /** Takes up any new certificates, and says how to reach the relay now. Blocks. */
  public RelayAddress refresh() {
    endpoint.reloadCertificate();
    return endpoint.relayAddress(media, false, quic);
  }

  @Override
  public void close() {
    media.close();
  }
}
