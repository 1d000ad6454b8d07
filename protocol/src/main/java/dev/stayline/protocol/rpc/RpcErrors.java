package dev.stayline.protocol.rpc;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.json.Json;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Turns failures into JSON-RPC error objects and back. */
public final class RpcErrors {
  public static final int METHOD_NOT_FOUND = -32601;
  public static final int INTERNAL_ERROR = -32603;
  public static final int SERVER_ERROR = -32000;

  private static final Map<String, Integer> NUMBERS =
      Map.of(
          ErrorCode.PARSE_ERROR.code(), -32700,
          ErrorCode.INVALID_REQUEST.code(), -32600,
          ErrorCode.UNKNOWN_METHOD.code(), METHOD_NOT_FOUND,
          ErrorCode.INVALID_PARAMS.code(), -32602,
          ErrorCode.CANCELLED.code(), -32800);

  private RpcErrors() {}

  public static JsonNode encode(Failure failure) {
    return encode(failure, SERVER_ERROR);
  }

  /**
   * Encodes a failure. An agent's own error passes through unchanged.
   *
   * @param otherwise the number for a code that JSON-RPC has none for
   */
  public static JsonNode encode(Failure failure, int otherwise) {
    if (failure.is(ErrorCode.AGENT_ERROR) && failure.agentError() != null) {
      return failure.agentError();
    }
    ObjectNode error =
        Json.object()
            .put("code", NUMBERS.getOrDefault(failure.code(), otherwise))
            .put("message", failure.message());
    ObjectNode data = error.putObject("data").put("code", failure.code());
    if (failure.agentError() != null) {
      data.set("agentError", failure.agentError());
    }
    return error;
  }

  public static Failure decode(JsonNode error) {
    String message = Json.text(error, "message", error.toString());
    String code = Json.text(error.path("data"), "code");
    return code == null
        ? new Failure(ErrorCode.AGENT_ERROR.code(), message, error)
        : new Failure(code, message, Json.member(error.path("data"), "agentError"));
  }
}
