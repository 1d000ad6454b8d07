package dev.stayline.protocol.net;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.proof.PinnedTrust;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilderException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * The client for every call that leaves this program. It takes its proxies and certificate
 * authorities from the environment. It follows no redirect, which could leak a key, and sends no
 * POST twice. Thread-safe.
 */
public final class OutboundClient implements AutoCloseable {
  /** The HTTP status with which a proxy asks for a login. */
  public static final int PROXY_REFUSED = 407;

  public static final String PROXY_NEEDS_LOGIN =
      "the proxy wants a user and a password, or refuses those given. Set HTTPS_PROXY or HTTP_PROXY to http://USER:PASSWORD@HOST:PORT";

  private static final Duration CONNECT_WITHIN = Duration.ofSeconds(10);
  private static final String PROXY_LOGIN = "Proxy-Authorization";

  static {
    // Java would keep a proxy's password from a tunnel. It reads this once, for its first client.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
  }

  private final Map<String, String> environment;
  private final Proxies proxies;
  private final @Nullable String fingerprint;

  /** By whether they speak TLS. Each has a thread, and the authorities take time to read. */
  private final Map<Boolean, HttpClient> clients = new HashMap<>();

  /** With a {@code fingerprint}, it trusts that one certificate and no authority. */
  public OutboundClient(Map<String, String> environment, @Nullable String fingerprint) {
    this.environment = environment;
    this.fingerprint = fingerprint;
    proxies = new Proxies(environment);
  }

  public <T> HttpResponse<T> send(HttpRequest request, HttpResponse.BodyHandler<T> body)
      throws IOException, InterruptedException {
    return clientFor(request.uri()).send(withProxyLogin(request), body);
  }

  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, HttpResponse.BodyHandler<T> body) {
    try {
      return clientFor(request.uri()).sendAsync(withProxyLogin(request), body);
    } catch (IOException e) {
      return failedFuture(new CompletionException(e));
    }
  }

  /** {@code prepare} adds the headers and the time-out. */
  public CompletableFuture<WebSocket> openWebSocket(
      URI target, Consumer<WebSocket.Builder> prepare, WebSocket.Listener listener) {
    try {
      WebSocket.Builder builder = clientFor(target).newWebSocketBuilder();
      proxyLogin(target).ifPresent(login -> builder.header(PROXY_LOGIN, login));
      prepare.accept(builder);
      return builder.buildAsync(target, listener);
    } catch (IOException e) {
      return failedFuture(new CompletionException(e));
    }
  }

  /**
   * Java gives this header to the proxy alone. An {@code Authenticator} would turn a server's own
   * 401 into an exception, and lose its reason.
   */
  private HttpRequest withProxyLogin(HttpRequest request) throws BadSettingException {
    return proxyLogin(request.uri())
        .map(login ->
            HttpRequest.newBuilder(request, (_, _) -> true).setHeader(PROXY_LOGIN, login).build())
        .orElse(request);
  }

  private Optional<String> proxyLogin(URI target) throws BadSettingException {
    return proxies.choose(target).map(Proxies.Choice::authorization);
  }

  static boolean isSecure(URI target) {
    return target.getScheme().matches("(?i)https|wss");
  }

  /** For a library that sends its own requests. It is closed with this. */
  public synchronized HttpClient clientFor(URI target) throws IOException {
    HttpClient client = clients.get(isSecure(target));
    if (client == null) {
      HttpClient.Builder builder =
          HttpClient.newBuilder()
              .version(HttpClient.Version.HTTP_1_1)
              .followRedirects(HttpClient.Redirect.NEVER)
              .connectTimeout(CONNECT_WITHIN)
              .proxy(proxies);
      client = (isSecure(target) ? builder.sslContext(trust()) : builder).build();
      clients.put(isSecure(target), client);
    }
    return client;
  }

  private SSLContext trust() throws IOException {
    if (fingerprint != null) {
      return PinnedTrust.context(fingerprint);
    }
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, Authorities.of(environment).getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK has TLS", e);
    }
  }

  /**
   * Says why a call of this process failed, if its proxy or its authorities are to blame. The words
   * quote neither the target nor a secret.
   */
  public static Optional<String> explain(URI target, Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertPathBuilderException) {
        return Optional.of(
            "no known authority has signed its certificate. SSL_CERT_FILE can name a file with a private one");
      }
      if (cause instanceof BadSettingException) {
        return Optional.ofNullable(cause.getMessage());
      }
    }
    try {
      String message = Objects.toString(thrown.getMessage(), "");
      return new Proxies(System.getenv())
          .choose(target)
          .filter(_ ->
              thrown instanceof ConnectException
                  || thrown instanceof HttpConnectTimeoutException
                  || message.startsWith("Tunnel failed"))
          .map(proxy ->
              "the proxy in %s %s. NO_PROXY lists the hosts that need none"
                  .formatted(
                      proxy.variable(),
                      message.startsWith("Tunnel failed")
                          ? "did not connect to it (" + message + ")"
                          : "does not answer"));
    } catch (BadSettingException e) {
      return Optional.ofNullable(e.getMessage());
    }
  }

  @Override
  public synchronized void close() {
    clients.values().forEach(HttpClient::shutdownNow);
  }
}
