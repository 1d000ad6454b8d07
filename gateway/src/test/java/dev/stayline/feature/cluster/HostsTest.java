package dev.stayline.feature.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Guest;
import dev.stayline.boot.KeyFile;
import dev.stayline.boot.Recording;
import dev.stayline.boot.Rig;
import dev.stayline.boot.StandIn;
import dev.stayline.boot.Web;
import dev.stayline.client.Endpoint;
import dev.stayline.client.HttpCalls;
import dev.stayline.client.Transfers;
import dev.stayline.core.access.TrustedKeys;
import dev.stayline.door.http.Route;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.store.Database;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Claim;
import dev.stayline.protocol.operation.ConnectionOperations.ReadPresence;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.DevOperations.TestRoom;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.HostOperations.DrainHost;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.NotifyOperations;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.VerifyRecord;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.operation.UpkeepOperations;
import dev.stayline.protocol.operation.UpkeepOperations.Prune;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.protocol.proof.SigningKey;
import dev.stayline.protocol.proof.TranscriptVerifier;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.record.ReceiptWriter;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.synthetic.RoomClient;
import dev.stayline.room.synthetic.RoomTrial;
import dev.stayline.room.synthetic.ViewerStats;
import dev.stayline.room.transport.MediaThread;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Two gateways on one database. The client is at {@code near}, and the sessions are mostly at
 * {@code far}.
 */
@Tag("slow")
class HostsTest {
  @RegisterExtension static final Database DATABASE = new Database();

  @RegisterExtension final Rig near = new Rig();
  @RegisterExtension final Rig far = new Rig();

  @BeforeEach
  void share() {
    String store = "store.url = '%s'\n".formatted(DATABASE.fresh());
    near.extraConfig = store + "host.name = 'near'";
    far.extraConfig =
        store
            + "host.name = 'far'\nagents.only-far.command = ['node', '%s']"
                .formatted(Rig.KIT.resolve("probe-agent.mjs"));
    far.gateway();
    near.gateway();
  }

  private CreateSession on(String host, String agent, String id) throws IOException {
    return new CreateSession(
        agent,
        Files.createDirectories(far.folder.resolve("work")).toString(),
        null,
        null,
        id,
        null,
        null,
        null,
        null,
        host,
        null,
        null,
        null,
        null,
        null);
  }

  private Rig.Talk talkFar(String agent) throws IOException {
    return near.follow(near.call(SessionOperations.CREATE, on("far", agent, null)).sessionId());
  }

  private String refusedAtNear(CreateSession request) {
    StaylineException refusal = Rig.refusal(() -> near.call(SessionOperations.CREATE, request));
    return refusal.code() + " " + refusal.getMessage();
  }

  @Test
  void aRevocationRemovesPromptsAndRulesOnEveryHost() throws Exception {
    var talk = talkFar("v1");
    var token = near.token(Role.DRIVER);
    var guest = new Guest(near, near.remote(token), null);
    talk.send("until " + far.gate());
    guest.call(TurnOperations.PROMPT, new SendPrompt(talk.id(), "theirs", null, null));
    guest.call(
        PolicyOperations.SET_FOR_SESSION,
        new SetSessionRules(
            talk.id(), List.of(new Rule(Rule.Action.ALLOW, null, null, null)), null));

    var gone = near.call(AccessOperations.REVOKE, new RevokeDevice(token.deviceId()));
    assertThat(List.of(gone.prompts().size(), gone.rules().size())).containsExactly(1, 1);
    Rig.eventually()
        .until(() ->
            talk.get().queue().isEmpty()
                && near.call(PolicyOperations.GET_FOR_SESSION, talk.ref()).rules().isEmpty());
  }

  @Test
  void ofTwoHostsThatChangeTheSameRulesOneIsRefusedAndBothAgree() {
    List<Rule> before = List.of();
    for (int round = 0; round < 10; round++) {
      List<Rule> expected = before;
      String command = "round" + round;
      var calls =
          Stream.of(near, far)
              .map(host ->
                  host.client()
                      .call(
                          PolicyOperations.SET,
                          new SetRules(
                              List.of(
                                  new Rule(
                                      Rule.Action.DENY, null, host.folder.toString(), command)),
                              expected))
                      .handle((_, failure) ->
                          StaylineException.in(failure)
                              .map(StaylineException::code)
                              .orElse("stored")))
              .toList();
      assertThat(calls.stream().map(CompletableFuture::join))
          .containsExactlyInAnyOrder("stored", "version-conflict");
      Rig.eventually()
          .until(() ->
              near.call(PolicyOperations.GET, None.NONE)
                  .rules()
                  .equals(far.call(PolicyOperations.GET, None.NONE).rules()));
      before =
          near.call(PolicyOperations.GET, None.NONE).rules().stream()
              .map(Rule.PlacedRule::rule)
              .toList();
    }
  }

  @Test
  void aSessionIsAnnouncedByItsOwnHostAlone() throws Exception {
    var outside = near.own(new StandIn());
    for (Rig host : List.of(near, far)) {
      host.extraConfig +=
          "\nnotify.webhook = [{ url = '%s', format = 'json' }]".formatted(outside.origin());
      host.limits("present_for = '1ms'");
      host.restart();
    }
    var talk = talkFar("v1");
    talk.ask("hello");
    assertThat(outside.posts.take().body()).contains("has ended its turn");
    near.restart();
    talk.send("ask");
    assertThat(outside.posts.take().body()).contains("v1 asks");
    assertThat(outside.posts).isEmpty();
  }

  @Test
  void aClientListsWatchesPromptsApprovesSearchesAndExportsASessionOfAnotherHost()
      throws Exception {
    var watcher = new Guest(near);
    watcher.call(EventOperations.WATCH, None.NONE);
    var talk = talkFar("probe");
    assertThat(Trees.children(far.spools())).hasSize(1);
    assertThat(Trees.children(near.spools())).isEmpty();

    String turn = talk.send("ask");
    String request =
        talk.reach(SessionState.REQUIRES_ACTION).pendingRequests().getFirst().requestId();
    watcher.awaitText(EventOperations.CHANGED, "requires-action");
    var token = near.token(Role.DRIVER);
    var answer =
        new Web(near)
            .call(
                "session.respond",
                "{'sessionId':'%s','requestId':'%s','optionId':'yes'}"
                    .formatted(talk.id(), request),
                Web.bearer(token.token()));
    assertThat(answer.status()).isEqualTo(200);
    assertThat(talk.heard().replyTo(turn)).isEqualTo("chose yes");
    assertThat(talk.heard().events())
        .filteredOn(event -> event.type().equals("request.resolved"))
        .extracting(Event::by)
        .containsExactly(token.deviceId());
    assertThat(talk.call("session.search", "'query':'chose'").path("hits")).hasSize(1);
    assertThat(
            near.call(SessionOperations.LIST, new ListSessions(null, null, null, null, null))
                .sessions())
        .extracting(SessionSummary::host, SessionSummary::unreachable)
        .containsExactly(tuple("far", false));

    var lines =
        talk.call("session.export", "")
            .path("text")
            .stringValue()
            .lines()
            .map(line -> line.getBytes(UTF_8))
            .toList();
    var verifier =
        new TranscriptVerifier(lines.getFirst(), TrustedKeys.read(near.home.hostKeysFile()));
    for (byte[] line : lines.subList(1, lines.size())) {
      verifier.next(line);
    }
    verifier.finish();
    assertThat(verifier.signedUpTo()).isPositive();

    near.call(SessionOperations.DELETE, talk.ref());
    assertThat(talk.heard().end.join().code()).isEqualTo("not-found");
    watcher.awaitText(EventOperations.DELETED, talk.id());
  }

  @Test
  void callsThatAreSentWithoutWaitingKeepTheirOrderAtTheOtherHost() throws Exception {
    var connection = new Guest(near).connection;
    var created = connection.call(SessionOperations.CREATE, on(null, "only-far", "piped"));
    var stored =
        IntStream.range(0, 30)
            .mapToObj(i ->
                connection.call(
                    TurnOperations.PROMPT, new SendPrompt("piped", "n" + i, null, null)))
            .toList();
    assertThat(created.join().host()).isEqualTo("far");
    assertThat(stored.stream().map(each -> each.join().seq())).isSorted();
  }

  @Test
  void aPromptIsStoredOnceThoughItsHostRestartsUnderIt() throws Exception {
    var talk = talkFar("probe");
    far.stop();
    // As after a kill, which leaves the lease in place.
    DATABASE.sql("UPDATE hosts SET lease_until = now() + interval '1 minute'");
    near.call(HostOperations.SYNC, None.NONE);
    var stored =
        near.client().call(TurnOperations.PROMPT, new SendPrompt(talk.id(), "status", null, null));
    far.gateway();
    assertThat(talk.heard().replyTo(stored.join().submissionId())).endsWith("prompts 1");
  }

  @Test
  void aSessionGoesToTheLeastLoadedHostThatCanTakeIt() throws Exception {
    List<String> chosen = new ArrayList<>();
    for (String agent : List.of("only-far", "probe", "probe", "probe")) {
      chosen.add(near.call(SessionOperations.CREATE, on(null, agent, null)).host());
    }
    assertThat(chosen).containsExactly("far", "near", "near", "far");
    assertThat(refusedAtNear(on(null, "nobody", null)))
        .startsWith("not-found")
        .contains("near: ", "far: ");
    assertThat(refusedAtNear(on("moon", "probe", null)))
        .startsWith("not-found")
        .contains("far, near");

    near.call(HostOperations.DRAIN, new DrainHost("far", null));
    assertThat(refusedAtNear(on("far", "probe", null))).startsWith("host-draining");
    assertThat(refusedAtNear(on(null, "only-far", null))).contains("far: The host far is draining");
    assertThat(new Web(far).send("GET /readyz", "").code()).isEqualTo("host-draining");
    near.call(HostOperations.DRAIN, new DrainHost("far", false));
    assertThat(new Web(far).send("GET /readyz", "").status()).isEqualTo(200);
  }

  @Test
  void filesPassBetweenHostsOnBothDoors() throws Exception {
    var talk = talkFar("probe");
    byte[] bytes = new byte[5 << 20];
    new Random(1).nextBytes(bytes);
    Path source = Files.write(near.folder.resolve("source"), bytes);
    var transfers = new Transfers(near.client(), new WorkspaceRef(talk.id(), null), (_, _) -> {});
    transfers.push(source, "big", false);
    transfers.pull("big", near.folder.resolve("back"));
    assertThat(near.folder.resolve("back")).hasSameBinaryContentAs(source);

    var web = new Web(near);
    String owner = Web.bearer(near.token(Role.OWNER).token());
    String route = " /api/v1/file?sessionId=" + talk.id() + "&path=";
    String parts = "parts&sha256=" + Chain.hash("onetwo");
    assertThat(web.send("PUT" + route + parts, "one", owner, "Content-Range: bytes 0-2/6").status())
        .isEqualTo(202);
    assertThat(web.send("PUT" + route + parts, "two", owner, "Content-Range: bytes 3-5/6").status())
        .isEqualTo(200);
    assertThat(web.send("GET" + route + "parts", "", owner, "Range: bytes=2-").body())
        .isEqualTo("etwo");
    assertThat(web.send("GET" + route + "absent", "", owner).code()).isEqualTo("ENOENT");
    assertThat(talk.call("workspace.read", "'path':'parts'").path("text").stringValue())
        .isEqualTo("onetwo");
    assertThat(Long.parseLong(DATABASE.sql("SELECT sum(length(lines)) FROM events")))
        .isLessThan(100_000);
  }

  @Test
  void presenceAndSoleControlHoldAcrossHostsAndThroughAReconnection() throws Exception {
    String id = far.call(SessionOperations.CREATE, on("far", "probe", null)).sessionId();
    var there = new Guest(far).attach(id);
    var here = new Guest(near).attach(id);
    assertThat(here.call(ConnectionOperations.PRESENCE, new ReadPresence(id, true)).attached())
        .extracting(each -> each.connectionId())
        .containsExactly(there.id(), here.id());
    here.call(ConnectionOperations.CLAIM, new Claim(id, 600, null));
    var prompt = new SendPrompt(id, "hi", null, null);
    assertThat(there.refusal(TurnOperations.PROMPT, prompt)).isEqualTo("not-owned");
    assertThat(new Guest(near).refusal(TurnOperations.PROMPT, prompt)).isEqualTo("not-owned");
    here.awaitText(ConnectionOperations.PRESENCE_CHANGED, "expiresAt");

    var again = new Guest(near, new Endpoint.Local(near.home), here.connection.welcome().resume());
    again.call(TurnOperations.PROMPT, prompt);
    Rig.eventually()
        .until(() ->
            there.call(ConnectionOperations.PRESENCE, new ReadPresence(id, null)).attached().size()
                == 1);
  }

  @Test
  void devicesCodesAndRulesAreOneOnAllHostsAsSoonAsTheCallReturns() throws Exception {
    var token = near.token(Role.DRIVER);
    var connections =
        List.of(new Guest(far, far.remote(token), null), new Guest(near, near.remote(token), null));
    near.call(AccessOperations.REVOKE, new RevokeDevice(token.deviceId()));
    assertThat(new Web(far).call("session.list", "{}", Web.bearer(token.token())).code())
        .isEqualTo("unauthenticated");
    connections.forEach(
        each -> assertThat(each.connection.lost().join()).hasMessageContaining("revoked"));

    String redeem =
        "{'name':'n','code':'%s'}"
            .formatted(near.call(AccessOperations.CREATE_PAIRING, new CreatePairing(null)).code());
    assertThat(new Web(far).call("pairing.redeem", redeem).status()).isEqualTo(200);
    assertThat(new Web(near).call("pairing.redeem", redeem).code()).isEqualTo("invalid-code");

    near.call(
        PolicyOperations.SET,
        new SetRules(List.of(new Rule(Rule.Action.DENY, null, null, "rm")), null));
    assertThat(far.call(PolicyOperations.GET, None.NONE).rules()).hasSize(1);
    assertThat(far.call(NotifyOperations.KEY, None.NONE))
        .isEqualTo(near.call(NotifyOperations.KEY, None.NONE));
  }

  @Test
  void aShareLinkIsNoMoreAtTheOtherHostAndTheHostsPortTakesNothingButAHostsPass() throws Exception {
    var talk = talkFar("probe");
    var guest = new Guest(near, near.remote(near.share(talk.id(), Role.OBSERVER)), null);
    assertThat(guest.call(WorkspaceOperations.GET, new WorkspaceRef(talk.id(), null)).root())
        .isEqualTo(talk.get().cwd());
    assertThat(guest.refusal(TurnOperations.PROMPT, new SendPrompt(talk.id(), "hi", null, null)))
        .isEqualTo("forbidden");

    var row =
        DATABASE.sql("SELECT url, fingerprint, id FROM hosts WHERE name = 'far'").split("\\|", -1);
    byte[] pass =
        Json.bytes(
            Map.of(
                "from",
                DATABASE.sql("SELECT id FROM hosts WHERE name = 'near'"),
                "to",
                row[2],
                "madeAtMillis",
                System.currentTimeMillis(),
                "deviceId",
                "local",
                "name",
                "n",
                "role",
                "owner"));
    Function<Signer, String> signedBy =
        key ->
            "sth_"
                + Base64.getUrlEncoder().withoutPadding().encodeToString(pass)
                + "."
                + key.sign("stayline/host-pass/1", pass);
    Function<String, CompletableFuture<None>> ping =
        token ->
            HttpCalls.call(
                new Endpoint.Remote(URI.create(row[0]), token, row[1]),
                GatewayOperations.PING,
                None.NONE);
    String genuine = signedBy.apply(KeyFile.open(near.home));
    ping.apply(genuine).join();
    for (String token :
        List.of(
            signedBy.apply(SigningKey.generate()),
            far.token(Role.OWNER).token(),
            "sth_e30." + "0".repeat(128))) {
      assertThat(Rig.refusal(() -> ping.apply(token).join()).code()).isEqualTo("unauthenticated");
    }
    assertThat(new Web(far).call("gateway.ping", "{}", Web.bearer(genuine)).code())
        .isEqualTo("unauthenticated");
    near.stop();
    far.call(HostOperations.SYNC, None.NONE);
    assertThat(Rig.refusal(() -> ping.apply(genuine).join()).code()).isEqualTo("unauthenticated");
  }

  @Test
  void aStoppedHostsSessionIsReadableAndUnreachableUntilItIsBackOrMoved() throws Exception {
    var talk = talkFar("v1");
    String turn = talk.send("until " + far.gate());
    Rig.eventually().until(() -> talk.heard().text().equals("waiting"));
    assertThat(talk.refusal("session.move", "")).isEqualTo("session-busy");
    far.stop();
    assertThat(talk.get())
        .extracting(SessionDetail::state, SessionDetail::unreachable)
        .containsExactly(SessionState.RUNNING, true);
    assertThat(talk.refusal("session.prompt", "'text':'hi'")).isEqualTo("host-unreachable");
    assertThat(talk.call("session.events", "").path("events")).isNotEmpty();

    Files.createFile(far.gate());
    far.gateway();
    assertThat(talk.heard().replyTo(turn)).isEqualTo("waiting done");

    String cut = talk.send("until " + far.folder.resolve("never"));
    String queued = talk.send("queued");
    Rig.eventually().until(() -> Recording.textOf(talk.heard().turn(cut)).equals("waiting"));
    far.stop();
    assertThat(talk.call("session.move", "").path("host").stringValue()).isEqualTo("near");
    assertThat(talk.heard().endOf(cut).stopReason()).isEqualTo("interrupted");
    assertThat(talk.heard().replyTo(queued)).isEqualTo("queued");
    assertThat(near.received("session/prompt")).hasSize(1);
    far.gateway();
    Rig.eventually().until(() -> Trees.children(far.spools()).isEmpty());
  }

  @Test
  void roomsAreOneOnAllHostsAndPassToAnotherWhenTheirKeeperStops() throws Exception {
    var thread = near.own(new MediaThread("test"));
    String room = near.call(RoomOperations.CREATE, new CreateRoom("Ours", null)).roomId();
    RoomKey key = RoomKey.generate();
    Function<Rig, Participant> joinAt =
        rig -> {
          var grant =
              rig.call(
                  RoomOperations.GRANT,
                  new GrantAccess(room, key.publicKey().hex(), null, null, null));
          assertThat(grant.relay().url()).startsWith(rig.gateway().url());
          return new RoomClient.Route(grant.relay(), MediaTransport.WEBSOCKET, null)
              .connect(
                  thread,
                  connection ->
                      new Participant(
                          connection, grant.grant(), Participant.proving(grant.grant(), key)))
              .thenCompose(Participant::admitted)
              .join();
        };
    var viewer = joinAt.apply(near);
    var audience = new ViewerStats();
    audience.seat(viewer, true);
    var publisher = joinAt.apply(far);
    var publication = publisher.run(() -> publisher.publish("video")).join();
    Rig.eventually().until(() -> audience.subscriptions() > 0);
    byte[] object = new byte[900_000];
    byte[] receipt =
        new ReceiptWriter(publication.source(), key)
            .next(0, 0, object, Instant.now())
            .line()
            .getBytes(UTF_8);
    thread
        .executor()
        .execute(() -> {
          publication.receipts().begin(0).add(receipt);
          publication.media().begin(0).add(object);
        });
    Rig.eventually().until(() -> audience.verified().size() == 1);

    far.stop();
    viewer.ended().join();
    Rig.eventually()
        .until(() ->
            near.call(HostOperations.LIST, None.NONE).hosts().stream()
                .anyMatch(host -> host.current() && host.rooms()));
    var _ = joinAt.apply(near);
    var verdict = near.call(RoomOperations.VERIFY, new VerifyRecord(null, room, null));
    assertThat(verdict.reason()).isNull();
    assertThat(verdict.left()).hasSize(2);
    assertThat(verdict.present()).hasSize(1);
  }

  @Test
  void aRoomTestPassesAtAHostThatDoesNotKeepTheRooms() {
    var venue =
        new RoomClient() {
          @Override
          public <I extends Record, O extends Record> O call(Operation<I, O> operation, I input) {
            return near.call(operation, input);
          }

          @Override
          public CompletableFuture<Participant> connect(
              Route way, MediaThread thread, Function<Multiplexer, Participant> participant) {
            return way.connect(thread, participant);
          }
        };
    var trial = RoomTrial.run(venue, RoomTrial.Plan.of(new TestRoom(5, null, null, null)));
    assertThat(trial.passed()).as(trial.toString()).isTrue();
    assertThat(near.call(HostOperations.LIST, None.NONE).hosts())
        .anyMatch(host -> !host.current() && host.rooms());
  }

  @Test
  void whileTheDatabaseIsAwayWritesAreRefusedAndAfterwardsAllCatchesUp() throws Exception {
    var talk = talkFar("v1");
    String turn = talk.send("until " + far.gate());
    Rig.eventually().until(() -> talk.heard().text().equals("waiting"));
    DATABASE.crash();
    try {
      Files.createFile(far.gate());
      assertThat(talk.refusal("session.prompt", "'text':'refused','submissionId':'again'"))
          .isEqualTo("storage-failed");
      for (Rig rig : List.of(near, far)) {
        Rig.eventually()
            .until(() -> new Web(rig).send("GET /readyz", "").code().equals("storage-failed"));
        assertThat(new Web(rig).send("GET /healthz", "").status()).isEqualTo(200);
      }
      assertThat(new Web(near).call("session.list", "{}", Web.bearer("stl_perhaps_new")).code())
          .isEqualTo("storage-failed");
      assertThat(near.call(UpkeepOperations.METRICS, None.NONE).text())
          .contains("stayline_ready 0");
    } finally {
      DATABASE.start();
    }
    assertThat(talk.heard().replyTo(turn)).isEqualTo("waiting done");
    Rig.eventually()
        .until(() ->
            new Web(near).send("GET /readyz", "").status() == 200
                && new Web(far).send("GET /readyz", "").status() == 200);
    talk.call("session.prompt", "'text':'taken','submissionId':'again'");
    assertThat(talk.heard().replyTo("again")).isEqualTo("taken");
    assertThat(far.received("session/prompt")).hasSize(2);
  }

  @Test
  void aCommitThatTheDatabaseRefusesIsRefusedAsRetryable() throws Exception {
    var talk = talkFar("v1");
    DATABASE.sql("ALTER TABLE submissions ADD CONSTRAINT full_disk CHECK (false) NOT VALID");
    assertThat(talk.refusal("session.prompt", "'text':'once','submissionId':'s'"))
        .isEqualTo("storage-failed");
    DATABASE.sql("ALTER TABLE submissions DROP CONSTRAINT full_disk");
    Rig.eventually()
        .alias("ready again with no work")
        .until(() -> new Web(far).send("GET /readyz", "").status() == 200);
    talk.call("session.prompt", "'text':'once','submissionId':'s'");
    assertThat(talk.heard().replyTo("s")).isEqualTo("once");
  }

  @Test
  void pruningReachesEveryHostAndNamesThoseThatAreAway() throws Exception {
    talkFar("v1").sleep();
    assertThat(near.call(UpkeepOperations.PRUNE, new Prune(0L, null, null)).sessions())
        .extracting(SessionSummary::host)
        .containsExactly("far");
    far.stop();
    assertThat(near.call(UpkeepOperations.PRUNE, new Prune(0L, null, null)).skipped())
        .containsExactly("far");
  }

  @Test
  void aHomeIsNotSwitchedToAnotherStoreByAnEditOfItsConfiguration() {
    near.stop();
    near.extraConfig = "";
    assertThatThrownBy(near::gateway).hasMessageContaining("has no url under [store]");
    near.extraConfig = "store.url = '%s'".formatted(DATABASE.fresh());
    assertThatThrownBy(near::gateway)
        .hasMessageContaining("is not the database that has this home's sessions");
    assertThat(DATABASE.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"))
        .isEqualTo("0");
  }
}
