package dev.stayline.door.acp;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.acp.AcpSession.Opening;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.door.link.Caller;
import dev.stayline.door.link.Service;
import dev.stayline.ground.acp.Dialect;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.AgentDescription;
import dev.stayline.protocol.operation.AgentOperations.CallAgent;
import dev.stayline.protocol.operation.AgentOperations.DescribeAgent;
import dev.stayline.protocol.operation.AgentOperations.LogIn;
import dev.stayline.protocol.operation.AgentOperations.LogOut;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ConfigureSession;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionOperations.SessionSettings;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.wire.Frame;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.NullNode;

/**
 * One ACP client's connection, in either version. Each ACP method becomes calls on the catalogue.
 */
public final class AcpService implements Service {
  /**
   * On {@code session/resume}: the last event that the client has, after which it wants the rest.
   */
  private static final String AFTER = "stayline/after";

  private static final int RECALLED_EVENTS = 10_000;
  private static final int RESOURCE_NOT_FOUND = -32002;

  /** Where the client's program runs, which decides what can be offered to it. */
  public enum Location {
    /** It has connected by itself. */
    NETWORK,
    /** It has launched {@code stayline acp} on the gateway's machine. */
    SAME_MACHINE,
    /** It has launched {@code stayline acp} elsewhere. */
    OTHER_MACHINE
  }

  private final AcpConnection wire;
  private final Upstream gateway;
  private final @Nullable String namedAgent;
  private final Location location;
  private final Logins logins;

  /** The one that was used last is last. */
  private final SequencedMap<String, AcpSession> sessions = new LinkedHashMap<>();

  private AcpFormat format = AcpFormat.of(MissingNode.getInstance());

  /** With no agent named, new sessions get the default one, and lists show every agent's. */
  public AcpService(
      AcpConnection wire, Upstream gateway, @Nullable String agent, Location location) {
    this.wire = wire;
    this.gateway = gateway;
    this.namedAgent = agent;
    this.location = location;
    this.logins = new Logins(wire, gateway);
    gateway.putQuestionsTo(logins);
  }

  @Override
  public CompletableFuture<?> request(
      RpcMessage.Request request, CompletableFuture<None> withdrawn) {
    JsonNode params = request.params();
    return switch (request.method()) {
      case "initialize" -> initialize(params);
      case "authenticate", "auth/login" -> {
        String method = required(params, "methodId");
        yield later(
            withAgent(
                agent -> logins.logIn(new LogIn(agent, method), request.id(), format, withdrawn)));
      }
      case "logout", "auth/logout" ->
          withAgent(agent ->
              gateway.call(
                  AgentOperations.LOG_OUT, () -> new LogOut(agent), Caller.Repeat.SAFE, withdrawn));
      case "session/new" -> create(params, withdrawn);
      case "session/load" -> open(required(params, "sessionId"), Opening.REPLAY, 0, List.of());
      case "session/resume" -> resume(params);
      case "session/list" ->
          gateway
              .insist(
                  SessionOperations.LIST,
                  () ->
                      new ListSessions(
                          Json.text(params, "cursor"),
                          null,
                          null,
                          namedAgent,
                          Json.text(params, "cwd")))
              .thenApply(AcpFormat::listed);
      case "session/close" -> close(required(params, "sessionId"));
      case "session/delete" -> delete(required(params, "sessionId"));
      case "session/prompt" ->
          session(required(params, "sessionId")).prompts().send(params, withdrawn);
      case "session/set_mode" ->
          configure(params, Setting.MODE, params.path("modeId"), withdrawn)
              .thenApply(_ -> None.NONE);
      case "session/set_model" ->
          configure(params, Setting.MODEL, params.path("modelId"), withdrawn)
              .thenApply(_ -> None.NONE);
      case "session/set_config_option" ->
          configure(params, required(params, "configId"), params.path("value"), withdrawn)
              .thenApply(now -> Map.of("configOptions", format.configOptions(now.settings())));
      default -> later(passOn(request.method(), params, false, withdrawn));
    };
  }

  private static CompletableFuture<Later> later(CompletableFuture<?> result) {
    return completedFuture(new Later(result, true));
  }

  private CompletableFuture<JsonNode> initialize(JsonNode params) {
    AcpFormat chosen = AcpFormat.of(params);
    format = chosen;
    return describe().thenApply(agent -> chosen.initialized(agent, location));
  }

  private CompletableFuture<AgentDescription> describe() {
    return gateway.insist(AgentOperations.DESCRIBE, () -> new DescribeAgent(namedAgent));
  }

  private <T> CompletableFuture<T> withAgent(Function<String, CompletableFuture<T>> use) {
    return namedAgent != null
        ? use.apply(namedAgent)
        : describe().thenComposeAsync(agent -> use.apply(agent.agent()), wire.thread());
  }

  /** The id is chosen here, which makes the call safe to repeat. */
  private CompletableFuture<JsonNode> create(JsonNode params, CompletableFuture<None> withdrawn) {
    String id = Ids.next();
    String cwd = required(params, "cwd");
    List<JsonNode> mcpServers = params.path("mcpServers").valueStream().toList();
    return withAgent(agent ->
            gateway.call(
                SessionOperations.CREATE,
                () ->
                    new CreateSession(
                        agent,
                        cwd,
                        null,
                        mcpServers,
                        id,
                        null,
                        null,
                        null,
                        format.version(),
                        null,
                        null,
                        null,
                        null,
                        null,
                        null),
                Caller.Repeat.SAFE,
                withdrawn))
        .thenComposeAsync(_ -> open(id, Opening.NEW, 0, List.of()), wire.thread());
  }

  private CompletableFuture<JsonNode> resume(JsonNode params) {
    String id = required(params, "sessionId");
    if (params.hasNonNull("replayFrom")) {
      if (!"start".equals(Json.text(params.path("replayFrom"), "type"))) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'replayFrom' can only have the type 'start'. For a cursor, put the last event's number in _meta[\"%s\"]",
            AFTER);
      }
      return open(id, Opening.REPLAY, 0, List.of());
    }
    JsonNode after = Json.member(params.path("_meta"), AFTER);
    if (after != null) {
      if (!after.isIntegralNumber() || after.longValue(-1) < 0) {
        throw ErrorCode.INVALID_PARAMS.because("'%s' must be an event's number", AFTER);
      }
      long cursor = after.longValue();
      return gateway
          .insist(EventOperations.READ, () -> new ReadEvents(id, null, cursor + 1, RECALLED_EVENTS))
          .thenComposeAsync(seen -> open(id, Opening.RESUME, cursor, seen.events()), wire.thread());
    }
    AcpSession known = sessions.get(id);
    if (known != null && known.isOpen()) {
      return open(id, Opening.RESUME, known.cursor(), List.of());
    }
    return gateway
        .insist(SessionOperations.GET, () -> new SessionRef(id))
        .thenComposeAsync(now -> open(id, Opening.RESUME, now.lastSeq(), List.of()), wire.thread());
  }

  private CompletableFuture<JsonNode> open(
      String id, Opening opening, long after, List<Event> seen) {
    AcpSession session =
        requireNonNullElseGet(
            sessions.get(id),
            () -> new AcpSession(id, wire, gateway, format, over -> sessions.remove(id, over)));
    sessions.putLast(id, session);
    return session.open(opening, after, seen);
  }

  private CompletableFuture<?> close(String id) {
    AcpSession session = sessions.get(id);
    return session == null ? completedFuture(None.NONE) : session.close();
  }

  /** In ACP, deleting what is gone succeeds. */
  private CompletableFuture<None> delete(String id) {
    return gateway
        .insist(SessionOperations.DELETE, () -> new SessionRef(id))
        .exceptionallyCompose(failure ->
            Catalogue.failureOf(failure).is(ErrorCode.NOT_FOUND)
                ? completedFuture(None.NONE)
                : failedFuture(failure));
  }

  private CompletableFuture<SessionSettings> configure(
      JsonNode params, String setting, JsonNode value, CompletableFuture<None> withdrawn) {
    return gateway.call(
        SessionOperations.CONFIGURE,
        () -> new ConfigureSession(required(params, "sessionId"), setting, value),
        Caller.Repeat.SAFE,
        withdrawn);
  }

  /** Each session has its own process, so a method that names none goes to the one used last. */
  private CompletableFuture<JsonNode> passOn(
      String method, JsonNode params, boolean notification, CompletableFuture<None> withdrawn) {
    if (!AgentOperations.isPassedOn(method)) {
      return failedFuture(
          ErrorCode.UNKNOWN_METHOD.because("Method not found: %s", Excerpt.of(method, 100)));
    }
    String id =
        Json.text(params, "sessionId", sessions.isEmpty() ? "" : sessions.lastEntry().getKey());
    if (id.isEmpty()) {
      return failedFuture(
          ErrorCode.UNKNOWN_METHOD.because(
              "An extension method needs an open session, whose agent then gets it"));
    }
    return gateway
        .call(
            AgentOperations.CALL,
            () -> new CallAgent(id, method, params.isMissingNode() ? null : params, notification),
            Caller.Repeat.NEVER,
            withdrawn)
        .thenApply(reply -> requireNonNullElse(reply.result(), NullNode.getInstance()));
  }

  @Override
  public CompletableFuture<?> notification(String method, JsonNode params) {
    if (!method.equals("session/cancel")) {
      return passOn(method, params, true, new CompletableFuture<>());
    }
    String id = Json.text(params, "sessionId", "");
    return Optional.ofNullable(sessions.get(id))
        .flatMap(AcpSession::cancelOwn)
        .orElseGet(() ->
            gateway.call(
                TurnOperations.CANCEL,
                () -> new CancelTurn(id, null),
                Caller.Repeat.NEVER,
                new CompletableFuture<>()));
  }

  /** A client that refuses a request, or is too late, leaves things to the other drivers. */
  @Override
  public void answered(JsonNode id, @Nullable JsonNode result) {
    String callId = id.stringValue("");
    logins.answered(callId, result);
    AcpSession session = sessions.get(callId.replaceFirst("/.*", ""));
    if (session != null) {
      session.answered(callId, result);
    }
  }

  @Override
  public void frame(Frame frame) {
    wire.expel("text-only");
  }

  /** In ACP, -32000 means that the user must log in, so no other failure may use it. */
  @Override
  public JsonNode errorFor(Failure failure) {
    return error(failure);
  }

  static JsonNode error(Failure failure) {
    return RpcErrors.encode(
        failure,
        failure.is(ErrorCode.AUTH_REQUIRED)
            ? Dialect.AUTH_REQUIRED
            : failure.is(ErrorCode.NOT_FOUND) ? RESOURCE_NOT_FOUND : RpcErrors.INTERNAL_ERROR);
  }

  @Override
  public void resume() {
    gateway.resume();
  }

  /** Closing an editor only detaches it: turns go on, and requests stay open. */
  @Override
  public void close() {
    gateway.close();
  }

  private AcpSession session(String sessionId) {
    AcpSession session = sessions.get(sessionId);
    if (session == null || !session.isOpen()) {
      throw ErrorCode.NOT_FOUND.because(
          "The session '%s' is not open on this connection. Send session/resume first",
          Excerpt.of(sessionId, 128));
    }
    sessions.putLast(sessionId, session);
    return session;
  }

  private static String required(JsonNode params, String name) {
    String value = Json.text(params, name);
    if (value == null) {
      throw ErrorCode.INVALID_PARAMS.because("The parameter '%s' is needed, as a string", name);
    }
    return value;
  }
}
