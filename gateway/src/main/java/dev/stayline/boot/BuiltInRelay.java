package dev.stayline.boot;

import dev.stayline.door.moq.MediaDoor;
import dev.stayline.door.moq.RelayProxy;
import dev.stayline.feature.room.RoomFeature;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import java.net.URI;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The relay behind the gateway's own {@code /moq}. */
final class BuiltInRelay implements RoomFeature.OwnRelay {
  private final MediaDoor media;
  private final PublicEndpoint endpoint;
  private final boolean quic;

  /** Guarded by this. */
  private RelayProxy.@Nullable Target keeper;

  BuiltInRelay(MediaDoor media, PublicEndpoint endpoint, boolean quic) {
    this.media = media;
    this.endpoint = endpoint;
    this.quic = quic;
  }

  @Override
  public RelayAddress address() {
    return endpoint.relayAddress(media, true, quic);
  }

  @Override
  public synchronized void divertTo(@Nullable StoredHost host) {
    RelayProxy.Target now =
        host == null ? null : RelayProxy.Target.of(URI.create(host.url()), host.fingerprint());
    if (!Objects.equals(now, keeper)) {
      media.divert(now == null ? null : new RelayProxy(now));
    }
    keeper = now;
  }

  @Override
  public void restart() {
    media.restart();
  }

  @Override
  public void close() {
    media.close();
  }
}
