package dev.stayline.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.proof.Chain;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KillIT {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int ROUNDS = Integer.getInteger("kills", Installation.LONG ? 24 : 4);

  @RegisterExtension final Installation stayline = new Installation();

  private static String numbered(int count) {
    return IntStream.range(0, count).mapToObj(i -> "#" + i + " ").collect(joining());
  }

  @Test
  void nothingIsLostOrRepeatedWhenTheGatewayIsKilledAgainAndAgain() throws Exception {
    var random = new Random(SEED);
    stayline.serve();
    var client = stayline.connect();
    var streaming = new Conversation(client, "probe", stayline.folder);
    var busy = new Conversation(client, "probe", stayline.folder);
    var asking = new Conversation(client, "probe", stayline.folder);
    var all = List.of(streaming, busy, asking);
    var pids = all.stream().map(each -> each.ask("status").replace("prompts 1", "")).toList();

    String stream = streaming.send("pace 1000000 5");
    String afterStream = streaming.send("queued behind the stream");
    String question = asking.send("ask");
    String afterQuestion = asking.send("queued behind the approval");
    var request = asking.openRequest();
    List<CompletableFuture<PromptStored>> floods = new ArrayList<>();
    var raw = new UnfilteredFollower(stayline.home, busy.id);

    for (int round = 0; round < ROUNDS; round++) {
      raw.reconnect();
      floods.add(busy.submit("flood 1000 0"));
      floods.add(busy.submit("flood 1000 0"));
      // The seed picks the moment: anywhere from before the prompts are stored to after their
      // turns.
      int moment = streaming.events().size() + random.nextInt(3) * random.nextInt(60);
      Installation.eventually()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> streaming.events().size() >= moment);
      stayline.kill();
      if (round % 4 == 3) {
        killDuringRecovery(random);
      }
      stayline.serve();
      assertThat(asking.get().pendingRequests()).containsExactly(request);
    }

    asking.call(TurnOperations.RESPOND, new Respond(asking.id, request.requestId(), "yes", null));
    Installation.eventually().until(() -> streaming.textOf(stream).contains("#1000 "));
    streaming.call(TurnOperations.CANCEL, new CancelTurn(streaming.id, stream));
    assertThat(asking.endOf(afterQuestion).stopReason()).isEqualTo("end_turn");
    assertThat(asking.textOf(question)).isEqualTo("chose yes");
    assertThat(streaming.endOf(afterStream).stopReason()).isEqualTo("end_turn");
    String streamed = streaming.textOf(stream).replaceAll("@\\d+ ", "");
    assertThat(streamed)
        .isEqualTo(numbered((int) streamed.chars().filter(c -> c == '#').count()))
        .contains("#1000 ");
    for (var flood : floods) {
      assertThat(busy.endOf(flood.join().submissionId()).stopReason()).isEqualTo("end_turn");
      assertThat(busy.textOf(flood.join().submissionId())).isEqualTo(numbered(1000));
    }

    // The agents' own word: the same pids, and one prompt received for each that was sent.
    assertThat(all.stream().map(each -> each.ask("status")))
        .containsExactly(
            pids.get(0) + "prompts 4",
            pids.get(1) + "prompts " + (floods.size() + 2),
            pids.get(2) + "prompts 4");
    for (var each : all) {
      var stored = each.get();
      Installation.eventually().until(() -> each.events().size() == stored.lastSeq());
      Chain chain = new Chain(Chain.originOf(each.id));
      each.events().stream().map(Json::bytes).forEach(line -> chain.add(line, 0, line.length));
      assertThat(chain.head()).as("what was seen is what is stored").isEqualTo(stored.head());
    }
    raw.reconnect();
    Installation.eventually().until(() -> raw.seqs().size() >= busy.events().size());
    assertThat(List.copyOf(raw.seqs())).isEqualTo(busy.events().stream().map(Event::seq).toList());
    assertThat(stayline.gateway.err()).isEmpty();
  }

  /** Kills a gateway that has opened its store, and may or may not have taken up its agents. */
  private void killDuringRecovery(Random random) throws Exception {
    Path log = stayline.home.folder().resolve("stayline.db-wal");
    stayline.gateway = stayline.start("serve", "--listen", "127.0.0.1:0");
    var before = Files.getLastModifiedTime(log);
    Installation.eventually()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1 + random.nextInt(400)))
        .until(() -> !Files.getLastModifiedTime(log).equals(before));
    stayline.kill();
  }

  /**
   * Notes every number on the wire. The client library would drop a repeat before a test saw it.
   */
  private record UnfilteredFollower(Home home, String sessionId, List<Long> seqs) {
    UnfilteredFollower(Home home, String sessionId) {
      this(home, sessionId, Collections.synchronizedList(new ArrayList<>()));
    }

    void reconnect() {
      var connection =
          Connection.open(
              new Endpoint.Local(home),
              batch ->
                  batch
                      .params()
                      .path("events")
                      .forEach(event -> seqs.add(event.path("seq").longValue())));
      connection
          .call(EventOperations.ATTACH, new Attach(sessionId, null, (long) seqs.size()))
          .join();
    }
  }
}
