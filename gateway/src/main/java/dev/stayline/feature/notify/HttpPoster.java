package dev.stayline.feature.notify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.OutboundHttp;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.net.OutboundClient;
import dev.stayline.protocol.text.Excerpt;
import java.io.ByteArrayOutputStream;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** Posts to other people's servers, and follows no redirect. Thread-safe. */
record HttpPoster(OutboundHttp http) {
  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(10);
  private static final int BODY_BYTES = 1024;
  private static final int REASON_LENGTH = 200;

  /**
   * How a post ended.
   *
   * @param status 0 if there was no answer
   * @param reason the server's own words for a refusal, or empty
   * @param retryAfter how long the server asks us to wait
   */
  record Answer(int status, String reason, Duration retryAfter) {
    static Answer none(String reason) {
      return new Answer(0, reason, Duration.ZERO);
    }

    boolean isTaken() {
      return status / 100 == 2;
    }

    boolean isWorthRetrying() {
      return status == 0 || status == 408 || status == 429 || status >= 500;
    }

    Answer withoutReason() {
      return new Answer(status, "", retryAfter);
    }

    String describe() {
      return (status == 0 ? "did not answer" : "answered with HTTP status " + status)
          + (reason.isEmpty() ? "" : " (" + reason + ")");
    }
  }

  /** It never fails, since an exception could quote a secret URL. */
  CompletableFuture<Answer> post(HttpRequest.Builder request) {
    HttpRequest post = request.timeout(ANSWER_WITHIN).build();
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    CompletableFuture<HttpResponse<Void>> sent =
        http.client()
            .sendAsync(
                post,
                HttpResponse.BodyHandlers.ofByteArrayConsumer(part ->
                    part.ifPresent(bytes ->
                        body.write(bytes, 0, Math.min(bytes.length, BODY_BYTES - body.size())))));
    return sent.copy()
        .orTimeout(2 * ANSWER_WITHIN.toSeconds(), TimeUnit.SECONDS)
        .thenApply(response ->
            new Answer(
                response.statusCode(),
                reasonIn(body.toString(UTF_8)),
                retryAfter(response.headers())))
        .exceptionally(failure -> {
          sent.cancel(true);
          return Answer.none(
              OutboundClient.explain(post.uri(), requireNonNullElse(failure.getCause(), failure))
                  .orElse(""));
        });
  }

  private static Duration retryAfter(HttpHeaders headers) {
    String seconds = headers.firstValue("retry-after").orElse("");
    return Duration.ofSeconds(seconds.matches("\\d{1,9}") ? Long.parseLong(seconds) : 0);
  }

  /**
   * Apple's service gives {@code reason} in JSON, Mozilla's {@code message}, and Google's plain
   * text.
   */
  private static String reasonIn(String body) {
    JsonNode json = Json.treeOrMissing(body);
    String reason = Json.text(json, "reason", Json.text(json, "message", body));
    return Excerpt.of(reason, REASON_LENGTH);
  }
}
