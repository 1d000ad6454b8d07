package dev.stayline.cli.dev;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.synthetic.RoomClient;
import dev.stayline.room.transport.MediaThread;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DevControlTest {
  private final List<Object> attempts = new ArrayList<>();

  /** Nothing that goes through this can leave the machine. */
  private final Connector recording =
      new Connector() {
        @Override
        public Connection toService(Endpoint endpoint) {
          attempts.add(endpoint);
          throw ErrorCode.UNREACHABLE.because("Only recorded");
        }

        @Override
        public CompletableFuture<Participant> toRelay(
            RoomClient.Route way,
            MediaThread thread,
            Function<Multiplexer, Participant> participant) {
          attempts.add(way);
          return new CompletableFuture<>();
        }
      };

  private DevControl newControl(String... program) {
    return new DevControl(
        List.of(program),
        recording,
        url ->
            url.startsWith("ssh")
                ? Endpoint.ssh(URI.create(url))
                : new Endpoint.Remote(URI.create(url), "token"));
  }

  private static String refusal(DevControl devControl, String operation, String arguments) {
    var call =
        devControl.call(operation, Json.MAPPER.readTree(arguments.replace('\'', '"')).asObject());
    return StaylineException.in(Assertions.catchThrowable(call::join)).orElseThrow().code();
  }

  private Stream<String> everyRoomToolAt(DevControl devControl, String service) {
    return Stream.of(
            "room.grant 'roomId':'r','name':'a',",
            "room.join 'roomId':'r','name':'a',",
            "room.leave 'roomId':'r','name':'a',",
            "room.show 'roomId':'r',",
            "room.test ",
            "receipt.verify 'roomId':'r',")
        .map(line -> line.split(" ", 2))
        .map(words -> refusal(devControl, words[0], "{" + words[1] + "'service':" + service + "}"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://192.0.2.1:7829",
        "https://rooms.example.org",
        "http://localhost.example.org",
        "http://127.0.0.1@example.org",
        "http://127.0.0.1.example.org",
        "http://0.0.0.0:1",
        "http://[2001:db8::1]",
        "ssh://localhost"
      })
  void aServiceThatIsNotOnThisMachineIsRefusedBeforeAnyAttempt(String url) {
    try (DevControl devControl = newControl()) {
      assertThat(everyRoomToolAt(devControl, "'" + url + "'")).hasSize(6).containsOnly("not-local");
      assertThat(attempts).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http://127.0.0.1:1", "http://localhost:1", "https://[::1]:1"})
  void oneOnLoopbackIsAttempted(String url) {
    try (DevControl devControl = newControl()) {
      assertThat(everyRoomToolAt(devControl, "'" + url + "'")).containsOnly("unreachable");
      assertThat(attempts).hasSize(6);
    }
  }

  @Test
  void aLocalServiceCannotSendTheToolsToARelayElsewhere() {
    var way =
        new RoomClient.Route(
            new RelayAddress("https://192.0.2.1/moq", false, null, null),
            MediaTransport.WEBSOCKET,
            null);
    assertThatThrownBy(() -> recording.onlyLocal().toRelay(way, null, null))
        .hasMessageContaining("not on this machine");
    assertThat(attempts).isEmpty();
  }

  @Test
  void aProgramOfAnotherVersionIsRefusedAsStaleAndNothingIsStarted(@TempDir Path folder) {
    Path calls = folder.resolve("calls");
    try (DevControl devControl =
        newControl("sh", "-c", "echo \"$@\" >> \"$0\"; echo 0.0.1", calls.toString())) {
      assertThat(refusal(devControl, "dev.start", "{}")).isEqualTo("stale-program");
      assertThat(calls).hasContent("--version");
      assertThat(everyRoomToolAt(devControl, "null")).containsOnly("no-stack");
    }
  }
}
