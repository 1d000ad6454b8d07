package dev.stayline.door.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.feed.Delivery;
import dev.stayline.core.feed.Subscription;
import dev.stayline.core.feed.Watch;
import dev.stayline.door.link.Framing;
import dev.stayline.door.link.Link;
import dev.stayline.door.link.Service;
import dev.stayline.feature.module.HostedModule;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.Ready;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.wire.Frame;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One connection to the native protocol. */
public final class RpcService implements Service, ClientConnection.Audience, Watch.Sink {
  private static final Map<Framing, Delivery.Encoding<ByteSink>> ENCODINGS =
      Map.of(
          Framing.WEBSOCKET, encoding(Framing.WEBSOCKET), Framing.LINES, encoding(Framing.LINES));

  private final Link link;
  private final Device device;
  private final Catalogue catalogue;
  private final ClientConnection connection;

  private final @Nullable HostedModule module;
  private final Set<Call> unanswered = ConcurrentHashMap.newKeySet();

  public RpcService(Link link, Device device, Catalogue catalogue) {
    this(link, device, catalogue, null);
  }

  /**
   * Tells a device that came with a token who it is. A local byte stream says only what it is
   * asked.
   */
  public RpcService announcingReady() {
    Ready ready =
        new Ready(Release.VERSION, device.id(), device.name(), device.role(), device.sessionId());
    link.thread().execute(() -> link.send(RpcMessage.notification(AccessOperations.READY, ready)));
    return this;
  }

  /** A module's process is a peer like any other, whose notifications are its events. */
  public RpcService(Link link, HostedModule module, Catalogue catalogue) {
    this(link, module.device(), catalogue, module);
    link.thread().execute(() -> module.connected(connection.peer(), connection.channels()));
  }

  private RpcService(Link link, Device device, Catalogue catalogue, @Nullable HostedModule module) {
    this.module = module;
    this.link = link;
    this.device = device;
    this.catalogue = catalogue;
    this.connection = catalogue.connect(device, "rpc", link, this);
  }

  /** A batch is one notification: its stored lines, with commas for the line feeds. */
  private static Delivery.Encoding<ByteSink> encoding(Framing framing) {
    return (sessionId, events) -> {
      byte[] lines = events.lines();
      ByteSink message =
          new ByteSink(lines.length + 256)
              .add(
                  "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":{\"sessionId\":\"%s\",\"events\":["
                      .formatted(EventOperations.APPENDED, sessionId));
      int start = message.size();
      byte[] bytes = message.add(lines, 0, lines.length - 1).array();
      for (int i = start; (i = ByteScan.indexOf('\n', bytes, i, message.size())) >= 0; ) {
        bytes[i] = ',';
      }
      message.add("]}}");
      return framing.frame(message.array(), message.size());
    };
  }

  @Override
  public CompletableFuture<?> request(
      RpcMessage.Request request, CompletableFuture<None> withdrawn) {
    Call call = new Call(device, connection, withdrawn, new CompletableFuture<>(), null);
    CompletableFuture<?> result = catalogue.call(request.method(), request.params(), call);
    if (!result.isDone()) {
      unanswered.add(call);
      var _ = result.whenComplete((_, _) -> unanswered.remove(call));
    }
    return !result.isDone() && catalogue.mayWaitForEver(request.method())
        ? completedFuture(new Later(result, true))
        : result;
  }

  /** Operations are requests: without a reply, a client could not know what was stored. */
  @Override
  public CompletableFuture<?> notification(String method, JsonNode params) {
    if (module != null) {
      module.emitted(method, params);
    }
    return completedFuture(None.NONE);
  }

  @Override
  public void frame(Frame frame) {
    connection.channels().receive(frame);
  }

  @Override
  public void answered(JsonNode id, @Nullable JsonNode result) {}

  @Override
  public JsonNode errorFor(Failure failure) {
    return RpcErrors.encode(failure);
  }

  @Override
  public Subscription.Sink sinkFor(Snapshot snapshot) {
    String sessionId = snapshot.session().sessionId();
    Delivery.Encoding<ByteSink> encoding = requireNonNull(ENCODINGS.get(link.framing()));
    return new Subscription.Sink() {
      @Override
      public void deliver(Delivery delivery) {
        link.sendFramed(sessionId, delivery.as(encoding));
      }

      @Override
      public void deleted() {
        connection.detach(sessionId);
        RpcService.this.deleted(sessionId);
      }
    };
  }

  @Override
  public Watch.Sink watcher() {
    return this;
  }

  @Override
  public void changed(SessionSummary summary) {
    link.send(RpcMessage.notification(EventOperations.CHANGED, summary));
  }

  @Override
  public void deleted(String sessionId) {
    link.send(RpcMessage.notification(EventOperations.DELETED, new SessionRef(sessionId)));
  }

  @Override
  public void resume() {
    connection.resume();
  }

  @Override
  public void close() {
    connection.close();
    unanswered.forEach(call -> call.gone().complete(None.NONE));
    if (module != null) {
      module.disconnected(connection.peer());
    }
  }
}
