package dev.stayline.door.mcp;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.http.Exchange;
import dev.stayline.door.http.Route;
import dev.stayline.door.http.ServerEvents;
import dev.stayline.door.link.Caller;
import dev.stayline.door.link.Framing;
import dev.stayline.door.link.InFlightCalls;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.Toolset;
import dev.stayline.protocol.rpc.RpcMessage;
import io.modelcontextprotocol.modern.server.transport.McpHeaderDecoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * {@code /mcp}: MCP's Streamable HTTP. A reply is plain JSON, unless progress goes ahead of it.
 * Thread-safe.
 */
public final class McpRoute implements Route {
  private static final String SESSION_ID = "mcp-session-id";
  private static final String VERSION = "mcp-protocol-version";
  private static final int HEADER_MISMATCH = -32020;

  /** From 2026-07-28 on, these errors show in the status too. */
  private static final Map<Integer, Integer> STATUSES =
      Map.of(-32600, 400, -32602, 400, HEADER_MISMATCH, 400, -32021, 400, -32022, 400, -32601, 404);

  private final Catalogue catalogue;
  private final Executor workers;
  private final Cancellations cancellations = new Cancellations();

  /** Made at first use, so that a gateway without MCP clients never loads the SDK. */
  private final Map<Set<Toolset>, McpServers> servers = new ConcurrentHashMap<>();

  public McpRoute(Catalogue catalogue, Executor workers) {
    this.catalogue = catalogue;
    this.workers = workers;
  }

  @Override
  public void serve(Exchange exchange) {
    if (!exchange.method().equals("POST")) {
      exchange.allowOnly("POST");
      return;
    }
    Set<Toolset> toolsets = Toolset.named(exchange.query().getOrDefault("toolset", List.of()));
    if (toolsets.contains(Toolset.DEV)) {
      throw DevTools.unavailable();
    }
    // The session's id is stored nowhere. It only keeps one client's cancel from hitting another's
    // request with the same id.
    String session = exchange.header(SESSION_ID);
    String client = exchange.device().id() + " " + requireNonNullElseGet(session, Ids::next);
    exchange.withJson(tree -> {
      switch (RpcMessage.of(tree).orElseThrow(() -> InFlightCalls.faultOf(tree))) {
        case RpcMessage.Request request ->
            exchange.refuseOnFailure(
                cancellations.during(
                    client,
                    request.id(),
                    withdrawn ->
                        answer(exchange, toolsets, tree, withdrawn)
                            .thenAccept(
                                reply -> reply(exchange, tree, reply, withdrawn.isDone()))));
        case RpcMessage.Notification notification -> {
          cancellations.notified(client, notification);
          exchange.accept();
        }
        default -> exchange.accept();
      }
    });
  }

  private CompletableFuture<JsonNode> answer(
      Exchange exchange,
      Set<Toolset> toolsets,
      JsonNode request,
      CompletableFuture<None> withdrawn) {
    Optional<String> mismatch = mismatch(exchange, request);
    if (mismatch.isPresent()) {
      JsonNode error = Json.object().put("code", HEADER_MISMATCH).put("message", mismatch.get());
      return completedFuture(Json.MAPPER.readTree(RpcMessage.refusal(request.path("id"), error)));
    }
    var _ = exchange.gone().thenAccept(withdrawn::complete);
    Caller caller =
        new Caller() {
          @Override
          public <I extends Record, O extends Record> CompletableFuture<O> call(
              Operation<I, O> operation,
              Supplier<I> input,
              Repeat repeat,
              CompletableFuture<None> givenUp) {
            return catalogue.call(operation, input, new Call(exchange.device(), null, givenUp));
          }
        };
    ToolCall call =
        new ToolCall(
            request, caller, DevTools.NONE, message -> send(exchange.stream(), message), withdrawn);
    return completedFuture(call)
        .thenComposeAsync(
            _ ->
                servers
                    .computeIfAbsent(
                        toolsets, _ -> new McpServers(toolsets, catalogue.operations()))
                    .answer(call),
            workers);
  }

  /**
   * A request that names its own revision must repeat that, its method and its tool in headers, for
   * proxies to go by.
   */
  private static Optional<String> mismatch(Exchange exchange, JsonNode request) {
    String version = McpServers.versionIn(request);
    if (version == null) {
      return Optional.ofNullable(exchange.header(VERSION))
          .filter(named ->
              !McpServers.HANDSHAKE_VERSIONS.contains(named)
                  && !"initialize".equals(Json.text(request, "method")))
          .map(_ ->
              "MCP-Protocol-Version must be one of %s, or be repeated in the request's _meta"
                  .formatted(String.join(", ", McpServers.HANDSHAKE_VERSIONS)));
    }
    Map<String, String> mirrored = new LinkedHashMap<>(Map.of("MCP-Protocol-Version", version));
    mirrored.put("Mcp-Method", Json.text(request, "method", ""));
    if ("tools/call".equals(Json.text(request, "method"))) {
      mirrored.put("Mcp-Name", Json.text(request.path("params"), "name", ""));
    }
    return mirrored.entrySet().stream()
        .filter(header ->
            !header
                .getValue()
                .equals(
                    McpHeaderDecoder.decodeValue(
                        requireNonNullElse(exchange.header(header.getKey()), ""))))
        .findFirst()
        .map(header -> "The header %s must match the request's body".formatted(header.getKey()));
  }

  /** A request that has been cancelled gets no reply. */
  private static void reply(
      Exchange exchange, JsonNode request, JsonNode reply, boolean cancelled) {
    if (cancelled || exchange.begunStream().isPresent()) {
      if (!cancelled) {
        send(exchange.stream(), Json.bytes(reply));
      }
      exchange.stream().end();
      return;
    }
    int code = reply.at("/error/code").intValue(0);
    boolean handshake = McpServers.versionIn(request) == null;
    exchange.json(
        handshake && code != HEADER_MISMATCH ? 200 : STATUSES.getOrDefault(code, 200),
        Json.bytes(reply),
        handshake && "initialize".equals(Json.text(request, "method"))
            ? Map.of(SESSION_ID, UUID.randomUUID().toString())
            : Map.of());
  }

  private static void send(ServerEvents stream, byte[] message) {
    var _ = stream.send(Framing.EVENT_STREAM.frame(message, message.length));
  }
}
