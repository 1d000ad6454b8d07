package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.client.Connection;
import dev.stayline.client.DataChannel;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.wire.Frame;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What every carrier must do. Its tests share one gateway, with a heap of 128 MiB. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class CarrierContract {
  final Installation stayline = new Installation();
  URI url;

  abstract Endpoint endpoint();

  abstract Wire wire() throws IOException;

  /** Whether the gateway uses the system's own transport, or else Java's NIO. */
  boolean nativeTransport() {
    return true;
  }

  @AfterAll
  void stop() throws Exception {
    stayline.afterEach(null);
  }

  @BeforeAll
  void serve() throws Exception {
    stayline.beforeEach(null);
    stayline.javaOptions =
        List.of(
            "-Xmx128m",
            "-XX:+ExitOnOutOfMemoryError",
            "-Dio.netty.transport.noNative=" + !nativeTransport());
    Files.writeString(
        stayline.home.configFile(),
        "agents.silent.command = ['sleep', '600']\n",
        StandardOpenOption.APPEND);
    url = URI.create(stayline.serve().path("url").stringValue());
  }

  @Test
  void messagesAreTakenInAnyPiecesAndInOrderAndACancelOvertakesASlowRequest() throws Exception {
    try (Wire wire = wire()) {
      wire.send("{\"id\":\"é\",\"method\":\"gateway.ping\"}", 1);
      assertThat(wire.next().path("id").stringValue()).isEqualTo("é");
      wire.send("{'id':'slow','method':'session.create','params':{'agent':'silent','cwd':'/'}}");
      for (int id = 0; id < 600; id++) {
        wire.send("{'id':%d,'method':'gateway.ping'}".formatted(id));
      }
      for (int id = 0; id < 600; id++) {
        assertThat(wire.next().path("id").intValue()).isEqualTo(id);
      }
      wire.send("{'method':'$/cancel_request','params':{'requestId':'slow'}}");
      assertThat(wire.next().at("/error/code").intValue()).isEqualTo(-32800);
    }
  }

  @Test
  void whatIsMalformedOrPastALimitIsRefusedByCategoryWithNothingBehindItDispatched()
      throws Throwable {
    String behind =
        "{'id':9,'method':'session.create','params':{'agent':'probe','cwd':'/','sessionId':'behind'}}";
    try (Wire wire = wire()) {
      wire.send(
          "{'params':%s,'method':'gateway.ping','id':'deep'}"
              .formatted("[".repeat(256) + "]".repeat(256)));
      assertThat(wire.next().toString()).contains("\"id\":\"deep\"", "256 deep");
      wire.sendFrame(
          new Frame(Frame.Type.DATA, 0, 5, 1, 1, ByteBuffer.allocate(Frame.MAX_PAYLOAD_BYTES))
              .encode());
      assertThat(wire.next().at("/params/message").stringValue())
          .isEqualTo("The channel 5 was never opened");
      wire.sendFrame("secret".getBytes(UTF_8));
      wire.sendDoomed(() -> wire.send(behind));
      assertThat(wire.closing()).isEqualTo("1002 malformed-frame");
    }
    try (Wire wire = wire()) {
      wire.sendDoomed(() -> wire.sendFrame(new byte[Frame.MAX_BYTES + 1]));
      assertThat(wire.closing()).isEqualTo("1002 frame-too-large");
    }
    try (Wire wire = wire()) {
      wire.sendDoomed(() ->
          wire.send(
              "{\"params\":\"%s\",\"method\":\"m\",\"id\":7}".formatted("x".repeat(12 << 20)),
              1_000_000));
      assertThat(wire.next().toString())
          .as(stayline.gateway.err())
          .contains("\"id\":7", "\"code\":\"too-large\"", "of the heap");
      assertThat(wire.closing()).isEqualTo("1009 message-too-large");
    }
    assertThat(
            stayline
                .connect()
                .call(SessionOperations.LIST, new ListSessions(null, null, null, null, null))
                .join()
                .sessions())
        .noneMatch(session -> session.sessionId().equals("behind"));
  }

  @Test
  void theClientLibraryRunsATurnAndAChannel() throws Exception {
    var accepted = new CompletableFuture<DataChannel>();
    try (var client = StaylineClient.connect(endpoint());
        var connection = Connection.open(endpoint(), new Accepting(accepted))) {
      var talk = new Conversation(client, "probe", stayline.folder);
      assertThat(talk.ask("drip")).isEqualTo("naïve 你好 🚢");

      connection.call(EventOperations.ATTACH, new Attach(talk.id, null, null)).join();
      var channel =
          connection.openToClient(talk.id, connection.welcome().connectionId(), "loop", 1).join();
      byte[] bytes = new byte[Frame.MAX_PAYLOAD_BYTES];
      for (int seed = 0; seed < 8; seed++) {
        new Random(seed).nextBytes(bytes);
        channel.send(bytes);
        assertThat(accepted.join().receive())
            .isEqualTo(new DataChannel.Data(ByteBuffer.wrap(bytes)));
      }
    }
  }
}
