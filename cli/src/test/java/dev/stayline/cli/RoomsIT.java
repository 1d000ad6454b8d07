package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.client.StaylineClient;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.RoomDetail;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.operation.RoomOperations.VerifyRecord;
import dev.stayline.protocol.operation.RoomOperations.Visit;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.transport.MediaThread;
import dev.stayline.room.transport.WebSocketDialer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class RoomsIT {
  @RegisterExtension final Installation stayline = new Installation();

  private JsonNode succeed(String... arguments) throws Exception {
    return Json.MAPPER.readTree(stayline.succeed(arguments));
  }

  @Test
  @Tag("long")
  void roomTestBringsUpItsOwnStackAndLeavesNothingBehind() throws Exception {
    var running = stayline.start("room", "test", "--objects", "20", "--json");
    var children = new HashSet<ProcessHandle>();
    Installation.eventually()
        .until(() -> {
          running.process().children().forEach(children::add);
          return !running.process().isAlive();
        });
    assertThat(running.finish().out())
        .contains("\"transport\":\"websocket\",\"objectsSent\":20,\"objectsReceived\":20");
    assertThat(running.finish().status()).isZero();
    assertThat(children).hasSizeGreaterThan(1).noneMatch(ProcessHandle::isAlive);
  }

  @Test
  void throughAGatewayEveryObjectCrossesALossyPathAndASmallLoadLosesNothing() throws Exception {
    // A busy machine must not turn a retransmission into a skipped group.
    Files.writeString(
        stayline.home.configFile(),
        "limits = { room_lag = '1m', receipt_within = '1m', room_join_within = '1m' }");
    stayline.serve();
    JsonNode lossy =
        succeed(
            "room",
            "test",
            "--gateway",
            "local",
            "--objects",
            "200",
            "--impair",
            "loss=5%,delay=10ms,jitter=5ms,seed=3",
            "--json");
    assertThat(lossy.toString())
        .contains("\"transport\":\"quic\",\"objectsSent\":200,\"objectsReceived\":200");
    assertThat(lossy.path("packetsDropped").longValue()).isGreaterThan(10);

    JsonNode load =
        succeed(
            "room",
            "load",
            "--gateway",
            "local",
            "--publishers",
            "2",
            "--viewers",
            "10",
            "--seconds",
            "1",
            "--json");
    assertThat(load.path("objectsReceived").longValue()).isEqualTo(2 * 80 * 10);
    assertThat(
            stayline
                .run("room", "test", "--impair", "loss=5%", "--transport", "websocket")
                .status())
        .isEqualTo(2);

    String room = succeed("room", "--json").at("/rooms/1/roomId").stringValue();
    succeed("room", "export", room.substring(0, room.length() - 1), "-o", "room.jsonl", "--json");
    assertThat(stayline.run("verify", "room.jsonl").out())
        .contains("Verified: all 6 records", "publisher 1", "test (200 objects)");
    Path file = stayline.folder.resolve("room.jsonl");
    String record = Files.readString(file);
    Files.writeString(file, record.replace("\"publish\"", "\"publisH\""));
    assertThat(stayline.run("verify", "room.jsonl").out())
        .startsWith("NOT VERIFIED. Record 3 of the clock chain");
    Files.writeString(file, record.replace("\n", "\r\n"));
    assertThat(stayline.run("verify", "room.jsonl").out()).contains("saved again");
    assertThat(stayline.gateway.err()).isEmpty();
  }

  @Test
  @Tag("long")
  void aControlledStackAnswersEachLineAndDoesNotOutliveItsKilledParent() throws Exception {
    var dev = stayline.start("dev", "--control");
    var input = dev.process().outputWriter(UTF_8);
    input.write(
        "\uFEFFroom.grant {\"name\":\"ada\"}\r\n\nroom.join {\"name\":\"ada\",\"tracks\":[\"audio\"]}\nroom.join {oops\nroom.dance\nreceipt.verify\n");
    input.flush();
    Installation.eventually()
        .until(() -> dev.out().lines().count() == 6 && dev.out().endsWith("\n"));
    List<JsonNode> lines = dev.out().lines().map(Json.MAPPER::readTree).toList();
    assertThat(lines.stream().skip(1).map(line -> line.at("/error/code").asString("done")))
        .containsExactly("done", "done", "parse-error", "unknown-method", "done");
    assertThat(lines.getLast().at("/result/records").intValue()).isEqualTo(2);

    var parts = dev.process().children().toList();
    dev.process().toHandle().destroyForcibly();
    assertThat(parts)
        .hasSize(2)
        .allSatisfy(part -> Installation.eventually().until(() -> part.info().command().isEmpty()));
    Trees.delete(Path.of(lines.getFirst().path("home").stringValue()));
  }

  private Installation.Running ready(String part) throws Exception {
    var running = stayline.start("room", part, "--json", "--listen", "127.0.0.1:0");
    Installation.eventually()
        .until(() -> running.out().contains("\n") || !running.process().isAlive());
    assertThat(running.out()).as(running.err()).contains("ready");
    return running;
  }

  @Test
  void killingTheRelayOrTheServiceBecomesALeaveAndTheRoomGoesOn() throws Exception {
    var service = ready("service");
    var relay = ready("relay");
    StaylineClient client = stayline.connect();
    String room = client.call(RoomOperations.CREATE, new CreateRoom(null, null)).join().roomId();
    Supplier<RoomDetail> show =
        () -> client.insist(RoomOperations.SHOW, new ShowRoom(room, null)).join();
    assertThatThrownBy(() -> client.call("session.list", Json.object()).join())
        .hasMessageContaining("no operation");
    RoomKey key = RoomKey.generate();
    String grant =
        client
            .call(
                RoomOperations.GRANT,
                new GrantAccess(room, key.publicKey().hex(), null, null, null))
            .join()
            .grant();

    try (var thread = new MediaThread("test")) {
      Supplier<Participant> join =
          () ->
              WebSocketDialer.dial(
                      Installation.eventually().until(() -> show.get().relay(), Objects::nonNull),
                      thread,
                      connection ->
                          new Participant(connection, grant, Participant.proving(grant, key)))
                  .join()
                  .admitted()
                  .join();
      var first = join.get();
      service.process().destroyForcibly().waitFor();
      assertThat(first.ended().join().code()).isEqualTo("unreachable");
      ready("service");
      var _ = join.get();
      relay.process().destroyForcibly().waitFor();
      Installation.eventually().until(() -> show.get().present().isEmpty());
    }
    assertThat(client.call(RoomOperations.VERIFY, new VerifyRecord(null, room, null)).join().left())
        .extracting(Visit::leftBecause)
        .containsExactly("lost", "lost");
  }
}
