package dev.stayline.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.net.OutboundClient;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.wire.EventStreamDecoder;
import dev.stayline.protocol.wire.ProviderReplies;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Calls a model through the bridge, and tries again where that can help. Interrupting a call
 * cancels it.
 */
record ProviderClient(String name, String url, String credential, ModelApi api) {
  private static final int ATTEMPTS = 4;
  private static final int ERROR_BYTES = 1 << 16;
  private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(2);

  /** The bridge is the gateway, which may be restarting. */
  private static final Duration GATEWAY_BACK_WITHIN = Duration.ofMinutes(10);

  private static final Pattern FULL =
      Pattern.compile("(?is).*(context.(length|size|window)|maximum context|prompt is too long).*");
  private static final OutboundClient HTTP = new OutboundClient(System.getenv(), null);

  /** An attempt has failed in a way that the next may not. */
  private static final class RetryableFailure extends Exception {
    private static final long serialVersionUID = 1;
    final @Nullable Duration retryAfter;

    RetryableFailure(String message, @Nullable Duration retryAfter) {
      super(message);
      this.retryAfter = retryAfter;
    }
  }

  /**
   * For a provider whose models nobody has named. One that does not list any, as some local
   * servers, takes any name.
   */
  String onlyModel() throws InterruptedException {
    List<String> names;
    try {
      HttpResponse<InputStream> response = send(request("/models").build());
      try (InputStream list = response.body()) {
        if (response.statusCode() != 200 && response.statusCode() != 404) {
          throw refusal(response.statusCode(), messageIn(list));
        }
        names =
            Json.MAPPER
                .readTree(list)
                .path("data")
                .valueStream()
                .map(model -> Json.text(model, "id", ""))
                .toList();
      }
    } catch (IOException | JacksonException e) {
      names = List.of();
    }
    if (names.size() > 1) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The provider has several models. Name the ones to use in its settings, and start a new session. It has: %s",
          Excerpt.of(String.join(", ", names), 500));
    }
    return names.isEmpty() ? "default" : names.getFirst();
  }

  /** Asks a model for its next reply. Each attempt fills a new one from {@code replies}. */
  ModelApi.Reply ask(
      ModelContext.Model model, ModelContext context, Supplier<ModelApi.Reply> replies)
      throws InterruptedException {
    ObjectNode body =
        api.request(context, model, Tools.DEFINITIONS)
            .put("model", model.name())
            .put("stream", true);
    for (int attempt = 1; ; attempt++) {
      try {
        return attempt(body, replies);
      } catch (RetryableFailure failure) {
        Duration pause =
            requireNonNullElse(failure.retryAfter, FIRST_PAUSE.multipliedBy(1L << (attempt - 1)));
        if (pause.compareTo(LONGEST_PAUSE) > 0) {
          throw ErrorCode.PROVIDER_FAILED.because(
              "%s. It asks to be tried again in %d s", failure.getMessage(), pause.toSeconds());
        }
        if (attempt == ATTEMPTS) {
          throw ErrorCode.PROVIDER_FAILED.because(
              "%s (tried %d times)", failure.getMessage(), ATTEMPTS);
        }
        Thread.sleep(pause);
      }
    }
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(url + path))
        .header("Authorization", "Bearer " + credential)
        .header("Content-Type", "application/json");
  }

  private static HttpResponse<InputStream> send(HttpRequest request)
      throws IOException, InterruptedException {
    for (long deadline = System.nanoTime() + GATEWAY_BACK_WITHIN.toNanos();
        ;
        Thread.sleep(FIRST_PAUSE)) {
      try {
        return HTTP.send(request, HttpResponse.BodyHandlers.ofInputStream());
      } catch (ConnectException away) {
        if (System.nanoTime() - deadline > 0) {
          throw ErrorCode.UNREACHABLE.because(
              "The gateway's model bridge has been away for %d minutes",
              GATEWAY_BACK_WITHIN.toMinutes());
        }
      }
    }
  }

  private ModelApi.Reply attempt(ObjectNode request, Supplier<ModelApi.Reply> replies)
      throws RetryableFailure, InterruptedException {
    try {
      HttpResponse<InputStream> response =
          send(
              request(api.path())
                  .POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(request)))
                  .build());
      try (InputStream body = response.body()) {
        int status = response.statusCode();
        if (status != 200) {
          String said = messageIn(body);
          if ((status == 408 || status == 429 || status >= 500) && !FULL.matcher(said).matches()) {
            throw new RetryableFailure(
                "The model call failed with HTTP status %d: %s".formatted(status, said),
                retryAfter(response).orElse(null));
          }
          if (api.adapt(request, said)) {
            return attempt(request, replies);
          }
          throw refusal(status, said);
        }
        return stream(body, replies.get());
      }
    } catch (IOException | JacksonException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      throw new RetryableFailure("The model's reply was cut off or garbled", null);
    }
  }

  private ModelApi.Reply stream(InputStream body, ModelApi.Reply reply)
      throws IOException, RetryableFailure {
    EventStreamDecoder events =
        new EventStreamDecoder(data -> {
          JsonNode error =
              data.equals("[DONE]") ? null : api.read(Json.MAPPER.readTree(data), reply);
          if (error != null) {
            throw refusal("part of the way", ProviderReplies.reasonIn(error.toString()));
          }
        });
    // The end of the body, each byte as one character. An error may be there, outside any event.
    StringBuilder end = new StringBuilder();
    byte[] chunk = new byte[8192];
    try {
      for (int count; (count = body.read(chunk)) >= 0; ) {
        end.append(new String(chunk, 0, count, ISO_8859_1))
            .delete(0, Math.max(0, end.length() - ERROR_BYTES));
        events.feed(chunk, count);
      }
      events.finish();
    } catch (IOException | JacksonException e) {
      if (Thread.currentThread().isInterrupted() || outsideEvents(end).isEmpty()) {
        throw e;
      }
    }
    if (reply.stopReason != null) {
      return reply;
    }
    String said = ProviderReplies.reasonIn(outsideEvents(end));
    if (FULL.matcher(said).matches()) {
      throw refusal("part of the way", said);
    }
    throw new RetryableFailure(
        said.isEmpty()
            ? "The provider ended its reply before it was complete, and gave no reason. Its own log may have one: Ollama does this when its model crashes, runs out of memory or writes a tool call that it cannot parse"
            : "The provider ended its reply before it was complete, and said: " + said,
        null);
  }

  /** Returns what follows the last line that belongs to an event stream. */
  private static String outsideEvents(StringBuilder end) {
    return String.join(
            "\n",
            new String(end.toString().getBytes(ISO_8859_1), UTF_8)
                .lines().toList().reversed().stream()
                    .takeWhile(line -> !line.matches("(?s)(data|event|id|retry)?:.*"))
                    .toList()
                    .reversed())
        .strip();
  }

  private static StaylineException refusal(int status, String said) {
    return refusal(
        "with HTTP status " + status,
        said
            + switch (status) {
              case 401 ->
                  "\nCheck the provider's key: `stayline providers add --help` says how to give one.";
              case 404 ->
                  "\nCheck the model's name, and the provider's URL in `stayline providers`: it usually ends with /v1.";
              default -> "";
            });
  }

  private static StaylineException refusal(String how, String said) {
    return FULL.matcher(said).matches()
        ? ErrorCode.PROVIDER_FAILED.because(
            "The conversation no longer fits the model's context. Start a new session, or choose a model with a larger one. The provider said: %s",
            said)
        : ErrorCode.PROVIDER_FAILED.because("The model call failed %s: %s", how, said);
  }

  private static String messageIn(InputStream body) throws IOException {
    return ProviderReplies.reasonIn(new String(body.readNBytes(ERROR_BYTES), UTF_8));
  }

  /** The header is a number of seconds, or a date. */
  private static Optional<Duration> retryAfter(HttpResponse<?> response) {
    try {
      return response
          .headers()
          .firstValue("retry-after")
          .map(value ->
              value.matches("\\d{1,9}")
                  ? Duration.ofSeconds(Long.parseLong(value))
                  : Duration.between(
                      Instant.now(),
                      ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME)
                          .toInstant()));
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }
}
