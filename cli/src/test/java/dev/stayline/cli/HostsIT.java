package dev.stayline.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.HttpCalls;
import dev.stayline.feature.preview.PreviewOperations;
import dev.stayline.feature.preview.PreviewOperations.OpenPreview;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.HostOperations.MoveSession;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.proof.Chain;
import java.net.CookieManager;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/**
 * Three real gateways on a real PostgreSQL, with faults in an order and at moments that the seed
 * picks.
 */
class HostsIT {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int ROUNDS = Integer.getInteger("rounds", 1);
  private static final int FLOOD = 300;

  private enum Fault {
    KILL,
    PAUSE,
    DATABASE,
    NONE
  }

  @RegisterExtension final Installation first = new Installation();
  @RegisterExtension final Installation second = new Installation();
  @RegisterExtension final Installation third = new Installation();

  private final List<Installation> nodes = List.of(first, second, third);
  private final Map<Installation, String> urls = new ConcurrentHashMap<>();
  private final Random random = new Random(SEED);
  private final List<Rover> rovers = new ArrayList<>();
  private Path database;
  private int port;
  private String token;

  private void postgres(String action) throws Exception {
    var outcome =
        first
            .start(
                List.of(
                    Installation.KIT.resolve("postgres.sh").toString(),
                    action,
                    database.toString(),
                    Integer.toString(port)))
            .finish();
    assertThat(outcome.status()).as(outcome.err()).isZero();
  }

  @BeforeEach
  void startAll() throws Exception {
    Installation.require(
        Installation.works("'%s' check".formatted(Installation.KIT.resolve("postgres.sh"))),
        "Install PostgreSQL");
    database = Files.createTempDirectory("stayline-postgres");
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    postgres("start");
    for (Installation node : nodes) {
      Files.writeString(
          node.home.configFile(),
          "store.url = 'postgresql://stayline:secret@127.0.0.1:%d/postgres'\nhost.name = '%s'\nlimits.host_lease = '3s'\n"
              .formatted(port, nameOf(node)),
          StandardOpenOption.APPEND);
      serve(node);
    }
    token = first.run("token", "create", "rover").out().strip();
  }

  @AfterEach
  void stopDatabase() throws Exception {
    rovers.forEach(Rover::leave);
    if (database != null) {
      if (Files.exists(database.resolve("data/postmaster.pid"))) {
        postgres("crash");
      }
      Trees.delete(database);
    }
  }

  private String nameOf(Installation node) {
    return "node" + nodes.indexOf(node);
  }

  private void serve(Installation node) throws Exception {
    urls.put(node, node.serve().path("url").stringValue());
  }

  private Endpoint.Remote endpoint(Installation node) {
    return new Endpoint.Remote(URI.create(urls.get(node)), token);
  }

  /** Repeats a call for as long as it is refused with a code that says to. */
  private <I extends Record, O extends Record> O insist(
      Installation node, Operation<I, O> operation, I input) {
    return Installation.eventually()
        .ignoreExceptionsMatching(failure ->
            StaylineException.in(failure)
                .filter(why -> Set.of("storage-failed", "host-unreachable").contains(why.code()))
                .isPresent())
        .until(() -> HttpCalls.call(endpoint(node), operation, input).join(), Objects::nonNull);
  }

  private Installation otherThan(Installation node) {
    return nodes.get((nodes.indexOf(node) + 1 + random.nextInt(2)) % 3);
  }

  /**
   * Follows one session from whichever node it is told to, and keeps every event as it came, so a
   * repeat would show.
   */
  private final class Rover {
    final String id;
    final List<JsonNode> events = new ArrayList<>();
    private Connection connection;
    private Installation at;
    private int visits;

    Rover(Installation host) {
      id =
          insist(
                  otherThan(host),
                  SessionOperations.CREATE,
                  new CreateSession(
                      "probe",
                      first.folder.toString(),
                      null,
                      null,
                      Ids.next(),
                      null,
                      null,
                      null,
                      null,
                      nameOf(host),
                      null,
                      null,
                      null,
                      null,
                      null))
              .sessionId();
      rovers.add(this);
      goTo(otherThan(host));
    }

    void goTo(Installation node) {
      at = node;
      Installation.eventually()
          .ignoreExceptions()
          .until(() -> {
            leave();
            int visit = visits;
            connection =
                Connection.open(
                    endpoint(node), batch -> take(visit, batch.params().path("events")));
            return connection
                    .call(EventOperations.ATTACH, new Attach(id, null, (long) size()))
                    .join()
                != null;
          });
    }

    synchronized void leave() {
      visits++;
      Optional.ofNullable(connection).ifPresent(Connection::close);
    }

    private synchronized void take(int visit, JsonNode batch) {
      if (visit == visits) {
        batch.forEach(events::add);
      }
    }

    synchronized int size() {
      return events.size();
    }

    void await(BooleanSupplier condition) {
      Installation.eventually()
          .until(() -> {
            if (connection.lost().isDone()) {
              goTo(at);
            }
            return condition.getAsBoolean();
          });
    }

    String send(Installation through, String text) {
      return insist(through, TurnOperations.PROMPT, new SendPrompt(id, text, null, Ids.next()))
          .submissionId();
    }

    private synchronized List<JsonNode> turn(String submissionId, String type) {
      return events.stream()
          .filter(event ->
              Json.text(event, "submissionId", "").equals(submissionId)
                  && event.path("type").stringValue().equals(type))
          .map(event -> event.path("data"))
          .toList();
    }

    String reply(String submissionId, String stopReason) {
      await(() -> !turn(submissionId, "turn.ended").isEmpty());
      assertThat(turn(submissionId, "turn.ended"))
          .extracting(end -> end.path("stopReason").stringValue())
          .containsExactly(stopReason);
      return turn(submissionId, "agent.update").stream()
          .map(update -> Json.text(update.path("content"), "text", ""))
          .collect(joining())
          .replaceAll("(?<!pid \\d{1,9})@\\d+ ", "");
    }

    String ask(String text) {
      return reply(send(at, text), "end_turn");
    }

    void hasAllOnceAndInOrder() {
      SessionDetail stored = insist(at, SessionOperations.GET, new SessionRef(id));
      await(() -> size() >= stored.lastSeq());
      Chain chain = new Chain(Chain.originOf(id));
      synchronized (this) {
        assertThat(events)
            .extracting(event -> event.path("seq").longValue())
            .isEqualTo(LongStream.rangeClosed(1, size()).boxed().toList());
        events.stream()
            .limit(stored.lastSeq())
            .map(Json::bytes)
            .forEach(line -> chain.add(line, 0, line.length));
      }
      assertThat(chain.head()).as("what was seen is what is stored").isEqualTo(stored.head());
    }
  }

  private static String numbered(long count) {
    return LongStream.range(0, count).mapToObj(i -> "#" + i + " ").collect(joining());
  }

  private void awaitUnreachable(Rover session, Installation askedAt) {
    Installation.eventually()
        .until(
            () -> insist(askedAt, SessionOperations.GET, new SessionRef(session.id)).unreachable());
  }

  @Test
  void nothingIsLostOrRepeatedThroughKillsPausesOutagesAndMoves() throws Exception {
    List<Rover> streams = nodes.stream().map(Rover::new).toList();
    List<Rover> floods = nodes.stream().map(Rover::new).toList();
    Rover asking = new Rover(first);
    List<String> pids =
        rovers.stream().map(each -> each.ask("status").replace("prompts 1", "")).toList();
    List<String> streaming =
        streams.stream().map(each -> each.send(first, "pace 1000000 25")).toList();
    String question = asking.send(second, "ask");
    Map<String, Rover> flooded = new LinkedHashMap<>();

    List<Fault> faults =
        new ArrayList<>(
            Collections.nCopies(ROUNDS, List.of(Fault.values())).stream()
                .flatMap(List::stream)
                .toList());
    Collections.shuffle(faults, random);
    for (Fault fault : faults) {
      Installation victim = nodes.get(random.nextInt(3));
      Installation witness = otherThan(victim);
      rovers.forEach(each -> each.goTo(nodes.get(random.nextInt(3))));
      // Sent once, into the fault. Whatever became of each, it is repeated afterwards.
      Map<SendPrompt, Rover> risked = new LinkedHashMap<>();
      floods.forEach(each ->
          risked.put(new SendPrompt(each.id, "flood " + FLOOD + " 0", null, Ids.next()), each));
      var attempts =
          risked.keySet().stream()
              .map(prompt ->
                  HttpCalls.call(
                      endpoint(nodes.get(random.nextInt(3))), TurnOperations.PROMPT, prompt))
              .toList();
      Rover clock = streams.get(nodes.indexOf(victim));
      int moment = clock.size() + random.nextInt(3);
      clock.await(() -> clock.size() >= moment);

      switch (fault) {
        case KILL -> {
          victim.kill();
          serve(victim);
        }
        case PAUSE -> {
          victim.gateway.signal("STOP");
          awaitUnreachable(clock, witness);
          victim.gateway.signal("CONT");
        }
        case DATABASE -> {
          postgres("crash");
          postgres("start");
        }
        case NONE -> {}
      }
      attempts.forEach(attempt -> attempt.handle((_, _) -> None.NONE).join());
      risked.forEach((prompt, session) ->
          flooded.put(insist(witness, TurnOperations.PROMPT, prompt).submissionId(), session));
    }

    String request =
        insist(third, SessionOperations.GET, new SessionRef(asking.id))
            .pendingRequests()
            .getFirst()
            .requestId();
    insist(third, TurnOperations.RESPOND, new Respond(asking.id, request, "yes", null));
    assertThat(asking.reply(question, "end_turn")).isEqualTo("chose yes");
    for (int i = 0; i < 3; i++) {
      insist(second, TurnOperations.CANCEL, new CancelTurn(streams.get(i).id, streaming.get(i)));
      String text = streams.get(i).reply(streaming.get(i), "cancelled");
      assertThat(text)
          .isEqualTo(numbered(text.chars().filter(c -> c == '#').count()))
          .contains("#100 ");
    }
    flooded.forEach(
        (turn, session) -> assertThat(session.reply(turn, "end_turn")).isEqualTo(numbered(FLOOD)));
    // The agents' own word: the same processes, and one prompt received for each that was sent.
    for (int i = 0; i < rovers.size(); i++) {
      assertThat(rovers.get(i).ask("status"))
          .isEqualTo(
              pids.get(i) + "prompts " + (floods.contains(rovers.get(i)) ? faults.size() + 2 : 3));
      rovers.get(i).hasAllOnceAndInOrder();
    }

    aDrainSaysWhatItWaitsForAndEndsWithTheLastTurn();
    aPausedHostCannotWriteOverANewerOwnerOrAdmitARevokedDevice();
    var backup = second.run("backup", "--json", second.home.folder().resolve("backup").toString());
    assertThat(backup.json().at("/verified/sessions").intValue())
        .as(backup.err())
        .isEqualTo(rovers.size());
    for (Installation node : nodes) {
      // With so short a lease, one slow sync makes a write time out and be tried again. The warning
      // quotes PostgreSQL.
      assertThat(node.gateway.err().replace("ERROR: canceling statement due to lock timeout", ""))
          .doesNotContain("ERROR", "secret");
    }
  }

  private void aDrainSaysWhatItWaitsForAndEndsWithTheLastTurn() throws Exception {
    Rover session = new Rover(third);
    String endless = session.send(third, "pace 1000000 50");
    session.await(() -> !session.turn(endless, "agent.update").isEmpty());

    var drain = third.start("hosts", "drain", "node2", "--wait");
    Installation.eventually()
        .until(() -> drain.err().contains("waits for 1 busy agent") || !drain.process().isAlive());
    assertThat(drain.process().isAlive()).as(drain.out() + drain.err()).isTrue();
    insist(third, TurnOperations.CANCEL, new CancelTurn(session.id, null));
    assertThat(drain.finish().out()).contains("0 of them busy");
    third.succeed("hosts", "resume", "node2");
  }

  private void aPausedHostCannotWriteOverANewerOwnerOrAdmitARevokedDevice() throws Exception {
    Rover session = new Rover(first);
    session.goTo(second);
    long pid = Installation.pidIn(session.ask("status"));
    var doomed =
        insist(third, GatewayOperations.CREATE_TOKEN, new CreateToken("doomed", Role.DRIVER));
    var itsConnections =
        nodes.stream()
            .map(node ->
                Connection.open(
                    new Endpoint.Remote(URI.create(urls.get(node)), doomed.token()), _ -> {}))
            .toList();
    String cut = session.send(second, "pace 1000000 5");
    int moment = session.size() + 20;
    session.await(() -> session.size() > moment);

    first.gateway.signal("STOP");
    awaitUnreachable(session, second);
    assertThat(second.run("ls").out().lines())
        .anyMatch(line -> line.contains(session.id) && line.contains("unreachable"));
    assertThat(second.run("hosts", "move", session.id, "node2").out()).contains("is on node2 now");
    String said = session.reply(cut, "interrupted");
    insist(third, AccessOperations.REVOKE, new RevokeDevice(doomed.deviceId()));
    var tooLate =
        itsConnections
            .getFirst()
            .call(SessionOperations.LIST, new ListSessions(null, null, null, null, null));
    first.gateway.signal("CONT");

    assertThatThrownBy(tooLate::join).hasCauseInstanceOf(StaylineException.class);
    itsConnections.forEach(
        connection -> assertThat(connection.lost().join()).hasMessageContaining("revoked"));
    Installation.eventually()
        .until(() -> ProcessHandle.of(pid).filter(ProcessHandle::isAlive).isEmpty());
    session.goTo(first);
    assertThat(session.ask("status")).endsWith("prompts 1");
    assertThat(session.reply(cut, "interrupted")).isEqualTo(said);
    session.hasAllOnceAndInOrder();
  }

  @Test
  @Tag("long")
  void aTerminalAPortAndEarlierTurnsAreReachedThroughAnotherHost() throws Exception {
    Path work = Files.createDirectories(first.folder.resolve("work"));
    Files.copy(Installation.KIT.resolve("dev-server.mjs"), work.resolve("server.mjs"));
    String id =
        insist(
                second,
                SessionOperations.CREATE,
                new CreateSession(
                    "probe",
                    work.toString(),
                    null,
                    null,
                    Ids.next(),
                    null,
                    null,
                    null,
                    null,
                    nameOf(first),
                    null,
                    null,
                    null,
                    null,
                    null))
            .sessionId();
    second.succeed("terminal", id, "--detach", "--command", "node server.mjs");
    String port =
        Installation.eventually()
            .until(() -> third.succeed("terminal", id, "--read"), text -> text.contains("."))
            .replaceAll("\\D", "");
    for (String word : List.of("apple", "banana")) {
      insist(second, TurnOperations.PROMPT, new SendPrompt(id, word, null, word));
    }
    insist(third, DigestOperations.WAIT, new AwaitTurn(id, "banana", null, null));
    assertThat(second.succeed("rewind", id)).contains("Rewound 1 turn");
    first.kill();
    serve(first);
    Installation.eventually()
        .until(() -> third.run("handoff", id, "--agent", "demo").status() == 0);
    assertThat(second.succeed("ls")).contains("demo");
    assertThat(second.succeed("log", id))
        .contains("apple", "demo takes over")
        .doesNotContain("> banana");
    String fork = second.succeed("fork", id, "--agent", "probe").strip().replaceAll(".* ", "");
    assertThat(third.succeed("turns", fork)).contains("apple").doesNotContain("banana");
    second.succeed("rewind", id, "--undo");
    assertThat(third.succeed("turns", id)).contains("apple", "banana");

    Installation.Running forward = third.start("forward", "-s", id, port, "--to", "0", "--json");
    try (var browser =
        HttpClient.newBuilder()
            .cookieHandler(new CookieManager())
            .followRedirects(HttpClient.Redirect.NORMAL)
            .version(HttpClient.Version.HTTP_1_1)
            .build()) {
      Function<String, String> get =
          url ->
              browser
                  .sendAsync(
                      HttpRequest.newBuilder(URI.create(url)).build(),
                      HttpResponse.BodyHandlers.ofString())
                  .join()
                  .body();
      assertThat(
              get.apply(
                  insist(
                          second,
                          PreviewOperations.OPEN,
                          new OpenPreview(id, Integer.valueOf(port), null))
                      .url()))
          .contains("localhost:" + port);
      String local =
          Installation.eventually()
              .until(() -> Files.readString(forward.outFile()), text -> text.contains("}"))
              .replaceAll("\\D", "");
      assertThat(get.apply("http://127.0.0.1:" + local)).contains("127.0.0.1:" + local);
    }

    insist(second, SessionOperations.SLEEP, new SleepSession(id, true));
    insist(second, HostOperations.MOVE, new MoveSession(id, nameOf(second), true));
    Installation.eventually()
        .until(() -> Files.notExists(first.home.path(HomeEntry.TERMINALS).resolve("tmux.sock")));
  }
}
