package dev.stayline.feature.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.event.EventData.ModelUsed;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the tokens that a reply reports as it streams past, in any of the four APIs. */
final class TokenMeter {
  /** An event, or a reply that is not streamed, of more than this is passed on unread. */
  private static final int MAX_PIECE_BYTES = 8 << 20;

  private static final int BYTES_PER_TOKEN = 4;

  private final boolean events;
  private final ByteSink piece = new ByteSink(1024);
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

  void take(byte[] chunk) {
    bytes += chunk.length;
    for (int start = 0; start < chunk.length; ) {
      int lineEnd = events ? ByteScan.indexOf('\n', chunk, start, chunk.length) : -1;
      int end = lineEnd < 0 ? chunk.length : lineEnd + 1;
      if (piece.size() < MAX_PIECE_BYTES) {
        piece.add(chunk, start, end);
      }
      if (lineEnd >= 0) {
        readPiece();
      }
      start = end;
    }
  }

  private void readPiece() {
    String text = new String(piece.array(), 0, piece.size(), UTF_8);
    piece.clear();
    if (events && !text.startsWith("data:")) {
      return;
    }
    eventCount++;
    if (text.contains("\"usage")) {
      try {
        JsonNode json = Json.INBOUND.readTree(events ? text.substring("data:".length()) : text);
        (json.isArray() ? json.valueStream() : Stream.of(json)).forEach(this::read);
      } catch (JacksonException notJson) {
        eventCount--;
      }
    }
  }

  /** Every API reports totals so far, so the largest is the last. */
  private void read(JsonNode json) {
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

  /**
   * Returns what the call cost.
   *
   * @param billedBytes the size of a request that a model has worked on, or 0. If the reply says
   *     nothing, tokens are estimated from it
   */
  ModelUsed result(String provider, int status, long billedBytes, boolean complete) {
    readPiece();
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
        bytes);
  }
}
