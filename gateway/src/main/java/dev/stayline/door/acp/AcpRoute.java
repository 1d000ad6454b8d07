package dev.stayline.door.acp;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.http.Exchange;
import dev.stayline.door.http.Route;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.door.link.InFlightCalls;
import dev.stayline.door.link.Service;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** {@code /acp}: a WebSocket, or ACP's Streamable HTTP. Thread-safe. */
public final class AcpRoute implements Route {
  private static final String CONNECTION_ID = "acp-connection-id";
  private static final String SESSION_ID = "acp-session-id";

  private final Catalogue catalogue;
  private final Roster roster;
  private final Limits limits;
  private final Map<String, StreamableHttp> connections = new ConcurrentHashMap<>();

  public AcpRoute(Catalogue catalogue, Roster roster, Limits limits) {
    this.catalogue = catalogue;
    this.roster = roster;
    this.limits = limits;
  }

  public Function<AcpConnection, Service> serviceFor(
      Map<String, List<String>> query, Device device) {
    List<String> named = query.get("agent");
    // A share link has its session's agent, and may not learn of others.
    String agent =
        named == null || (device.sessionId() != null && !device.isAgent())
            ? null
            : roster.requireKnown(named.getFirst());
    return wire ->
        new AcpService(
            wire,
            new CatalogueUpstream(wire, device, catalogue),
            agent,
            AcpService.Location.NETWORK);
  }

  @Override
  public void serve(Exchange exchange) {
    Function<AcpConnection, Service> service = serviceFor(exchange.query(), exchange.device());
    switch (exchange.method()) {
      case "POST" -> exchange.withJson(message -> post(exchange, message, service));
      case "GET" -> {
        if (!requireNonNullElse(exchange.header("accept"), "")
            .toLowerCase(Locale.ROOT)
            .contains("text/event-stream")) {
          throw ErrorCode.NOT_ACCEPTABLE.because(
              "This is ACP. Open a WebSocket here, or POST initialize and then GET with 'Accept: text/event-stream'");
        }
        onConnection(exchange, wire -> wire.read(exchange.header(SESSION_ID), exchange));
      }
      case "DELETE" ->
          onConnection(
              exchange,
              wire -> {
                wire.close();
                exchange.accept();
              });
      default -> exchange.allowOnly("GET, POST, DELETE");
    }
  }

  private void post(Exchange exchange, JsonNode tree, Function<AcpConnection, Service> service) {
    RpcMessage message = RpcMessage.of(tree).orElseThrow(() -> InFlightCalls.faultOf(tree));
    if (message instanceof RpcMessage.Request request && request.method().equals("initialize")) {
      if (exchange.header(CONNECTION_ID) != null) {
        throw ErrorCode.INVALID_REQUEST.because(
            "initialize opens a new connection, and takes no Acp-Connection-Id");
      }
      initialize(exchange, request, tree, service);
      return;
    }
    String inHeader = exchange.header(SESSION_ID);
    String inParams = Json.text(tree.path("params"), "sessionId");
    if (inHeader != null && inParams != null && !inHeader.equals(inParams)) {
      throw ErrorCode.INVALID_REQUEST.because(
          "Acp-Session-Id names another session than the message does");
    }
    onConnection(
        exchange,
        wire -> {
          wire.post(message, tree, exchange.body(), inHeader);
          exchange.accept();
        });
  }

  private void initialize(
      Exchange exchange,
      RpcMessage.Request request,
      JsonNode tree,
      Function<AcpConnection, Service> service) {
    Device device = exchange.device();
    int most = limits.amount(Limit.ACP_CONNECTIONS);
    if (connections.values().stream().filter(wire -> wire.belongsTo(device)).count() >= most) {
      throw ErrorCode.QUEUE_FULL.because(
          "This device has %d ACP connections over HTTP already (the limit acp_connections). DELETE the ones that it no longer uses",
          most);
    }
    String id = UUID.randomUUID().toString();
    StreamableHttp wire =
        new StreamableHttp(device, exchange.loop(), limits, service, () -> connections.remove(id));
    connections.put(id, wire);
    var _ =
        wire.initialize(request, tree, exchange.body())
            .thenAccept(reply -> exchange.json(200, reply, Map.of(CONNECTION_ID, id)));
  }

  /** Another device's connection is reported as unknown, so that its id reveals nothing. */
  private void onConnection(Exchange exchange, Consumer<StreamableHttp> action) {
    String id = exchange.header(CONNECTION_ID);
    if (id == null) {
      throw ErrorCode.INVALID_REQUEST.because(
          "This needs the header Acp-Connection-Id, which the reply to a POST of initialize has");
    }
    StreamableHttp wire = connections.get(id);
    if (wire == null || !wire.belongsTo(exchange.device())) {
      throw StreamableHttp.unknown();
    }
    wire.thread().execute(() -> exchange.attempt(() -> action.accept(wire)));
  }
}
