package dev.stayline.notify;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Posts to other people's servers: a few times at most, and never after a redirect. Thread-safe.
 */
public final class Courier implements AutoCloseable {
  /** The status of a request that got no answer. */
  static final int NO_ANSWER = 0;

  private static final int ATTEMPTS = 3;
  private static final int MAX_UNDER_WAY = 256;
  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(10);

  private final Semaphore room = new Semaphore(MAX_UNDER_WAY);
  private @Nullable HttpClient client;
  private volatile boolean closed;

  /** Returns the last status. It never fails, since an exception could quote a secret URL. */
  CompletableFuture<Integer> post(HttpRequest.Builder request) {
    return room.tryAcquire()
        ? attempt(request.timeout(ANSWER_WITHIN).build(), 1).whenComplete((_, _) -> room.release())
        : completedFuture(NO_ANSWER);
  }

  private CompletableFuture<Integer> attempt(HttpRequest request, int number) {
    return client()
        .sendAsync(request, HttpResponse.BodyHandlers.discarding())
        .orTimeout(2 * ANSWER_WITHIN.toSeconds(), TimeUnit.SECONDS)
        .handle((response, _) -> Optional.ofNullable(response))
        .thenCompose(response -> {
          int status = response.map(HttpResponse::statusCode).orElse(NO_ANSWER);
          if (number == ATTEMPTS
              || closed
              || (status != NO_ANSWER && status != 429 && status < 500)) {
            return completedFuture(status);
          }
          long seconds =
              response
                  .flatMap(each -> each.headers().firstValue("retry-after"))
                  .filter(text -> text.matches("\\d{1,2}"))
                  .map(Long::parseLong)
                  .orElse(2L * number);
          return completedFuture(status)
              .thenComposeAsync(
                  _ -> attempt(request, number + 1),
                  CompletableFuture.delayedExecutor(seconds, TimeUnit.SECONDS));
        });
  }

  static String describe(int status) {
    return status == NO_ANSWER ? "did not answer" : "answered with HTTP status " + status;
  }

  /** Made at first use, since most gateways never need its thread. */
  private synchronized HttpClient client() {
    if (client == null) {
      client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    }
    return client;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (client != null) {
      client.shutdownNow();
    }
  }
}
