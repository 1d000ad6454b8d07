package dev.stayline.core;

import java.net.http.HttpClient;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The client for requests to providers, push services and webhooks. It follows no redirect, which
 * could leak a key, and sends no POST twice. Thread-safe.
 */
public final class OutboundHttp implements AutoCloseable {
  private static final Duration CONNECT_WITHIN = Duration.ofSeconds(10);

  private @Nullable HttpClient client;

  /** Made at first use, since many gateways never need its thread. */
  public synchronized HttpClient client() {
    if (client == null) {
      client =
          HttpClient.newBuilder()
              .version(HttpClient.Version.HTTP_1_1)
              .followRedirects(HttpClient.Redirect.NEVER)
              .connectTimeout(CONNECT_WITHIN)
              .build();
    }
    return client;
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      client.shutdownNow();
    }
  }
}
