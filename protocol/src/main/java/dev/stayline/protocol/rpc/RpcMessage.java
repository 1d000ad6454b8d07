package dev.stayline.protocol.rpc;

import dev.stayline.protocol.json.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** One JSON-RPC 2.0 message. */
public sealed interface RpcMessage {
  /** Withdraws a request, in either direction. Its parameter is {@code requestId}. */
  String CANCEL = "$/cancel_request";

  /** Absent parameters are the missing node. */
  record Request(JsonNode id, String method, JsonNode params) implements RpcMessage {}

  record Notification(String method, JsonNode params) implements RpcMessage {}

  record Result(JsonNode id, JsonNode result) implements RpcMessage {}

  record Refusal(JsonNode id, JsonNode error) implements RpcMessage {}

  /** Returns the message in this JSON, if it is one. */
  static Optional<RpcMessage> of(JsonNode json) {
    JsonNode id = json.path("id");
    if (!(id.isMissingNode() || id.isNull() || id.isString() || id.isNumber())) {
      return Optional.empty();
    }
    String method = Json.text(json, "method");
    if (method != null) {
      JsonNode params = json.path("params");
      return Optional.of(
          id.isMissingNode() ? new Notification(method, params) : new Request(id, method, params));
    }
    if (id.isMissingNode() || json.has("method")) {
      return Optional.empty();
    }
    if (json.hasNonNull("error")) {
      return Optional.of(new Refusal(id, json.path("error")));
    }
    return json.has("result") ? Optional.of(new Result(id, json.path("result"))) : Optional.empty();
  }

  static byte[] request(Object id, String method, Object params) {
    return encode("id", id, "method", method, "params", params);
  }

  static byte[] notification(String method, Object params) {
    return encode("method", method, "params", params);
  }

  static byte[] result(JsonNode id, Object result) {
    return encode("id", id, "result", result);
  }

  static byte[] refusal(JsonNode id, JsonNode error) {
    return encode("id", id, "error", error);
  }

  private static byte[] encode(Object... namesAndValues) {
    Map<Object, Object> message = new LinkedHashMap<>();
    message.put("jsonrpc", "2.0");
    for (int i = 0; i < namesAndValues.length; i += 2) {
      message.put(namesAndValues[i], namesAndValues[i + 1]);
    }
    return Json.bytes(message);
  }
}
