package dev.stayline.protocol;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Why something failed.
 *
 * @param code stable and kebab-case; see {@link ErrorCode}
 * @param agentError the agent's own JSON-RPC error, unchanged, where there was one
 */
public record Failure(String code, String message, @Nullable JsonNode agentError) {
  public boolean is(ErrorCode other) {
    return code.equals(other.code());
  }
}
