package dev.stayline.protocol.rpc;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What a JSON-RPC message that cannot be parsed says of itself, which is enough to answer it.
 *
 * @param id null if the message has none that can be read
 * @param isReply whether it has a result or an error, and no method
 * @param idleSession the session that it reports as idle, which is how a turn ends in ACP v2
 */
public record Envelope(
    @Nullable JsonNode id, @Nullable String method, boolean isReply, @Nullable String idleSession) {
  public Envelope(@Nullable JsonNode id, @Nullable String method, boolean isReply) {
    this(id, method, isReply, null);
  }

  public static Envelope of(byte[] bytes, int start, int end) {
    EnvelopeScanner scanner = new EnvelopeScanner();
    scanner.feed(bytes, start, end);
    return scanner.envelope();
  }

  /** Says whether the rest of the message could add nothing. */
  public boolean isComplete() {
    return id != null && (method != null || isReply);
  }
}
