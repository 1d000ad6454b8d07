package dev.stayline.feature.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.event.EventData.ModelUsed;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.wire.EventStreamDecoder;
import dev.stayline.protocol.wire.ProviderReplies;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the tokens that a reply reports as it streams past, in any of the four APIs. */
final class TokenMeter {

  private static final int BYTES_PER_TOKEN = 4;

  /** The last event of a reply in any of the APIs. Quotes in a model's text are escaped. */
  private static final Pattern LAST_EVENT =
      Pattern.compile(
          "^\\[DONE]|\"(finish_reason|finishReason|blockReason)\": ?\"\\w|\"error\": ?[{\"]|\"type\": ?\"(message_stop|error|response\\.(completed|done|incomplete|failed))\"");

  private final boolean events;
  private final EventStreamDecoder stream = new EventStreamDecoder(this::readPiece);

  /** A reply that is not streamed. As with an event, one that is too large is passed on unread. */
  private final ByteSink whole = new ByteSink(0);

  private boolean ended;
  private boolean fromOllama;
  private long bytes;
  private long eventCount;
  private long inputTokens;
  private long outputTokens;

  TokenMeter(boolean events) {
    this.events = events;
  }

  long bytes() {
    return bytes;
  }

  /** Says whether a stream has had the event with which its API ends a reply. */
  boolean hasEnded() {
    return ended;
  }

  void take(byte[] chunk) {
    bytes += chunk.length;
    if (events) {
      stream.feed(chunk, chunk.length);
    } else if (whole.size() < EventStreamDecoder.MAX_EVENT_BYTES) {
      whole.add(chunk);
    }
  }

  private void readPiece(String text) {
    eventCount++;
    ended = ended || (events && LAST_EVENT.matcher(text).find());
    if (text.contains("\"usage")) {
      try {
        JsonNode json = Json.INBOUND.readTree(text);
        (json.isArray() ? json.valueStream() : Stream.of(json)).forEach(this::read);
      } catch (JacksonException notJson) {
        eventCount--;
      }
    }
  }

  /** Every API reports totals so far, so the largest is the last. */
  private void read(JsonNode json) {
    fromOllama |= ProviderReplies.isFromOllama(json);
    for (String place : List.of("/usage", "/usageMetadata", "/response/usage", "/message/usage")) {
      JsonNode usage = json.at(place);
      inputTokens =
          Math.max(
              inputTokens,
              sum(
                  usage,
                  "prompt_tokens",
                  "input_tokens",
                  "cache_creation_input_tokens",
                  "cache_read_input_tokens",
                  "promptTokenCount"));
      outputTokens =
          Math.max(
              outputTokens,
              sum(
                  usage,
                  "completion_tokens",
                  "output_tokens",
                  "candidatesTokenCount",
                  "thoughtsTokenCount"));
    }
  }

  private static long sum(JsonNode usage, String... names) {
    return Arrays.stream(names).mapToLong(name -> Math.max(0, usage.path(name).intValue(0))).sum();
  }

  /** Takes the end of the body. Returns whether that may be the end of a whole reply. */
  boolean finish() {
    if (events) {
      stream.finish();
    } else {
      readPiece(new String(whole.array(), 0, whole.size(), UTF_8));
    }
    return ended || !events;
  }

  /**
   * Returns what the call has cost so far.
   *
   * @param billedBytes the size of a request that a model has worked on, or 0. If the reply says
   *     nothing, tokens are estimated from it
   * @param aborted whether the agent or its user gave the call up
   */
  ModelUsed result(
      String provider, int status, long billedBytes, boolean complete, boolean aborted) {
    boolean estimated =
        billedBytes > 0
            && (inputTokens == 0
                || outputTokens == 0
                || (!complete && outputTokens < eventCount / 2));
    return new ModelUsed(
        provider,
        status,
        estimated && inputTokens == 0 ? billedBytes / BYTES_PER_TOKEN : inputTokens,
        estimated
            ? Math.max(outputTokens, events ? eventCount : bytes / BYTES_PER_TOKEN)
            : outputTokens,
        estimated,
        bytes,
        (billedBytes > 0 && !complete && !aborted) ? true : null);
  }

  /** Says so if Ollama has counted fewer tokens than the request has words, and so dropped some. */
  @Nullable String truncationOf(byte[] request) {
    if (!fromOllama || inputTokens == 0) {
      return null;
    }
    long words =
        IntStream.range(1, request.length)
            .filter(i -> request[i - 1] == ' ' && Character.isLetter(request[i]))
            .count();
    return inputTokens < words * 3 / 4 ? ProviderReplies.truncation(inputTokens) : null;
  }
}
