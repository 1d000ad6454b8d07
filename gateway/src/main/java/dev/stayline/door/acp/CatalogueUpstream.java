package dev.stayline.door.acp;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.agent.AgentProbe;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.feed.Delivery;
import dev.stayline.core.feed.Subscription;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.door.link.PlainRemote;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * The {@link Upstream} of an ACP connection inside the gateway, which calls the catalogue directly.
 */
final class CatalogueUpstream implements Upstream, ClientConnection.Audience, PlainRemote {
  private final AcpConnection wire;
  private final Device device;
  private final Catalogue catalogue;
  private final ClientConnection connection;
  private final Map<String, Follower> attaching = new HashMap<>();
  private final Set<Call> unanswered = ConcurrentHashMap.newKeySet();
  private AgentProbe.User user = AgentProbe.NOBODY;

  CatalogueUpstream(AcpConnection wire, Device device, Catalogue catalogue) {
    this.wire = wire;
    this.device = device;
    this.catalogue = catalogue;
    this.connection = catalogue.connect(device, "acp", this, this);
  }

  @Override
  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation,
      Supplier<I> input,
      Repeat repeat,
      CompletableFuture<None> withdrawn) {
    Call call = new Call(device, connection, withdrawn);
    unanswered.add(call);
    return catalogue.call(operation, input, call).whenComplete((_, _) -> unanswered.remove(call));
  }

  @Override
  public void follow(String sessionId, long after, Follower follower) {
    attaching.put(sessionId, follower);
    var _ =
        insist(EventOperations.ATTACH, () -> new Attach(sessionId, null, after))
            .whenCompleteAsync(
                (_, failure) -> {
                  attaching.remove(sessionId, follower);
                  if (failure != null) {
                    follower.ended(failure);
                  }
                },
                thread());
  }

  @Override
  public Subscription.Sink sinkFor(Snapshot snapshot) {
    Follower follower = requireNonNull(attaching.get(snapshot.session().sessionId()));
    follower.attached(snapshot);
    return new Subscription.Sink() {
      @Override
      public void deliver(Delivery delivery) {
        follower.deliver(delivery);
      }

      @Override
      public void deleted() {
        follower.ended(ErrorCode.NOT_FOUND.because("The session has been deleted"));
      }
    };
  }

  @Override
  public CompletableFuture<None> unfollow(String sessionId) {
    connection.detach(sessionId);
    return completedFuture(None.NONE);
  }

  @Override
  public void putQuestionsTo(AgentProbe.User user) {
    this.user = user;
  }

  @Override
  public CompletableFuture<JsonNode> ask(String method, Object params) {
    return user.ask(method, Json.tree(params));
  }

  @Override
  public void send(byte[] json) {
    if (RpcMessage.of(Json.MAPPER.readTree(json)).orElse(null)
        instanceof RpcMessage.Notification(String method, JsonNode params)) {
      user.tell(method, params);
    }
  }

  @Override
  public void resume() {
    connection.resume();
  }

  @Override
  public void close() {
    connection.close();
    unanswered.forEach(call -> call.gone().complete(None.NONE));
  }

  @Override
  public void expel(String category) {
    wire.expel(category);
  }

  @Override
  public Executor thread() {
    return wire.thread();
  }

  @Override
  public boolean hasCredit() {
    return wire.hasCredit();
  }

  @Override
  public void abort(Throwable cause) {
    wire.abort(cause);
  }
}
