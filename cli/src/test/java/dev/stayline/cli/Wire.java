package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.client.Endpoint;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.wire.StreamDecoder;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.function.Executable;
import tools.jackson.databind.JsonNode;

/** A carrier with nothing on top of it. */
abstract class Wire implements AutoCloseable {
  private final BlockingQueue<JsonNode> received = new LinkedBlockingQueue<>();

  /** Sends one JSON message, in pieces of this many characters. */
  abstract void send(String json, int piece) throws IOException;

  abstract void sendFrame(byte[] frame) throws IOException;

  @Override
  public abstract void close() throws IOException;

  /** Sends a message, with single quotes standing for double ones. */
  void send(String json) throws IOException {
    send(json.replace('\'', '"'), json.length());
  }

  /** Sends what the gateway is expected to hang up on, perhaps before all of it is written. */
  void sendDoomed(Executable sending) throws Throwable {
    try {
      sending.execute();
    } catch (IOException | CompletionException hungUp) {
      // What the gateway said before it hung up is what the test goes on to check.
    }
  }

  JsonNode next() throws InterruptedException {
    return received.take();
  }

  /** Returns the code and reason of the close, which must be the next thing to come. */
  String closing() throws InterruptedException {
    JsonNode why = next().path("params");
    return why.path("code") + " " + why.path("reason").stringValue("");
  }

  void take(String json) {
    received.add(Json.MAPPER.readTree(json));
  }

  static Wire over(InputStream in, OutputStream out) {
    Wire wire =
        new Wire() {
          @Override
          void send(String json, int piece) throws IOException {
            byte[] bytes = (json + "\n").getBytes(UTF_8);
            for (int at = 0; at < bytes.length; at += piece) {
              out.write(bytes, at, Math.min(piece, bytes.length - at));
              out.flush();
            }
          }

          @Override
          void sendFrame(byte[] frame) throws IOException {
            out.write(StreamDecoder.prefixed(frame));
            out.flush();
          }

          @Override
          public void close() throws IOException {
            in.close();
          }
        };
    Thread.ofPlatform()
        .daemon()
        .start(
            new FutureTask<>(
                () ->
                    new BufferedReader(new InputStreamReader(in, UTF_8))
                        .lines()
                        .forEach(wire::take),
                null));
    return wire;
  }

  static Wire over(Endpoint.Remote gateway) {
    var opened = new CompletableFuture<WebSocket>();
    Wire wire =
        new Wire() {
          @Override
          void send(String json, int piece) {
            for (int at = 0; at < json.length(); at += piece) {
              opened
                  .join()
                  .sendText(
                      json.substring(at, Math.min(at + piece, json.length())),
                      at + piece >= json.length())
                  .join();
            }
          }

          @Override
          void sendFrame(byte[] frame) {
            opened.join().sendBinary(ByteBuffer.wrap(frame), true).join();
          }

          @Override
          public void close() {
            opened.join().abort();
          }
        };
    var partial = new StringBuilder();
    opened.complete(
        HttpClient.newHttpClient()
            .newWebSocketBuilder()
            .header("Authorization", "Bearer " + gateway.token())
            .buildAsync(
                URI.create(gateway.url().toString().replace("http", "ws") + "/rpc"),
                new WebSocket.Listener() {
                  @Override
                  public CompletionStage<?> onText(
                      WebSocket socket, CharSequence part, boolean last) {
                    partial.append(part);
                    if (last) {
                      wire.take(partial.toString());
                      partial.setLength(0);
                    }
                    socket.request(1);
                    return null;
                  }

                  @Override
                  public CompletionStage<?> onClose(WebSocket socket, int code, String reason) {
                    wire.take(
                        "{\"params\":{\"code\":%d,\"reason\":\"%s\"}}".formatted(code, reason));
                    return null;
                  }
                })
            .join());
    return wire;
  }
}
