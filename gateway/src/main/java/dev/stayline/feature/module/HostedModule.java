package dev.stayline.feature.module;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.connection.ChannelTable;
import dev.stayline.core.connection.Peer;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ModuleDescription;
import dev.stayline.protocol.operation.ChannelOperations.ModuleInfo;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One configured module: its connection while it has one, and who listens to it. Thread-safe. */
public final class HostedModule {
  private static final long DESCRIBE_WITHIN_SECONDS = 30;

  private record Live(Peer peer, ChannelTable channels, ModuleDescription description) {}

  private final ModuleSettings.ModuleSpec config;
  private final Runnable onChange;
  private final Set<Peer> subscribers = ConcurrentHashMap.newKeySet();
  private final AtomicInteger restarts = new AtomicInteger();
  private volatile @Nullable Live live;
  private volatile String problem = "it is starting";

  HostedModule(ModuleSettings.ModuleSpec config, Runnable onChange) {
    this.config = config;
    this.onChange = onChange;
  }

  public String name() {
    return config.name();
  }

  /** Returns who the module is when it calls operations itself. */
  public Device device() {
    return new Device("module:" + name(), name(), config.role());
  }

  /** Its process has connected. It is offered once it has described itself. */
  public void connected(Peer peer, ChannelTable channels) {
    var _ =
        peer.remote()
            .ask(ChannelOperations.DESCRIBE, None.NONE)
            .orTimeout(DESCRIBE_WITHIN_SECONDS, TimeUnit.SECONDS)
            .thenAccept(result -> {
              live =
                  new Live(
                      peer,
                      channels,
                      Binder.bind(ChannelOperations.DESCRIBE, ModuleDescription.class, result));
              onChange.run();
            })
            .exceptionally(_ -> {
              peer.run(() -> peer.remote().expel("no-description"));
              return null;
            });
  }

  public void disconnected(Peer peer) {
    Live was = live;
    if (was != null && was.peer().equals(peer)) {
      live = null;
      problem = "its connection ended";
      onChange.run();
    }
  }

  void ended(String why) {
    problem = why;
    restarts.incrementAndGet();
  }

  /** Passes on an event that the module declared. One that a client is too slow for is dropped. */
  public void emitted(String event, JsonNode params) {
    Live now = live;
    if (now != null && now.description().events().contains(event)) {
      byte[] message =
          RpcMessage.notification(
              name() + "." + event, params.isMissingNode() ? None.NONE : params);
      subscribers.forEach(peer ->
          peer.run(() -> {
            if (peer.remote().hasCredit()) {
              peer.remote().send(message);
            }
          }));
    }
  }

  public void subscribe(Peer peer) {
    subscribers.add(peer);
  }

  void unsubscribe(Peer peer) {
    subscribers.remove(peer);
  }

  public ChannelTable channels() {
    return requireLive().channels();
  }

  /** Calls a method. The module learns the caller's device from {@code _meta.by}. */
  CompletableFuture<JsonNode> call(String method, JsonNode params, Device caller) {
    Live now = requireLive();
    String fullName = name() + "." + Excerpt.of(method, 100);
    caller.require(
        now.description().methods().stream()
            .filter(known -> known.name().equals(method))
            .findFirst()
            .orElseThrow(() ->
                ErrorCode.UNKNOWN_METHOD.because(
                    "There is no method '%s'; module.list lists them", fullName))
            .role(),
        fullName);
    if (!params.isObject() && !params.isMissingNode()) {
      throw ErrorCode.INVALID_PARAMS.because("%s takes its parameters as a JSON object", fullName);
    }
    ObjectNode forwarded = params instanceof ObjectNode given ? given : Json.object();
    forwarded.putObject("_meta").put("by", caller.id());
    CompletableFuture<JsonNode> result = new CompletableFuture<>();
    now.peer()
        .run(() -> {
          CompletableFuture<JsonNode> asked = now.peer().remote().ask(method, forwarded);
          var _ = result.whenComplete((_, _) -> asked.cancel(false));
          var _ = asked.exceptionallyCompose(this::explain).whenComplete(Futures.into(result));
        });
    return result;
  }

  /** The caller's own connection is fine, and must not be reported as lost. */
  private CompletableFuture<JsonNode> explain(Throwable failure) {
    boolean lost = Futures.failedWith(ErrorCode.CONNECTION_LOST, failure);
    return failedFuture(lost ? unavailable("it ended during the call") : failure);
  }

  private Live requireLive() {
    Live now = live;
    if (now == null) {
      throw unavailable(problem);
    }
    return now;
  }

  private StaylineException unavailable(String why) {
    return ErrorCode.MODULE_UNAVAILABLE.because(
        "The module '%s' is not running: %s. It is restarted by itself", name(), why);
  }

  ModuleInfo info() {
    Live now = live;
    return now == null
        ? new ModuleInfo(name(), false, restarts.get(), List.of(), List.of(), problem)
        : new ModuleInfo(
            name(),
            true,
            restarts.get(),
            now.description().methods(),
            now.description().events(),
            null);
  }
}
