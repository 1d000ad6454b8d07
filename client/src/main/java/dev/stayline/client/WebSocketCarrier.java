package dev.stayline.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.wire.Frame;
import java.io.IOException;
import java.net.URI;
import java.net.http.WebSocket;
import java.net.http.WebSocketHandshakeException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Messages on {@code /rpc}, with a heartbeat that notices a path that has gone dead. */
final class WebSocketCarrier implements Carrier, WebSocket.Listener {

  private static final Duration PING_EVERY = Duration.ofSeconds(20);
  private static final int SILENT_PINGS = 3;
  private static final int PART_CHARS = 1_000_000;

  private final Listener listener;
  private final StringBuilder text = new StringBuilder();
  private final AtomicInteger unansweredPings = new AtomicInteger();
  private volatile boolean delivering;
  private volatile boolean closed;

  private final ByteSink binary = new ByteSink(0);
  private final CompletableFuture<WebSocket> opened = new CompletableFuture<>();

  private WebSocketCarrier(Listener listener) {
    this.listener = listener;
  }

  static Carrier open(Endpoint.Remote gateway, Listener listener) {
    WebSocketCarrier carrier = new WebSocketCarrier(listener);
    URI rpc =
        URI.create(HttpClients.route(gateway.url(), "/rpc").toString().replaceFirst("^http", "ws"));
    Optional<String> authorization = HttpClients.authorization(gateway);
    try {
      carrier.opened.complete(
          HttpClients.client(gateway.fingerprint())
              .openWebSocket(
                  rpc,
                  builder -> {
                    builder.connectTimeout(HttpClients.ANSWER_WITHIN);
                    authorization.ifPresent(value -> builder.header("Authorization", value));
                  },
                  carrier)
              .join());
    } catch (CompletionException e) {
      throw e.getCause() instanceof WebSocketHandshakeException refusal
          ? HttpClients.refusal(gateway.url(), refusal.getResponse())
          : HttpClients.unreachable(gateway.url(), requireNonNull(e.getCause()));
    }
    carrier.beatLater();
    return carrier;
  }

  private void beatLater() {
    CompletableFuture.delayedExecutor(PING_EVERY.toMillis(), TimeUnit.MILLISECONDS)
        .execute(() -> {
          if (closed) {
            return;
          }
          if (!delivering && unansweredPings.incrementAndGet() >= SILENT_PINGS) {
            listener.lost("the gateway has been silent for a minute");
          } else {
            // The JDK lets a ping go beside a message. If it fails, the silence says so.
            var _ = opened.join().sendPing(ByteBuffer.allocate(0));
            beatLater();
          }
        });
  }

  @Override
  public void write(byte[] json) throws IOException {
    // In parts, because one call with over 32 MiB of text was seen to garble frames on JDK 25.0.3.
    String message = new String(json, UTF_8);
    for (int start = 0, end = 0; start < message.length(); start = end) {
      end = Math.min(start + PART_CHARS, message.length());
      end += end < message.length() && Character.isLowSurrogate(message.charAt(end)) ? 1 : 0;
      finish(opened.join().sendText(message.substring(start, end), end == message.length()));
    }
  }

  @Override
  public void write(Frame frame) throws IOException {
    finish(opened.join().sendBinary(ByteBuffer.wrap(frame.encode()), true));
  }

  private static void finish(CompletableFuture<WebSocket> send) throws IOException {
    try {
      send.join();
    } catch (CompletionException e) {
      throw new IOException(e);
    }
  }

  @Override
  public @Nullable CompletionStage<?> onBinary(WebSocket socket, ByteBuffer part, boolean last) {
    byte[] bytes = new byte[part.remaining()];
    part.get(bytes);
    binary.add(bytes);
    if (last) {
      listener.frame(Frame.decode(binary.toArray()));
      binary.clear();
    }
    return heard(socket);
  }

  @Override
  public @Nullable CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
    text.append(part);
    if (last) {
      byte[] message = text.toString().getBytes(UTF_8);
      text.setLength(0);
      delivering = true;
      listener.json(message);
      delivering = false;
    }
    return heard(socket);
  }

  @Override
  public @Nullable CompletionStage<?> onPong(WebSocket socket, ByteBuffer message) {
    return heard(socket);
  }

  private @Nullable CompletionStage<?> heard(WebSocket socket) {
    unansweredPings.set(0);
    socket.request(1);
    return null;
  }

  @Override
  public @Nullable CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
    listener.lost("it closed with %d %s".formatted(status, reason).strip());
    return null;
  }

  @Override
  public void onError(WebSocket socket, Throwable error) {
    listener.lost(error.toString());
  }

  @Override
  public void close() {
    closed = true;
    var _ = opened.thenAccept(WebSocket::abort);
  }
}
