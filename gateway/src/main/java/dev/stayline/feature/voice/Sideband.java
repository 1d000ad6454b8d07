package dev.stayline.feature.voice;

import dev.stayline.protocol.json.Json;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A call's WebSocket to its provider. Events are handed over one at a time, so a slow consumer
 * holds back only the provider.
 */
final class Sideband implements WebSocket.Listener {
  private static final int MAX_EVENT_CHARS = 4 << 20;
  private static final int MAX_UNSENT = 256;

  private final Executor thread;
  private final Consumer<JsonNode> onEvent;
  private final Consumer<String> onLoss;
  private final StringBuilder partial = new StringBuilder();
  private final CompletableFuture<WebSocket> opened = new CompletableFuture<>();
  private final AtomicInteger unsent = new AtomicInteger();
  private volatile long heardAtNanos = System.nanoTime();

  /** Belongs to the thread. */
  private CompletableFuture<WebSocket> lastSend = opened;

  /** Both callbacks, and all other methods, run on {@code thread}. */
  Sideband(Executor thread, Consumer<JsonNode> onEvent, Consumer<String> onLoss) {
    this.thread = thread;
    this.onEvent = onEvent;
    this.onLoss = onLoss;
  }

  void send(JsonNode event) {
    if (unsent.incrementAndGet() > MAX_UNSENT) {
      lose("The provider has stopped reading the call's sideband");
      return;
    }
    lastSend =
        lastSend
            .thenCompose(socket -> socket.sendText(event.toString(), true))
            .whenComplete((_, _) -> unsent.decrementAndGet());
  }

  void heartbeat(long dropAfterMillis) {
    if (System.nanoTime() - heardAtNanos >= TimeUnit.MILLISECONDS.toNanos(dropAfterMillis)) {
      lose("The provider has fallen silent on the call's sideband");
    } else {
      var _ = opened.thenCompose(socket -> socket.sendPing(ByteBuffer.allocate(0)));
    }
  }

  void close() {
    var _ = opened.thenAccept(WebSocket::abort);
  }

  private void lose(String why) {
    thread.execute(() -> onLoss.accept(why));
  }

  @Override
  public void onOpen(WebSocket socket) {
    opened.complete(socket);
    received(socket);
  }

  @Override
  public @Nullable CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
    if (partial.append(part).length() > MAX_EVENT_CHARS) {
      lose("The provider sent an event of more than 4 MiB");
    } else if (last) {
      JsonNode event = Json.treeOrMissing(partial.toString());
      partial.setLength(0);
      thread.execute(() -> {
        onEvent.accept(event);
        received(socket);
      });
    } else {
      received(socket);
    }
    return null;
  }

  @Override
  public @Nullable CompletionStage<?> onPong(WebSocket socket, ByteBuffer message) {
    received(socket);
    return null;
  }

  private void received(WebSocket socket) {
    heardAtNanos = System.nanoTime();
    socket.request(1);
  }

  @Override
  public @Nullable CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
    lose("The provider has closed the call's sideband");
    return null;
  }

  @Override
  public void onError(WebSocket socket, Throwable error) {
    lose("The call's sideband to the provider was lost");
  }
}
