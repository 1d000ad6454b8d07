package dev.stayline.protocol.wire;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads what providers say besides a model's words, each in its own way. */
public final class ProviderReplies {
  private static final int REASON_LENGTH = 500;
  private static final int MAX_WRAPPINGS = 8;

  private ProviderReplies() {}

  /** Returns the reason in the body of an error, with that of any error that it wraps. */
  public static String reasonIn(String body) {
    return Excerpt.of(unwrap(body, MAX_WRAPPINGS), REASON_LENGTH);
  }

  /** Returns nothing for a body that tells of no error. */
  public static String reasonIn(JsonNode body) {
    return Excerpt.of(unwrap(body, MAX_WRAPPINGS), REASON_LENGTH);
  }

  private static String unwrap(String text, int depth) {
    String reason = depth == 0 ? "" : unwrap(Json.treeOrMissing(text), depth - 1);
    return reason.isBlank() ? text.strip() : reason;
  }

  /**
   * Gemini puts its error in an array, and OpenRouter has another provider's as text in its own.
   */
  private static String unwrap(JsonNode error, int depth) {
    if (error.isString()) {
      return unwrap(error.stringValue(), depth);
    }
    return (error.isArray()
            ? error.valueStream()
            : Stream.of("/message", "/error", "/detail", "/metadata/raw").map(error::at))
        .filter(part -> !part.isMissingNode())
        .map(part -> unwrap(part, depth))
        .filter(reason -> !reason.isBlank())
        .distinct()
        .collect(joining(": "));
  }

  public static boolean isFromOllama(JsonNode chunk) {
    return "fp_ollama".equals(Json.text(chunk, "system_fingerprint"));
  }

  /** Says what to do about a server that drops the start of a conversation to make it fit. */
  public static String truncation(long tokensRead) {
    return "The model was shown only %d tokens of the conversation: its server drops the start when the context is full. For Ollama, set OLLAMA_CONTEXT_LENGTH=64000 or more where `ollama serve` runs, and restart it."
        .formatted(tokensRead);
  }
}
