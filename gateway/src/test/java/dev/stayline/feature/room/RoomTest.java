package dev.stayline.feature.room;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Rig;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.RelayOperations;
import dev.stayline.protocol.operation.RelayOperations.AdmitMember;
import dev.stayline.protocol.operation.RelayOperations.RegisterRelay;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.IssuedGrant;
import dev.stayline.protocol.operation.RoomOperations.ListRooms;
import dev.stayline.protocol.operation.RoomOperations.RevokeGrant;
import dev.stayline.protocol.operation.RoomOperations.RoomRef;
import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import dev.stayline.protocol.operation.RoomOperations.RoomSummary;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.operation.RoomOperations.VerifyRecord;
import dev.stayline.protocol.operation.RoomOperations.Visit;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.synthetic.RoomClient;
import dev.stayline.room.transport.MediaThread;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RoomTest {
  private static final RoomKey KEY = RoomKey.generate();

  @RegisterExtension final Rig rig = new Rig();
  private MediaThread thread;

  @BeforeEach
  void startThread() {
    thread = rig.own(new MediaThread("test"));
  }

  private <I extends Record, O extends Record> O as(
      Endpoint device, Operation<I, O> operation, I input) {
    try (Connection connection = Connection.open(device, _ -> {})) {
      return StaylineClient.waitFor(connection.call(operation, input));
    }
  }

  private String open(String sessionId) {
    return rig.call(RoomOperations.CREATE, new CreateRoom(null, sessionId)).roomId();
  }

  private static GrantAccess forMe(String roomId) {
    return new GrantAccess(roomId, KEY.publicKey().hex(), null, null, null);
  }

  private Participant join(IssuedGrant grant, MediaTransport transport) {
    return new RoomClient.Route(grant.relay(), transport, null)
        .connect(
            thread,
            connection ->
                new Participant(connection, grant.grant(), Participant.proving(grant.grant(), KEY)))
        .thenCompose(Participant::admitted)
        .join();
  }

  private Participant join(IssuedGrant grant) {
    return join(grant, MediaTransport.WEBSOCKET);
  }

  private Verdict verdictOn(String roomId) {
    Verdict verdict = rig.call(RoomOperations.VERIFY, new VerifyRecord(null, roomId, null));
    assertThat(verdict.reason()).isNull();
    return verdict;
  }

  @Test
  void aSessionsRoomFollowsItsRolesAndAShareLinkSeesNoOther() {
    var talk = rig.talk("v1");
    String other = open(null);
    Endpoint observer = rig.remote(rig.share(talk.id(), Role.OBSERVER));
    Endpoint driver = rig.remote(rig.share(talk.id(), Role.DRIVER));
    assertThat(
            Rig.refusal(() -> as(observer, RoomOperations.CREATE, new CreateRoom(null, talk.id())))
                .code())
        .isEqualTo("forbidden");
    String room = as(driver, RoomOperations.CREATE, new CreateRoom(null, talk.id())).roomId();
    assertThat(open(talk.id())).isEqualTo(room);

    assertThat(as(driver, RoomOperations.GRANT, forMe(room)).role()).isEqualTo(RoomRole.PUBLISHER);
    assertThat(as(observer, RoomOperations.GRANT, forMe(room)))
        .extracting(IssuedGrant::role, IssuedGrant::name)
        .containsExactly(RoomRole.VIEWER, "guest");
    String key = KEY.publicKey().hex();
    for (var tooMuch :
        List.of(
            new GrantAccess(room, key, RoomRole.PUBLISHER, null, null),
            new GrantAccess(room, key, null, "the owner", null))) {
      assertThat(Rig.refusal(() -> as(observer, RoomOperations.GRANT, tooMuch)).code())
          .isEqualTo("forbidden");
    }

    assertThat(as(observer, RoomOperations.LIST, new ListRooms(null)).rooms())
        .extracting(RoomSummary::roomId)
        .containsExactly(room);
    for (String elsewhere : List.of(other, "no-such-room")) {
      assertThat(
              Stream.<ThrowableAssert.ThrowingCallable>of(
                      () -> as(driver, RoomOperations.GRANT, forMe(elsewhere)),
                      () -> as(driver, RoomOperations.SHOW, new ShowRoom(elsewhere, true)),
                      () -> as(driver, RoomOperations.REVOKE, new RevokeGrant(elsewhere, 1L)),
                      () -> as(driver, RoomOperations.CLOSE, new RoomRef(elsewhere)),
                      () ->
                          as(
                              driver,
                              RoomOperations.VERIFY,
                              new VerifyRecord(null, elsewhere, null)),
                      () -> as(driver, RoomOperations.LIST, new ListRooms(elsewhere)),
                      () -> as(driver, RoomOperations.CREATE, new CreateRoom(null, null)))
                  .map(call -> Rig.refusal(call).code()))
          .containsOnly("not-available");
    }
  }

  @Test
  void aGrantEndsWithItsDeviceAndARoomWithItsSession() {
    var talk = rig.talk("v1");
    String room = open(talk.id());
    IssuedToken token = rig.token(Role.DRIVER);
    IssuedGrant grant = as(rig.remote(token), RoomOperations.GRANT, forMe(room));
    Participant revoked = join(grant);
    Participant stays = join(rig.call(RoomOperations.GRANT, forMe(room)), MediaTransport.QUIC);

    StaylineClient.waitFor(
        rig.client().call("device.revoke", Json.object().put("deviceId", token.deviceId())));
    assertThat(revoked.ended().join()).hasMessageContaining("revoked");
    assertThat(Rig.refusal(() -> join(grant)))
        .hasMessageContaining("The device that gave this grant");

    talk.call("session.close", "");
    assertThat(stays.ended().join().code()).isEqualTo("room-closed");
    Rig.eventually().until(() -> !verdictOn(room).room().open());
    assertThat(verdictOn(room).left())
        .extracting(Visit::grantedBy, Visit::leftBecause)
        .containsExactly(tuple("test", "revoked"), tuple("local", "closed"));
    assertThat(Rig.refusal(() -> open(talk.id())).code()).isEqualTo("session-closed");
    assertThat(Rig.refusal(() -> open("none")).code()).isEqualTo("not-found");
  }

  @Test
  void aRoomOutlivesARestartOverTlsAndItsMembersAreRecordedAsLost() {
    rig.extraConfig = "network.tls = true\n";
    String room = open(null);
    IssuedGrant grant = rig.call(RoomOperations.GRANT, forMe(room));
    assertThat(grant.relay().url()).startsWith("https://");
    Participant member = join(grant);
    rig.restart();
    member.ended().join();

    join(rig.call(RoomOperations.GRANT, forMe(room)));
    assertThat(verdictOn(room).left()).extracting(Visit::leftBecause).containsExactly("lost");
    assertThat(verdictOn(room).present()).hasSize(1);
    assertThat(
            rig.call(
                    RoomOperations.VERIFY,
                    new VerifyRecord(null, room, List.of(KEY.publicKey().hex())))
                .reason())
        .contains("another key");
  }

  @Test
  void anOutsideRelayIsTakenOnlyWhereItIsConfiguredAndOfThisVersion() throws Exception {
    var relay = new RegisterRelay(Release.VERSION, "https://127.0.0.1:9/moq", null, null);
    assertThat(Rig.refusal(() -> rig.call(RelayOperations.REGISTER, relay)))
        .hasMessageContaining("relay_url");
    rig.extraConfig = "rooms.relay_url = 'https://127.0.0.1:9'\n";
    rig.restart();
    var show = new ShowRoom(open(null), null);
    assertThat(rig.call(RoomOperations.SHOW, show).relay()).isNull();
    assertThat(
            Rig.refusal(() ->
                    rig.call(
                        RelayOperations.REGISTER,
                        new RegisterRelay("0.0.1", relay.url(), null, null)))
                .code())
        .isEqualTo("stale-program");
    assertThat(
            Rig.refusal(() -> rig.call(RelayOperations.ADMIT, new AdmitMember("", "", ""))).code())
        .isEqualTo("not-owned");

    var replaced = new CompletableFuture<String>();
    rig.own(Connection.open(new Endpoint.Local(rig.home), told -> replaced.complete(told.method())))
        .call(RelayOperations.REGISTER, relay)
        .join();
    try (Connection second = Connection.open(new Endpoint.Local(rig.home), _ -> {})) {
      second.call(RelayOperations.REGISTER, relay).join();
      assertThat(replaced.join()).isEqualTo(RelayOperations.REPLACED);
      assertThat(rig.call(RoomOperations.SHOW, show).relay().url()).isEqualTo(relay.url());
    }
    Rig.eventually().until(() -> rig.call(RoomOperations.SHOW, show).relay() == null);

    try (HttpClient http = HttpClient.newHttpClient()) {
      var page =
          http.send(
              HttpRequest.newBuilder(URI.create(rig.gateway().url() + "/")).build(),
              HttpResponse.BodyHandlers.discarding());
      assertThat(page.headers().firstValue("content-security-policy").orElseThrow())
          .contains("connect-src 'self' https://127.0.0.1:9 wss://127.0.0.1:9");
    }
  }

  @Test
  void whereItsUdpPortIsTakenARoomHasWebSocketAlone() throws Exception {
    try (var _ =
        new DatagramSocket(
            URI.create(rig.gateway().url()).getPort(), InetAddress.getLoopbackAddress())) {
      IssuedGrant grant = rig.call(RoomOperations.GRANT, forMe(open(null)));
      assertThat(grant.relay().quicFingerprint()).isNull();
      assertThat(join(grant).member()).isEqualTo(1);
    }
  }
}
