package dev.stayline.door.mcp;

import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** The requests under way, so that {@code notifications/cancelled} can find them. Thread-safe. */
public final class Cancellations {
  private record Key(String client, JsonNode requestId) {}

  private final Map<Key, CompletableFuture<None>> underWay = new ConcurrentHashMap<>();

  /** Runs a request, and gives it a future that completes if it is cancelled. */
  public <T> CompletableFuture<T> during(
      String client,
      JsonNode requestId,
      Function<CompletableFuture<None>, CompletableFuture<T>> request) {
    Key key = new Key(client, requestId);
    CompletableFuture<None> withdrawn = new CompletableFuture<>();
    underWay.put(key, withdrawn);
    return request.apply(withdrawn).whenComplete((_, _) -> underWay.remove(key, withdrawn));
  }

  /** Takes any notification. No other matters to a server that keeps nothing. */
  public void notified(String client, RpcMessage.Notification notification) {
    if (notification.method().equals("notifications/cancelled")) {
      Optional.ofNullable(underWay.get(new Key(client, notification.params().path("requestId"))))
          .ifPresent(withdrawn -> withdrawn.complete(None.NONE));
    }
  }
}
