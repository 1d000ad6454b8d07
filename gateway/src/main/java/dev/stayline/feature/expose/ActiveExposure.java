package dev.stayline.feature.expose;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.config.OwnAddress;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.net.OutboundClient;
import dev.stayline.protocol.operation.ExposeOperations.Expose;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A way in that is set up: the gateway's port on it, and those of previews. Thread-safe. */
public final class ActiveExposure {
  private static final Duration CHECK_WITHIN = Duration.ofSeconds(10);

  /** Tailscale gets its certificate at the first request. */
  private static final Duration FIRST_ANSWER_WITHIN = Duration.ofSeconds(60);

  private record Published(Ports.Open local, @Nullable Tunnel tunnel) {
    void close() {
      if (tunnel != null) {
        tunnel.close();
      }
      local.close().run();
    }
  }

  final Expose choice;
  private final ExposureMethod way;
  private final String host;
  private final int port;
  private final @Nullable TlsIdentity identity;
  private final Published gateway;

  /** By public port. Guarded by this. */
  private final Map<Integer, Published> previews = new HashMap<>();

  /** Returns once its local port listens. Its tunnel may still be connecting. Blocks. */
  ActiveExposure(Expose choice, ExposureMethod way, @Nullable TlsIdentity identity, Ports ports)
      throws IOException {
    this.choice = choice;
    this.way = way;
    this.identity = identity;
    host = way.host();
    port = requireNonNullElse(choice.port(), way.standardPort());
    gateway =
        publish(way, port, false, identity, ports.gatewayAt(urlOf(host, port), way.endsTls()));
  }

  private static Published publish(
      ExposureMethod way,
      int port,
      boolean preview,
      @Nullable TlsIdentity identity,
      Ports.Opener opener)
      throws IOException {
    Ports.Open local;
    try {
      local = opener.open(way.listenAt(port, preview), identity);
    } catch (IOException e) {
      throw new IOException("Cannot listen on port %d (%s)".formatted(port, e.getMessage()), e);
    }
    try {
      return new Published(
          local, way.tunnel(port, local.port(), preview).map(Tunnel::new).orElse(null));
    } catch (RuntimeException e) {
      local.close().run();
      throw e;
    }
  }

  private static URI urlOf(String host, int port) {
    return URI.create("https://" + OwnAddress.inUrl(host) + (port == 443 ? "" : ":" + port));
  }

  /** On a local network, the machine's address may have changed. */
  public URI url() {
    return urlOf(
        isDirect() && choice.address() == null ? OwnAddress.find().orElse(host) : host, port);
  }

  /** Says whether devices connect straight to this machine. */
  public boolean isDirect() {
    return way instanceof Lan;
  }

  /** Returns the fingerprint that links need, if no authority vouches for the certificate. */
  public @Nullable String pin() {
    return identity == null || choice.domain() != null ? null : identity.fingerprint();
  }

  /**
   * Waits for the tunnel, and asks the public address for this very gateway. Refuses with the
   * cause.
   */
  void check() throws InterruptedException {
    if (gateway.tunnel() != null) {
      gateway.tunnel().awaitReady();
    }
    // No proxy can reach a private network.
    Map<String, String> environment = new HashMap<>(System.getenv());
    environment
        .keySet()
        .removeIf(name -> !(way instanceof SshServer) && name.matches("(?i).*_proxy"));
    try (OutboundClient client =
        new OutboundClient(environment, identity == null ? null : identity.fingerprint())) {
      int status =
          client
              .send(
                  HttpRequest.newBuilder(url().resolve("/healthz"))
                      .timeout(way.endsTls() ? FIRST_ANSWER_WITHIN : CHECK_WITHIN)
                      .build(),
                  HttpResponse.BodyHandlers.discarding())
              .statusCode();
      if (status != 200) {
        throw new IOException("it answers with status " + status);
      }
    } catch (IOException e) {
      throw unreachable(url(), port, e);
    }
  }

  private StaylineException unreachable(URI url, int publicPort, IOException e) {
    return e instanceof SSLException && identity != null
        ? ErrorCode.NOT_AVAILABLE.because("Another program answers at %s. Choose another port", url)
        : ErrorCode.NOT_AVAILABLE.because(
            "%s does not lead to this gateway (%s). %s",
            url,
            requireNonNullElse(e.getMessage(), "nothing answers there"),
            way.whyUnreachable(publicPort));
  }

  /**
   * Offers a preview's port at the same number, unless it is offered already, and returns its
   * origin. Blocks.
   */
  public synchronized String publishPreview(int previewPort, Ports.Opener opener)
      throws IOException {
    URI origin = urlOf(url().getHost(), previewPort);
    if (!previews.containsKey(previewPort)) {
      Published published = publish(way, previewPort, true, identity, opener);
      previews.put(previewPort, published);
      try (Socket probe = new Socket()) {
        if (published.tunnel() != null) {
          published.tunnel().awaitReady();
        }
        probe.connect(
            new InetSocketAddress(origin.getHost(), previewPort), (int) CHECK_WITHIN.toMillis());
      } catch (IOException | StaylineException e) {
        withdrawPreview(previewPort);
        throw ErrorCode.NOT_AVAILABLE.because(
            "A preview needs a port of its own, from those under [previews] ports. %s",
            (e instanceof IOException failure ? unreachable(origin, previewPort, failure) : e)
                .getMessage());
      }
    }
    return origin.toString();
  }

  public synchronized void withdrawPreview(int previewPort) {
    Optional.ofNullable(previews.remove(previewPort)).ifPresent(Published::close);
  }

  Optional<String> problem() {
    return Optional.ofNullable(gateway.tunnel()).map(Tunnel::problem);
  }

  synchronized void close() {
    gateway.close();
    List.copyOf(previews.keySet()).forEach(this::withdrawPreview);
  }
}
