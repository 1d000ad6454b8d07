package dev.stayline.door.acp;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.access.Device;
import dev.stayline.acp.Dialect;
import dev.stayline.door.link.Link;
import dev.stayline.door.link.Service;
import dev.stayline.feed.Delivery;
import dev.stayline.feed.Subscription;
import dev.stayline.operation.Attachments;
import dev.stayline.operation.Call;
import dev.stayline.operation.Catalogue;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.AgentList;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ConfigureSession;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionOperations.SessionSettings;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.wire.Frame;
import dev.stayline.roster.Introductions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** One ACP client's connection. Each ACP method becomes calls on the catalogue. */
public final class AcpService implements Service, Attachments.Audience {
  private static final int RESOURCE_NOT_FOUND = -32002;

  private final Link link;
  private final Device device;
  private final @Nullable String namedAgent;
  private final Catalogue catalogue;
  private final Introductions introductions;
  private final Attachments attachments;
  private final Map<String, AcpSession> sessions = new HashMap<>();
  private AcpSession.Abilities abilities = AcpSession.Abilities.of(MissingNode.getInstance());

  /** With no agent named, new sessions get the default one, and lists show every agent's. */
  public AcpService(
      Link link,
      Device device,
      @Nullable String agent,
      Catalogue catalogue,
      Introductions introductions) {
    this.link = link;
    this.device = device;
    this.namedAgent = agent;
    this.catalogue = catalogue;
    this.introductions = introductions;
    this.attachments = catalogue.connect(device, "acp", link, this);
  }

  @Override
  public CompletableFuture<?> request(
      String method, JsonNode params, CompletableFuture<None> withdrawn) {
    return switch (method) {
      case "initialize" -> initialize(params);
      case "session/new" -> create(params, withdrawn);
      case "session/load" -> load(required(params, "sessionId"));
      case "session/resume" -> resume(required(params, "sessionId"));
      case "session/list" ->
          call(
                  SessionOperations.LIST,
                  () ->
                      new ListSessions(
                          Json.text(params, "cursor"),
                          null,
                          null,
                          namedAgent,
                          Json.text(params, "cwd")))
              .thenApply(V1Shapes::listed);
      case "session/prompt" -> prompt(params, withdrawn);
      case "session/set_mode" ->
          configure(params, Setting.MODE, params.path("modeId"), withdrawn)
              .thenApply(_ -> None.NONE);
      case "session/set_config_option" ->
          configure(params, required(params, "configId"), params.path("value"), withdrawn)
              .thenApply(now ->
                  Map.of(
                      "configOptions",
                      V1Shapes.configOptions(now.settings(), abilities.switches())));
      default ->
          throw ErrorCode.UNKNOWN_METHOD.because(
              "Method not found: %s", Content.excerpt(method, 100));
    };
  }

  private CompletableFuture<JsonNode> initialize(JsonNode params) {
    abilities = AcpSession.Abilities.of(params.path("clientCapabilities"));
    return agent()
        .thenCompose(agent -> introductions.handshake(agent, device))
        .thenApply(V1Shapes::initialized);
  }

  private CompletableFuture<String> agent() {
    if (device.sessionId() != null) {
      return call(SessionOperations.GET, () -> new SessionRef(requireNonNull(device.sessionId())))
          .thenApplyAsync(SessionDetail::agent, link.thread());
    }
    return namedAgent != null
        ? completedFuture(namedAgent)
        : call(GatewayOperations.AGENTS, () -> None.NONE)
            .thenApplyAsync(AgentList::defaultAgent, link.thread());
  }

  /** The reply goes first, and then whatever the agent said while it started. */
  private CompletableFuture<JsonNode> create(JsonNode params, CompletableFuture<None> withdrawn) {
    String cwd = required(params, "cwd");
    List<JsonNode> mcpServers = params.path("mcpServers").valueStream().toList();
    return agent()
        .thenCompose(agent ->
            catalogue.call(
                SessionOperations.CREATE,
                () -> new CreateSession(agent, cwd, null, mcpServers, null, null),
                new Call(device, attachments, withdrawn)))
        .thenComposeAsync(created -> attach(created.sessionId(), 0), link.thread())
        .thenApply(snapshot -> opened(snapshot).put("sessionId", snapshot.session().sessionId()));
  }

  /** The history goes first, then the reply, then the open requests. */
  private CompletableFuture<JsonNode> load(String sessionId) {
    return attach(sessionId, 0)
        .thenCompose(snapshot -> session(sessionId).caughtUp().thenApply(_ -> opened(snapshot)));
  }

  private CompletableFuture<JsonNode> resume(String sessionId) {
    CompletableFuture<SessionDetail> current =
        call(SessionOperations.GET, () -> new SessionRef(sessionId));
    if (sessions.containsKey(sessionId)) {
      return current.thenApply(
          session -> V1Shapes.opened(session.settings(), abilities.switches()));
    }
    return current.thenComposeAsync(
        before ->
            attach(sessionId, before.lastSeq())
                .thenApply(snapshot -> {
                  if (snapshot.session().lastSeq() == before.lastSeq()) {
                    // There is nothing to replay, and the open requests must follow the reply.
                    link.thread().execute(session(sessionId)::endReplay);
                  }
                  return opened(snapshot);
                }),
        link.thread());
  }

  private CompletableFuture<Snapshot> attach(String sessionId, long after) {
    return call(EventOperations.ATTACH, () -> new Attach(sessionId, null, after));
  }

  private ObjectNode opened(Snapshot snapshot) {
    return V1Shapes.opened(snapshot.session().settings(), abilities.switches());
  }

  private CompletableFuture<Later> prompt(JsonNode params, CompletableFuture<None> withdrawn) {
    String sessionId = required(params, "sessionId");
    AcpSession session = session(sessionId);
    String submissionId = Ids.next();
    CompletableFuture<JsonNode> reply =
        session
            .expect(submissionId)
            .thenApply(end -> {
              tell(SessionOperations.MARK_READ, new SessionRef(sessionId));
              return V1Shapes.promptResult(end);
            });
    var _ =
        withdrawn.thenRun(
            () -> tell(TurnOperations.CANCEL, new CancelTurn(sessionId, submissionId)));
    return call(
            TurnOperations.PROMPT,
            () ->
                new SendPrompt(
                    sessionId, null, params.path("prompt").valueStream().toList(), submissionId))
        .handleAsync(
            (_, failure) -> {
              if (failure != null) {
                session.refused(submissionId, failure);
              }
              return new Later(reply, false);
            },
            link.thread());
  }

  private CompletableFuture<SessionSettings> configure(
      JsonNode params, String setting, JsonNode value, CompletableFuture<None> withdrawn) {
    return catalogue.call(
        SessionOperations.CONFIGURE,
        () -> new ConfigureSession(required(params, "sessionId"), setting, value),
        new Call(device, attachments, withdrawn));
  }

  @Override
  public void notification(String method, JsonNode params) {
    String sessionId = Json.text(params, "sessionId");
    if (!method.equals("session/cancel") || sessionId == null) {
      return;
    }
    // ACP ends all of a client's prompts. The last goes first, so that none of them starts.
    List<String> own =
        sessions.containsKey(sessionId) ? session(sessionId).cancelling() : List.of();
    own.reversed()
        .forEach(
            submissionId -> tell(TurnOperations.CANCEL, new CancelTurn(sessionId, submissionId)));
    if (own.isEmpty()) {
      tell(TurnOperations.CANCEL, new CancelTurn(sessionId, null));
    }
  }

  /** A client that refuses a request, or is too late, leaves things to the other drivers. */
  @Override
  public void answered(JsonNode id, @Nullable JsonNode result) {
    String callId = id.stringValue("");
    AcpSession session = sessions.get(callId.replaceFirst("/.*", ""));
    if (session != null) {
      session.answered(callId, result, answer -> call(TurnOperations.RESPOND, () -> answer));
    }
  }

  @Override
  public void frame(Frame frame) {
    link.expel("text-only");
  }

  /** In ACP, -32000 means that the user must log in, so no other failure may use it. */
  @Override
  public JsonNode errorFor(Failure failure) {
    return RpcErrors.encode(
        failure,
        failure.is(ErrorCode.AUTH_REQUIRED)
            ? Dialect.AUTH_REQUIRED
            : failure.is(ErrorCode.NOT_FOUND) ? RESOURCE_NOT_FOUND : RpcErrors.INTERNAL_ERROR);
  }

  @Override
  public Subscription.Sink sinkFor(Snapshot snapshot) {
    String sessionId = snapshot.session().sessionId();
    AcpSession session =
        sessions.computeIfAbsent(sessionId, _ -> new AcpSession(sessionId, link, abilities));
    session.attached(snapshot);
    return new Subscription.Sink() {
      @Override
      public void deliver(Delivery delivery) {
        session.deliver(delivery);
      }

      @Override
      public void deleted() {
        attachments.detach(sessionId);
        sessions.remove(sessionId);
        session.deleted();
      }
    };
  }

  @Override
  public void resume() {
    attachments.resume();
  }

  /** Closing an editor only detaches it: turns go on, and requests stay open. */
  @Override
  public void close() {
    attachments.close();
  }

  private AcpSession session(String sessionId) {
    AcpSession session = sessions.get(sessionId);
    if (session == null) {
      throw ErrorCode.NOT_FOUND.because(
          "The session '%s' is not open on this connection. Send session/load first",
          Content.excerpt(sessionId, 128));
    }
    return session;
  }

  private <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, Supplier<I> input) {
    return catalogue.call(operation, input, new Call(device, attachments));
  }

  /** For what ACP has no reply to. Its effect, if any, comes back as events. */
  private <I extends Record> void tell(Operation<I, ?> operation, I input) {
    var _ = call(operation, () -> input);
  }

  private static String required(JsonNode params, String name) {
    String value = Json.text(params, name);
    if (value == null) {
      throw ErrorCode.INVALID_PARAMS.because("The parameter '%s' is needed, as a string", name);
    }
    return value;
  }
}
