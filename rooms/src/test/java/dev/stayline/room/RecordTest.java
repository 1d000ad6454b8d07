package dev.stayline.room;

import static dev.stayline.protocol.operation.RoomOperations.RoomRole.PUBLISHER;
import static dev.stayline.protocol.operation.RoomOperations.RoomRole.VIEWER;
import static dev.stayline.room.RoomRig.HOST;
import static dev.stayline.room.RoomRig.eventually;
import static dev.stayline.room.RoomRig.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.protocol.operation.RoomOperations.PublishedTrack;
import dev.stayline.protocol.operation.RoomOperations.RevokeGrant;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.operation.RoomOperations.Visit;
import dev.stayline.protocol.proof.SigningKey;
import dev.stayline.room.record.ReceiptWriter;
import dev.stayline.room.record.RecordVerifier;
import dev.stayline.room.record.RoomChain;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.record.RoomRecord;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.record.Statement.Descriptor;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Proof;
import dev.stayline.room.record.TrackSource;
import dev.stayline.room.service.RoomLimits;
import dev.stayline.room.synthetic.Participant;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class RecordTest {
  @RegisterExtension final RoomRig stage = new RoomRig();

  private Participant publisherOfTwo(String name) {
    Participant publisher = stage.join(name, PUBLISHER);
    stage.publish(publisher, "audio");
    stage.publish(publisher, "video");
    return publisher;
  }

  @Test
  void aRecordAloneSaysWhoIsPresentAndHowManyRecordsAreInOrder() throws Exception {
    stage.start();
    publisherOfTwo("ada");
    Participant second = publisherOfTwo("bo");
    stage.leave(publisherOfTwo("cy"));
    assertThat(stage.verify().records()).isEqualTo(10);
    assertThat(stage.verify().present()).extracting(Visit::name).containsExactly("ada", "bo");

    stage.leave(second);
    assertThat(stage.verify().records()).isEqualTo(11);
    assertThat(stage.verify().present())
        .extracting(Visit::key)
        .containsExactly(RoomRig.key("ada").publicKey().hex());
  }

  /** Returns a record with every kind of line, and three receipts after it. */
  private String everything() throws Exception {
    stage.start();
    Participant ada = stage.join("ada", PUBLISHER);
    var mouth = stage.publish(ada, "audio");
    var heard = RoomRig.watch(ada, ada.member(), "audio");
    List<String> receipts = mouth.say(0, "a", "b", "c");
    eventually().until(() -> heard.size() == 3);
    stage.service.rotate(stage.roomId, HOST).join();
    stage.service.revoke(new RevokeGrant(stage.roomId, 1L), HOST).join();
    stage.service.close(stage.roomId, HOST).join();
    return stage.show().record() + String.join("\n", receipts) + "\n";
  }

  @Test
  void aChangeToAnyByteFailsAndNamesItsChainAndRecord() throws Exception {
    String record = everything();
    assertThat(stage.verify(record).left().getFirst().tracks())
        .extracting(PublishedTrack::objects, PublishedTrack::receipts)
        .containsExactly(tuple(3L, 3L));
    var places =
        List.of(
            "heads 1",
            "descriptor 1",
            "keys 1",
            "keys 2",
            "grants 1",
            "grants 2",
            "clock 1",
            "clock 2",
            "clock 3",
            "clock 4",
            "receipts 1",
            "receipts 2",
            "receipts 3");
    var random = new SplittableRandom(9);
    int line = 0;
    for (int at = 0; at < record.length(); at++) {
      char[] changed = record.toCharArray();
      // One bit is the likeliest to leave the line readable, and to change only a letter's case.
      changed[at] ^=
          (char) (random.nextBoolean() ? 1 << random.nextInt(8) : random.nextInt(1, 256));
      Verdict verdict = stage.verify(new String(changed));
      assertThat(verdict.chain() + " " + verdict.n()).as("byte %d", at).isEqualTo(places.get(line));
      assertThat(verdict.valid()).isFalse();
      line += record.charAt(at) == '\n' ? 1 : 0;
    }
    assertThat(line).isEqualTo(places.size());
  }

  @Test
  void aLineThatIsTakenOutMovedOrRepeatedShowsButAViewerMayMissReceipts() throws Exception {
    List<String> lines = everything().lines().map(line -> line + "\n").toList();
    for (int i = 0; i < lines.size(); i++) {
      var without = new ArrayList<>(lines);
      without.remove(i);
      var twice = new ArrayList<>(lines);
      twice.add(i, lines.get(i));
      var swapped = new ArrayList<>(lines);
      Collections.swap(swapped, i, (i + 1) % lines.size());
      boolean receipt = lines.get(i).startsWith("{\"type\":\"receipt");
      assertThat(
              Stream.of(without, twice, swapped, lines.subList(0, i))
                  .map(each -> stage.verify(String.join("", each)).valid()))
          .as(lines.get(i))
          .containsExactly(receipt, false, false, receipt);
    }
    assertThat(
            RecordVerifier.verify(
                    String.join("", lines), List.of(SigningKey.generate().publicKey()))
                .reason())
        .contains("another key, " + stage.root.publicKey().hex());
  }

  @Test
  void receiptsThatTheRelayNeverPassedOnAreNotPartOfARecord() throws Exception {
    String record = everything();
    Grant grant =
        record
            .lines()
            .flatMap(line -> Signed.read(line, Grant.class).stream())
            .findFirst()
            .orElseThrow()
            .statement();
    var afterwards = new ReceiptWriter(new TrackSource(grant, 1, "audio"), RoomRig.key("ada"));
    var others =
        IntStream.range(0, 4)
            .mapToObj(i -> afterwards.next(0, i, new byte[1], Instant.now()).line() + "\n")
            .toList();
    String chains = stage.show().record();
    String first =
        record
                .lines()
                .filter(line -> line.startsWith("{\"type\":\"receipt"))
                .findFirst()
                .orElseThrow()
            + "\n";

    assertThat(stage.verify(chains + others.get(2)).reason()).contains("not among those");
    assertThat(stage.verify(chains + others.get(3)).reason()).contains("not among those");
    assertThat(stage.verify(chains + others.get(1)).reason()).contains("does not follow");
    assertThat(stage.verify(chains + first + others.get(1)).reason()).contains("does not follow");
  }

  @Test
  void evenTheGatewayCannotRecordAKeyThatNeverCameOrSignWithARetiredOne() {
    RoomKey old = RoomKey.generate();
    RoomKey current = RoomKey.generate();
    BiFunction<RoomKey, RoomKey, Verdict> joinedWith =
        (clock, prover) -> {
          String at = "2030-01-01T00:00:00Z";
          var ledger = new RoomRecord(Signed.by(stage.root, new Descriptor("r", at, "t", "", "d")));
          ledger.add(
              Signed.by(
                  stage.root,
                  new Statement.ClockKey(
                      "r",
                      1,
                      ledger.head(RoomChain.KEYS).head(),
                      at,
                      old.publicKey().hex(),
                      1,
                      1)));
          ledger.add(
              Signed.by(
                  old,
                  new Grant(
                      "r",
                      1,
                      ledger.head(RoomChain.GRANTS).head(),
                      at,
                      RoomRig.key("ada").publicKey().hex(),
                      "ada",
                      VIEWER,
                      "2031-01-01T00:00:00Z",
                      "d",
                      "d")));
          ledger.add(
              Signed.by(
                  stage.root,
                  new Statement.ClockKey(
                      "r",
                      2,
                      ledger.head(RoomChain.KEYS).head(),
                      at,
                      current.publicKey().hex(),
                      2,
                      1)));
          ledger.add(
              Signed.by(
                  clock,
                  new Join(
                      "r",
                      1,
                      ledger.head(RoomChain.CLOCK).head(),
                      at,
                      1,
                      Signed.by(prover, new Proof("r", 1, "c")).line())));
          return stage.verify(ledger.export(stage.root, Instant.parse(at)));
        };

    assertThat(joinedWith.apply(current, RoomRig.key("ada")).valid()).isTrue();
    assertThat(joinedWith.apply(current, current).reason())
        .startsWith("Record 1 of the clock chain: The proof is not signed");
    assertThat(joinedWith.apply(old, RoomRig.key("ada")).reason())
        .startsWith("Record 1 of the clock chain: It has been changed");
  }

  @Test
  void whatCannotBeStoredIsRefusedAndALeaveIsRecordedOnceItCanBe() throws Exception {
    stage.start();
    Participant ada = stage.join("ada", PUBLISHER);
    String grant = stage.grant("bo", VIEWER).line();
    stage.archive.failing = true;
    assertThat(
            refusal(() -> stage.join(grant, Participant.proving(grant, RoomRig.key("bo")))).code())
        .isEqualTo("storage-failed");
    assertThat(refusal(() -> stage.grant("cy", VIEWER)).code()).isEqualTo("storage-failed");
    var closing = stage.service.close(stage.roomId, HOST);
    assertThat(ada.ended().join().code()).isEqualTo("room-closed");
    eventually()
        .until(
            () -> stage.service.sweep().thenApply(_ -> closing.isCompletedExceptionally()).join());
    assertThat(stage.verify().records()).isEqualTo(1);

    stage.archive.failing = false;
    stage.service.sweep().join();
    assertThat(stage.verify().left())
        .extracting(Visit::name, Visit::leftBecause)
        .containsExactly(tuple("ada", "closed"));
    stage.service.close(stage.roomId, HOST).join();
    assertThat(stage.verify().room().open()).isFalse();
  }

  @Test
  void aFullRoomRefusesByNameAndStillRecordsLeavesAndItsClose() throws Exception {
    stage.limits = new RoomLimits(1, 1, 5);
    stage.start();
    stage.join("ada", VIEWER);
    assertThat(refusal(stage::newRoom)).hasMessageContaining("open_rooms");
    assertThat(refusal(() -> stage.join("bo", VIEWER))).hasMessageContaining("room_members");
    stage.grant("cy", VIEWER);
    assertThat(refusal(() -> stage.grant("di", VIEWER))).hasMessageContaining("room_records");
    stage.service.close(stage.roomId, HOST).join();
    assertThat(stage.verify().records()).isEqualTo(3);
  }
}
