package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Stands in for push services and webhooks' receivers, on loopback. */
public final class StandIn implements AutoCloseable {
  public record Post(String path, Headers headers, String body) {}

  public static final String BROWSER_KEYS =
      "'p256dh':'BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4','auth':'BTBZMqHH6r4Tts7J_aSIgg'";

  public final BlockingQueue<Post> posts = new LinkedBlockingQueue<>();

  /** What to answer next; after these, the usual status. */
  public final Queue<Integer> statuses = new ConcurrentLinkedQueue<>();

  public volatile int usualStatus = 201;
  public volatile String reply = "";

  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  public StandIn() throws IOException {
    server.createContext(
        "/",
        exchange -> {
          int status = requireNonNullElse(statuses.poll(), usualStatus);
          posts.add(
              new Post(
                  exchange.getRequestURI().getPath(),
                  exchange.getRequestHeaders(),
                  new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
          exchange.getResponseHeaders().add("Retry-After", "0");
          exchange.sendResponseHeaders(status, reply.isEmpty() ? -1 : 0);
          if (!reply.isEmpty()) {
            exchange.getResponseBody().write(reply.getBytes(UTF_8));
          }
          exchange.close();
        });
    server.start();
  }

  public String origin() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
