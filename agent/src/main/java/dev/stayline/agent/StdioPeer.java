package dev.stayline.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.RequestOpened.Answer;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An agent's ACP client, on standard input and output. Each request is served on a thread of its
 * own.
 */
final class StdioPeer {
  /** An agent's methods. */
  interface Methods {
    /**
     * Called in the order of arrival. The work that it returns may take any time. Null is for an
     * unknown method.
     */
    @Nullable Callable<Object> request(String method, JsonNode params);

    void cancel(String sessionId);
  }

  private final PrintStream out = System.out;
  private final Map<Long, CompletableFuture<JsonNode>> pending = new ConcurrentHashMap<>();
  private final AtomicLong lastId = new AtomicLong();

  /** Returns at the end of input. */
  void serve(Methods methods) throws IOException {
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      switch (parse(line)) {
        case RpcMessage.Request(JsonNode id, String method, JsonNode params) -> {
          Callable<Object> work = methods.request(method, params);
          Thread.ofVirtual().start(() -> write(outcome(id, method, work)));
        }
        case RpcMessage.Notification(String method, JsonNode params) -> {
          if (method.equals("session/cancel")) {
            methods.cancel(Json.text(params, "sessionId", ""));
          }
        }
        case RpcMessage.Result(JsonNode id, JsonNode result) -> settle(id, result);
        case RpcMessage.Refusal(JsonNode id, _) -> settle(id, MissingNode.getInstance());
        case null ->
            write(
                RpcMessage.refusal(
                    NullNode.getInstance(),
                    RpcErrors.encode(
                        ErrorCode.PARSE_ERROR.because("Not a JSON-RPC message").failure())));
      }
    }
  }

  private static @Nullable RpcMessage parse(String line) {
    try {
      return RpcMessage.of(Json.MAPPER.readTree(line)).orElse(null);
    } catch (JacksonException e) {
      return null;
    }
  }

  private static byte[] outcome(JsonNode id, String method, @Nullable Callable<Object> work) {
    try {
      if (work == null) {
        throw ErrorCode.UNKNOWN_METHOD.because("Method not found: %s", method);
      }
      return RpcMessage.result(id, work.call());
    } catch (Exception | VirtualMachineError e) {
      Failure failure =
          StaylineException.in(e).orElseGet(() -> ErrorCode.INTERNAL.because("%s", e)).failure();
      return RpcMessage.refusal(id, RpcErrors.encode(failure, RpcErrors.INTERNAL_ERROR));
    }
  }

  /** Asks permission for a tool call, and returns the outcome. A refusal gives the missing node. */
  CompletableFuture<JsonNode> askPermission(String sessionId, JsonNode call, List<Answer> options) {
    long id = lastId.incrementAndGet();
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    pending.put(id, reply);
    write(
        RpcMessage.request(
            id,
            "session/request_permission",
            Map.of("sessionId", sessionId, "toolCall", call, "options", options)));
    return reply.thenApply(result -> result.path("outcome"));
  }

  void update(String sessionId, String kind, ObjectNode fields) {
    JsonNode update = Json.object().put(Update.KIND, kind).setAll(fields);
    write(
        RpcMessage.notification(
            "session/update", Json.object().put("sessionId", sessionId).set("update", update)));
  }

  private void settle(JsonNode id, JsonNode result) {
    Optional.ofNullable(pending.remove(id.asLong(0))).ifPresent(reply -> reply.complete(result));
  }

  private synchronized void write(byte[] message) {
    out.writeBytes(message);
    out.write('\n');
    out.flush();
  }
}
