package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.client.Connection;
import dev.stayline.client.DataChannel;
import dev.stayline.client.Endpoint;
import dev.stayline.client.LocalSocket;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.wire.Frame;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A gateway that exits if it ever needs more than 128 MiB of heap, or 64 MiB of buffers. */
class SmallHeapIT {
  @RegisterExtension final Installation stayline = new Installation();
  private URI url;

  @BeforeEach
  void serve() throws Exception {
    stayline.javaOptions =
        List.of("-Xmx128m", "-XX:MaxDirectMemorySize=64m", "-XX:+ExitOnOutOfMemoryError");
    url = URI.create(stayline.serve().path("url").stringValue());
  }

  @AfterEach
  void survived() throws IOException {
    assertThat(stayline.gateway.process().isAlive()).isTrue();
    assertThat(stayline.gateway.err()).isEmpty();
  }

  @Test
  void theLimitsOnLinesQueuesChannelsAndStrangersHoldAtTheirDefaults() throws Exception {
    var talk = new Conversation(stayline.connect(), "probe", stayline.folder);
    assertThat(talk.ask("big " + (65 << 20))).isEmpty();
    assertThat(talk.events().toString()).contains("was skipped");

    talk.send("hang");
    IntStream.range(0, 100)
        .mapToObj(_ -> talk.submit("x".repeat(1 << 20)))
        .toList()
        .forEach(CompletableFuture::join);
    assertThatThrownBy(() -> talk.send("one too many"))
        .hasMessageContaining("100 prompts are queued");

    try (var connection =
        Connection.open(
            new Endpoint.Local(stayline.home), new Accepting(new CompletableFuture<>()))) {
      connection
          .call(EventOperations.ATTACH, new Attach(talk.id, null, talk.get().lastSeq()))
          .join();
      Supplier<DataChannel> bothEnds =
          () ->
              connection
                  .openToClient(talk.id, connection.welcome().connectionId(), "loop", 0)
                  .join();
      assertThat(Stream.generate(bothEnds).limit(32).toList()).doesNotHaveDuplicates();
      assertThatThrownBy(bothEnds::get).hasMessageContaining("64 channels");
    }

    try (var stranger = new Socket(InetAddress.getLoopbackAddress(), url.getPort())) {
      var out = stranger.getOutputStream();
      out.write(
          "POST /api/v1/gateway.ping HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n"
              .getBytes(UTF_8));
      assertThat(stranger.getInputStream().readNBytes(12))
          .asString(UTF_8)
          .isEqualTo("HTTP/1.1 401");
      assertThatThrownBy(() -> out.write(new byte[30 << 20])).isInstanceOf(IOException.class);
    }
  }

  @Test
  @Tag("long")
  void largeLinesAndBodiesFromManyAtOnceTakeTurnsOrAreRefusedByName() throws Exception {
    var client = stayline.connect();
    var talks =
        Stream.generate(() -> new Conversation(client, "probe", stayline.folder)).limit(4).toList();
    String token =
        talks
            .getFirst()
            .call(GatewayOperations.CREATE_TOKEN, new CreateToken("sender", null))
            .token();
    var turns = talks.stream().map(talk -> talk.send("big 7000000")).toList();
    try (var http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      BiFunction<Conversation, Integer, CompletableFuture<HttpResponse<String>>> post =
          (talk, size) -> {
            byte[] body =
                Json.bytes(new SendPrompt(talk.id, "status " + "x".repeat(size), null, null));
            // From a stream, so that it is sent in chunks and its length is not told.
            return http.sendAsync(
                HttpRequest.newBuilder(url.resolve("/api/v1/session.prompt"))
                    .header("Authorization", "Bearer " + token)
                    .POST(
                        HttpRequest.BodyPublishers.ofInputStream(
                            () -> new ByteArrayInputStream(body)))
                    .build(),
                HttpResponse.BodyHandlers.ofString());
          };
      var tooLarge = talks.stream().map(talk -> post.apply(talk, 12 << 20)).toList();
      assertThat(tooLarge)
          .allSatisfy(
              reply -> assertThat(reply.join().body()).contains("too-large", "of the heap"));
      var fitting = talks.stream().map(talk -> post.apply(talk, 7_000_000)).toList();
      assertThat(fitting)
          .extracting(reply -> reply.join().statusCode())
          .contains(200)
          .isSubsetOf(200, 429);
    }
    for (int i = 0; i < talks.size(); i++) {
      talks.get(i).endOf(turns.get(i));
      assertThat(talks.get(i).textOf(turns.get(i)).length()).isEqualTo(7_000_000);
      assertThat(talks.get(i).ask("still here")).isEqualTo("still here");
    }

    // Prompts that have waited in their queues are all read back at once.
    var held = talks.stream().map(talk -> talk.send("pace 1000000 50")).toList();
    var queued = talks.stream().map(talk -> talk.send("status 你" + "x".repeat(7_000_000))).toList();
    IntStream.range(0, talks.size())
        .parallel()
        .forEach(i ->
            talks.get(i).call(TurnOperations.CANCEL, new CancelTurn(talks.get(i).id, held.get(i))));
    for (int i = 0; i < talks.size(); i++) {
      assertThat(talks.get(i).endOf(queued.get(i)).stopReason()).isEqualTo("end_turn");
    }

    byte[] lines =
        "{\"params\":\"%s\",\"method\":\"initialize\",\"id\":1}\n{\"id\":2,\"method\":\"none\"}\n"
            .formatted("x".repeat(40 << 20))
            .getBytes(UTF_8);
    for (String door : List.of("acp", "mcp")) {
      List<String> command = new ArrayList<>(Installation.command(door));
      command.addAll(command.indexOf("-jar"), stayline.javaOptions);
      var running = stayline.start(command);
      try (var input = running.process().getOutputStream()) {
        input.write(lines);
      }
      assertThat(running.finish().out().lines())
          .satisfiesExactly(
              first -> assertThat(first).contains("\"id\":1", "too-large"),
              second -> assertThat(second).contains("\"id\":2"));
    }
  }

  @Test
  @Tag("long")
  void withOneClientNeverReadingAnothersEventsAndCancelGoThroughBesideItsBulk() throws Exception {
    long bulkBytes = (Installation.LONG ? 1024L : 256L) << 20;
    var flood = new Conversation(stayline.connect(), "probe", stayline.folder);
    String paced =
        stayline
            .connect()
            .call(SessionOperations.CREATE, new CreateSession("probe", "/"))
            .join()
            .sessionId();
    var remote =
        new Endpoint.Remote(
            url,
            flood.call(GatewayOperations.CREATE_TOKEN, new CreateToken("sender", null)).token());
    var heard = new StringBuilder();
    var ended = new CompletableFuture<String>();
    var accepted = new CompletableFuture<DataChannel>();
    try (var deaf = LocalSocket.connect(stayline.home);
        var receiver = Connection.open(new Endpoint.Local(stayline.home), new Accepting(accepted));
        var sender =
            Connection.open(
                remote,
                batch -> {
                  if (heard.append(batch.params()).indexOf("turn.ended") >= 0) {
                    ended.complete(heard.toString());
                  }
                });
        var threads = Executors.newCachedThreadPool()) {
      deaf.write(
          UTF_8.encode(
              "{\"id\":1,\"method\":\"session.attach\",\"params\":{\"sessionId\":\"%s\"}}\n"
                  .formatted(flood.id)));
      flood.endOf(flood.send("flood 20000 4000"));
      Stream.of(sender, receiver)
          .forEach(each -> each.call(EventOperations.ATTACH, new Attach(paced, null, null)).join());
      var channel = sender.openToClient(paced, receiver.welcome().connectionId(), "bulk", 0).join();
      var received = new AtomicLong();
      var sending =
          threads.submit(() -> {
            long sent = 0;
            // It never pauses, and is not over until the cancel has come through.
            for (byte[] block = new byte[Frame.MAX_PAYLOAD_BYTES];
                sent < bulkBytes || !ended.isDone();
                sent += block.length) {
              channel.send(block);
            }
            channel.close();
            return sent;
          });
      var receiving =
          threads.submit(() -> {
            while (accepted.join().receive() instanceof DataChannel.Data(ByteBuffer bytes)) {
              received.addAndGet(bytes.remaining());
            }
            return received.get();
          });

      sender
          .call(TurnOperations.PROMPT, new SendPrompt(paced, "pace 1000000 50", null, null))
          .join();
      Installation.eventually().until(() -> received.get() > 200 << 20);
      sender.call(TurnOperations.CANCEL, new CancelTurn(paced, null)).join();

      assertThat(ended.join()).contains("#0 ", "\"stopReason\":\"cancelled\"");
      assertThat(receiving.get()).isEqualTo(sending.get()).isGreaterThanOrEqualTo(bulkBytes);
    }
  }
}
