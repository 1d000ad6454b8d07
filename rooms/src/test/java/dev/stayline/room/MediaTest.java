package dev.stayline.room;

import static dev.stayline.protocol.operation.RoomOperations.RoomRole.PUBLISHER;
import static dev.stayline.protocol.operation.RoomOperations.RoomRole.VIEWER;
import static dev.stayline.room.RoomRig.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RoomOperations.PublishedTrack;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.room.moq.ByteStream;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.record.ReceiptWriter;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Receipt;
import dev.stayline.room.record.TrackSource;
import dev.stayline.room.relay.Notice;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.transport.MediaThread;
import dev.stayline.room.transport.WebSocketDialer;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MediaTest {
  @RegisterExtension final RoomRig stage = new RoomRig();

  private Participant ada;
  private RoomRig.Mouth mouth;
  private List<String> heard;

  private void begin(MediaTransport transport) throws Exception {
    stage.start(transport);
    ada = stage.join("ada", PUBLISHER);
    mouth = stage.publish(ada, "video");
    heard = RoomRig.watch(stage.join("bo", VIEWER), ada.member(), "video");
  }

  private String dropOf(long group) {
    return eventually()
        .until(
            () ->
                ada.drops().stream()
                    .filter(drop -> drop.group() == group)
                    .map(Notice.Dropped::message)
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow();
  }

  /**
   * Sends one object with a receipt that is right but for what {@code change} does to its text
   * before it is signed.
   */
  private String dropWith(long group, UnaryOperator<String> change) {
    String right = mouth.writer().next(group, 0, "bad".getBytes(UTF_8), Instant.now()).line();
    Receipt changed = Signed.trust(change.apply(right), Receipt.class).statement();
    mouth.send(group, List.of("bad"), List.of(Signed.by(RoomRig.key("ada"), changed).line()));
    return dropOf(group);
  }

  @ParameterizedTest
  @EnumSource
  void onlyObjectsWhoseReceiptsVerifyArePassedOn(MediaTransport transport) throws Exception {
    begin(transport);
    List<String> first = mouth.say(0, "one", "two");
    TrackSource source = mouth.publication().source();

    mouth.send(
        1,
        List.of("bad"),
        List.of(
            new ReceiptWriter(source, RoomRig.key("eve"))
                .next(1, 0, "bad".getBytes(UTF_8), Instant.now())
                .line()));
    assertThat(dropOf(1)).contains("not signed by its publisher");
    mouth.send(2, List.of("one"), first);
    assertThat(dropOf(2)).contains("another place");
    mouth.send(0, List.of("one", "two"), first);
    assertThat(dropOf(0)).contains("sent before");
    assertThat(dropWith(3, text -> text.replace(stage.roomId, "another"))).contains("another room");
    assertThat(dropWith(4, text -> text.replace("\"member\":1", "\"member\":7")))
        .contains("another visit");
    assertThat(dropWith(5, text -> text.replace("\"video\"", "\"audio\"")))
        .contains("another visit or track");
    assertThat(dropWith(6, text -> text.replace("\"at\":\"2", "\"at\":\"3")))
        .contains("after its grant expired");
    assertThat(
            dropWith(
                7,
                text ->
                    text.replaceFirst("\"hash\":\"\\w+", "\"hash\":\"" + Chain.hash(new byte[0]))))
        .contains("other content");
    mouth.send(8, List.of("bad"), List.of(first.getFirst().replace(",\"n\"", ", \"n\"")));
    assertThat(dropOf(8)).contains("malformed");
    mouth.say(9, " ".repeat(256 * 1024 + 1));
    assertThat(dropOf(9)).contains("room_object");

    String good = mouth.writer().next(10, 0, "three".getBytes(UTF_8), Instant.now()).line();
    var _ = mouth.writer().next(10, 1, "skipped".getBytes(UTF_8), Instant.now());
    mouth.send(
        10,
        List.of("three", "bad"),
        List.of(good, mouth.writer().next(10, 1, "bad".getBytes(UTF_8), Instant.now()).line()));
    assertThat(dropOf(10)).contains("does not follow");
    mouth.say(11, "four");
    eventually().until(() -> heard.size() >= 4);
    assertThat(heard).containsExactlyInAnyOrder("one", "two", "three", "four");
  }

  @Test
  void aPublisherCannotForkItsChainBetweenGroups() throws Exception {
    begin(MediaTransport.WEBSOCKET);
    Supplier<ReceiptWriter> afresh =
        () -> new ReceiptWriter(mouth.publication().source(), RoomRig.key("ada"));
    mouth.say(5, "one");
    eventually().until(() -> heard.contains("one"));

    for (long group : new long[] {4, 6}) {
      mouth.send(
          group,
          List.of("fork"),
          List.of(afresh.get().next(group, 0, "fork".getBytes(UTF_8), Instant.now()).line()));
      assertThat(dropOf(group)).contains("does not follow");
    }
    ReceiptWriter other = afresh.get();
    var _ = other.next(5, 0, "another one".getBytes(UTF_8), Instant.now());
    mouth.send(
        7,
        List.of("fork"),
        List.of(other.next(7, 0, "fork".getBytes(UTF_8), Instant.now()).line()));
    assertThat(dropOf(7)).contains("does not follow");

    mouth.say(8, "two");
    eventually().until(() -> heard.contains("two"));
    assertThat(heard).containsExactly("one", "two");
  }

  @Test
  void anObjectWaitsForItsReceiptAndBothArriveUnchanged() throws Exception {
    begin(MediaTransport.WEBSOCKET);
    List<String> receipts = RoomRig.watch(ada, ada.member(), "video.receipts");
    String receipt = mouth.writer().next(0, 0, "early".getBytes(UTF_8), Instant.now()).line();
    mouth.send(0, List.of("early"), List.of());
    mouth.say(1, "overtakes");
    eventually().until(() -> heard.contains("overtakes"));
    assertThat(heard).hasSize(1);

    mouth.send(0, List.of(), List.of(receipt));
    eventually().until(() -> heard.contains("early") && receipts.contains(receipt));
  }

  @Test
  void aPublisherWithoutReceiptsReachesNobodyAndIsStillRecorded() throws Exception {
    stage.receiptWithin = Duration.ofMillis(50);
    begin(MediaTransport.WEBSOCKET);
    mouth.send(0, List.of("bare"), List.of());
    assertThat(dropOf(0)).isEqualTo("No receipt came in time");
    mouth.send(
        0,
        List.of(),
        List.of(mouth.writer().next(0, 0, "bare".getBytes(UTF_8), Instant.now()).line()));
    stage.leave(ada);

    assertThat(heard).isEmpty();
    assertThat(stage.verify().left().getFirst().tracks())
        .extracting(PublishedTrack::name, PublishedTrack::objects)
        .containsExactly(tuple("video", 0L));
  }

  @ParameterizedTest
  @EnumSource
  void aLateViewerStartsAtTheLatestGroup(MediaTransport transport) throws Exception {
    begin(transport);
    mouth.say(0, "old");
    mouth.say(1, "key", "delta");
    eventually().until(() -> heard.size() == 3);
    List<String> late = RoomRig.watch(stage.join("cy", VIEWER), ada.member(), "video");
    eventually().until(() -> late.size() >= 2);
    mouth.say(2, "new");
    eventually().until(() -> late.contains("new"));
    assertThat(late).containsExactly("key", "delta", "new");
  }

  @ParameterizedTest
  @EnumSource
  void aViewerThatStopsReadingSkipsOldGroupsAndSlowsNobody(MediaTransport transport)
      throws Exception {
    stage.lag = Duration.ofMillis(1);
    begin(transport);
    var slowThread = stage.own(new MediaThread("slow"));
    String grant = stage.grant("slow", VIEWER).line();
    List<String> slow =
        RoomRig.watch(
            stage
                .dial(slowThread, grant, Participant.proving(grant, RoomRig.key("slow")))
                .admitted()
                .join(),
            ada.member(),
            "video");
    var thaw = new CompletableFuture<>();
    slowThread.executor().execute(thaw::join);

    // More than the sockets between them can hold.
    int groups = 120;
    for (int i = 0; i < groups; i++) {
      mouth.say(i, i + " ".repeat(200_000));
      int sent = i + 1;
      eventually().until(() -> heard.size() == sent);
    }
    thaw.complete(None.NONE);
    eventually().until(() -> slow.contains(heard.getLast()));
    assertThat(slow).hasSizeLessThan(groups).isSubsetOf(heard);
  }

  @ParameterizedTest
  @EnumSource
  void manyMoreGroupsThanAConnectionHasStreamsAllArrive(MediaTransport transport) throws Exception {
    begin(transport);
    for (int i = 0; i < 900; i++) {
      mouth.say(i, "object " + i);
      int sent = i + 1;
      if (sent % 100 == 0) {
        eventually().until(() -> heard.size() == sent);
      }
    }
    stage.leave(ada);
    assertThat(stage.verify().left().getFirst().tracks().getFirst().objects()).isEqualTo(900);
  }

  @Test
  void aPublisherOverItsRateOrItsTracksIsToldWhichLimitThatIs() throws Exception {
    stage.objectsPerSecond = 1;
    begin(MediaTransport.WEBSOCKET);
    mouth.say(0, Collections.nCopies(100, "flood").toArray(String[]::new));
    assertThat(dropOf(0)).contains("room_objects_per_second");
    IntStream.range(1, 8).forEach(i -> stage.publish(ada, "more" + i));
    assertThat(RoomRig.refusal(() -> stage.publish(ada, "ninth")))
        .hasMessageContaining("8 tracks at once");
  }

  @Test
  void whateverBytesAStrangerSendsOnItsStreamsTheOthersGoOn() throws Exception {
    begin(MediaTransport.WEBSOCKET);
    var random = new SplittableRandom(4);
    for (int i = 0; i < 200; i++) {
      byte[] noise = new byte[random.nextInt(3, 40)];
      random.nextBytes(noise);
      noise[0] = (byte) random.nextInt(5);
      noise[1] = (byte) random.nextInt(noise.length);
      boolean twoWay = random.nextBoolean();
      WebSocketDialer.dial(
              stage.address,
              stage.clients,
              connection -> {
                connection.listen(
                    new Multiplexer.Listener() {
                      @Override
                      public void opened(ByteStream stream) {
                        connection.open(twoWay, 0).write(noise);
                        connection.close();
                      }

                      @Override
                      public void closed() {}
                    });
                return connection;
              })
          .join();
    }
    mouth.say(0, "still here");
    eventually().until(() -> heard.contains("still here"));
  }
}
