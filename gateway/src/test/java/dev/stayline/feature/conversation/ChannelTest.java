package dev.stayline.feature.conversation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.LineWire;
import dev.stayline.boot.Rig;
import dev.stayline.client.DataChannel;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.wire.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.IntNode;

class ChannelTest {
  @RegisterExtension final Rig rig = new Rig();

  private static byte[] bytesOf(DataChannel.Item item) {
    var data = ((DataChannel.Data) item).bytes();
    byte[] bytes = new byte[data.remaining()];
    data.get(bytes);
    return bytes;
  }

  private static Frame data(int kind, int channel, int epoch, long sequence, int size) {
    return new Frame(Frame.Type.DATA, kind, channel, epoch, sequence, ByteBuffer.allocate(size));
  }

  /** Opens channel 1, of kind 7 and epoch 1, from a bare socket to a guest. */
  private LineWire wireTo(Guest guest) throws IOException {
    String id = rig.talk("probe").id();
    var wire = rig.own(LineWire.open(rig));
    wire.send("{'id':1,'method':'session.attach','params':{'sessionId':'%s'}}".formatted(id));
    wire.next();
    wire.send(
        "{'id':2,'method':'channel.open','params':{'channel':1,'kind':7,'name':'welcome','sessionId':'%s','to':'%s'}}"
            .formatted(id, guest.attach(id).id()));
    assertThat(wire.next().path("result")).hasToString("{\"epoch\":1}");
    return wire;
  }

  @Test
  void bytesAndEventsComeOutIdenticalAndInOrderBothWaysBesideSessionEventsAndNeverInTheJournal()
      throws Exception {
    var talk = rig.talk("probe");
    var near = new Guest(rig).attach(talk.id());
    var far = new Guest(rig, rig.remote(rig.token(Role.OBSERVER)), null).attach(talk.id());
    var one = near.connection.openToClient(talk.id(), far.id(), "welcome", 3).join();
    var other = far.accepted.take();
    String turn = talk.send("flood 2000");

    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<?>> work = new ArrayList<>();
      for (var channel : List.of(one, other)) {
        work.add(threads.submit(() -> exchange(channel, true)));
        work.add(threads.submit(() -> exchange(channel, false)));
      }
      for (var each : work) {
        each.get();
      }
    }

    talk.heard().endOf(turn);
    near.awaitText(EventOperations.APPENDED, "turn.ended");
    rig.stop();
    assertThat(
            Files.readString(rig.home.folder().resolve("stayline.db"), StandardCharsets.ISO_8859_1))
        .contains("flood 2000")
        .doesNotContain("on-a-channel");
  }

  /** Both directions make the same items from one seed, up to frames of the maximum size. */
  private static None exchange(DataChannel channel, boolean sending) throws InterruptedException {
    var random = new Random(1);
    for (int i = 0; i < 100; i++) {
      byte[] bytes =
          new byte
              [i % 5 == 0 ? Frame.MAX_PAYLOAD_BYTES : random.nextInt(3) * random.nextInt(50_000)];
      random.nextBytes(bytes);
      if (sending) {
        channel.send(bytes);
        channel.send("on-a-channel".getBytes(UTF_8));
        channel.emit("on-a-channel", i);
      } else {
        assertThat(bytesOf(channel.receive())).isEqualTo(bytes);
        assertThat(bytesOf(channel.receive())).asString(UTF_8).isEqualTo("on-a-channel");
        assertThat(channel.receive())
            .isEqualTo(new DataChannel.Signal("on-a-channel", IntNode.valueOf(i)));
      }
    }
    return None.NONE;
  }

  @Test
  void aChannelNeedsItsReceiversConsentAndASharedSessionAndThereIsABoundOnThem() {
    rig.limits("open_channels = 2");
    String id = rig.talk("probe").id();
    var near = new Guest(rig);
    var far = new Guest(rig).attach(id);
    Function<String, String> refusal =
        name -> Rig.refusal(near.connection.openToClient(id, far.id(), name, 0)::join).code();
    assertThat(refusal.apply("welcome")).isEqualTo("not-attached");
    near.attach(id);
    assertThat(refusal.apply("unwanted")).isEqualTo("channel-refused");

    near.connection.openToClient(id, far.id(), "welcome", 0).join();
    near.connection.openToClient(id, far.id(), "welcome", 0).join();

    assertThat(refusal.apply("welcome")).isEqualTo("queue-full");
    assertThat(far.accepted).hasSize(2);
  }

  @Test
  void aFrameForAChannelThatWasNeverOpenedOrIsClosedNamesItAndLeavesTheConnectionUp()
      throws Exception {
    var far = new Guest(rig);
    var wire = wireTo(far);
    wire.send(
        data(7, 1, 1, 1, 5),
        Frame.close(7, 1, 1, 2, "enough"),
        data(7, 1, 1, 3, 6),
        data(7, 9, 1, 1, 1));
    wire.send("{'id':3,'method':'gateway.ping'}");

    assertThat(wire.next().path("params").toString()).contains("\"channel\":1,", "channel-closed");
    assertThat(wire.next().path("params").toString()).contains("\"channel\":9,", "unknown-channel");
    assertThat(wire.next().has("result")).isTrue();
    var channel = far.accepted.take();
    assertThat(bytesOf(channel.receive())).hasSize(5);
    assertThat(channel.receive())
        .as("nothing from behind the close")
        .isEqualTo(new DataChannel.Closed("enough"));
    assertThat(Rig.refusal(() -> channel.send(new byte[1])).code()).isEqualTo("channel-closed");
    far.call(GatewayOperations.PING, None.NONE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "wrong-kind",
        "stale-epoch",
        "out-of-sequence",
        "credit-exceeded",
        "channel-id-used",
        "malformed-frame"
      })
  void aBrokenRuleClosesTheConnectionAndItsChannels(String rule) throws Exception {
    var far = new Guest(rig);
    var wire = wireTo(far);
    Frame behind = data(7, 1, 1, 1, 1);
    switch (rule) {
      case "wrong-kind" -> wire.send(data(8, 1, 1, 1, 1), behind);
      case "stale-epoch" -> wire.send(data(7, 1, 0, 1, 1), behind);
      case "out-of-sequence" -> wire.send(data(7, 1, 1, 2, 1), behind);
      case "credit-exceeded" -> wire.send(Frame.credit(7, 1, 1, 1), behind);
      case "channel-id-used" ->
          wire.send(
              "{'id':3,'method':'channel.open','params':{'channel':1,'kind':7,'name':'n','module':'m'}}");
      default ->
          wire.send(new Frame(Frame.Type.CLOSE, 7, 1, 1, 1, UTF_8.encode("Not A Reason")), behind);
    }
    assertThat(wire.next().at("/params/reason").stringValue()).isEqualTo(rule);
    assertThat(far.accepted.take().receive()).isEqualTo(new DataChannel.Closed("connection-lost"));
  }

  @Test
  void closingTheConnectionLosesNothingThatWasSent() throws Exception {
    String id = rig.talk("probe").id();
    var far = new Guest(rig).attach(id);
    try (var client = StaylineClient.connect(rig.remote(rig.token(Role.DRIVER)))) {
      client.call(EventOperations.ATTACH, new Attach(id, null, null)).join();
      try (var channel =
          client.connection().join().openToClient(id, far.id(), "welcome", 0).join()) {
        for (int i = 0; i < 8; i++) {
          channel.send(new byte[50_000]);
        }
      }
    }
    var channel = far.accepted.take();
    for (int i = 0; i < 8; i++) {
      assertThat(bytesOf(channel.receive())).hasSize(50_000);
    }
    assertThat(channel.receive()).isEqualTo(new DataChannel.Closed(""));
  }

  @Test
  void aSenderThatIgnoresItsCreditIsDisconnected() throws Exception {
    var wire = wireTo(new Guest(rig));
    wire.send(
        data(7, 1, 1, 1, Frame.MAX_PAYLOAD_BYTES),
        data(7, 1, 1, 2, Frame.MAX_PAYLOAD_BYTES),
        data(7, 1, 1, 3, 0));
    assertThat(wire.next().at("/params/reason").stringValue()).isEqualTo("credit-exceeded");
  }
}
