package dev.stayline.boot;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.door.Doors;
import dev.stayline.door.preview.PreviewDoor;
import dev.stayline.door.tls.Certificates;
import dev.stayline.feature.expose.ActiveExposure;
import dev.stayline.feature.expose.Ports;
import dev.stayline.feature.expose.TlsIdentity;
import dev.stayline.feature.preview.Preview;
import dev.stayline.feature.preview.Previews;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * A preview's port beside the gateway's own and, once a browser from there asks for it, on the way
 * in. Thread-safe.
 */
final class PreviewPorts implements Previews.Door {
  private final PublicEndpoint endpoint;
  private final Doors doors;
  private final Preview preview;
  private final List<PreviewDoor> open = new CopyOnWriteArrayList<>();

  /** Blocks. */
  PreviewPorts(PublicEndpoint endpoint, Doors doors, Preview preview) throws IOException {
    this.endpoint = endpoint;
    this.doors = doors;
    this.preview = preview;
    open.add(
        doors.listen(
            new InetSocketAddress(endpoint.address.getAddress(), preview.doorPort()),
            preview,
            endpoint.certificates));
  }

  @Override
  public String originFor(@Nullable String host) throws IOException {
    ActiveExposure route = endpoint.route;
    if (route != null
        && (host == null || host.equalsIgnoreCase(route.url().getHost()))
        && !(route.isDirect() && endpoint.address.getAddress().isAnyLocalAddress())) {
      return route.publishPreview(preview.doorPort(), this::openAt);
    }
    URI own = endpoint.ownUrl();
    if (own.getScheme().equals("https") && endpoint.certificates == null) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "This gateway is behind a proxy, which must pass previews on as well. Set url under [previews], or use `stayline forward`");
    }
    return (endpoint.network.tls() ? "https://" : "http://")
        + requireNonNullElse(host, own.getHost())
        + ":"
        + preview.doorPort();
  }

  private Ports.Open openAt(InetSocketAddress address, @Nullable TlsIdentity identity)
      throws IOException {
    PreviewDoor door = doors.listen(address, preview, (Certificates) identity);
    open.add(door);
    return new Ports.Open(
        door.port(),
        () -> {
          open.remove(door);
          door.close();
        });
  }

  @Override
  public boolean isInUse() {
    return open.stream().anyMatch(PreviewDoor::isInUse);
  }

  @Override
  public void expel(String deviceId) {
    open.forEach(door -> door.expel(deviceId));
  }

  @Override
  public void close() {
    Optional.ofNullable(endpoint.route)
        .ifPresent(route -> route.withdrawPreview(preview.doorPort()));
    open.forEach(PreviewDoor::close);
  }
}
