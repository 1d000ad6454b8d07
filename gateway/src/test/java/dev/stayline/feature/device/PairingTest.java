package dev.stayline.feature.device;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.door.acp.AcpClient;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.AuditEntry;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.AccessOperations.CreateShare;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.AccessOperations.ListDevices;
import dev.stayline.protocol.operation.AccessOperations.PairingCode;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Claim;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.io.IOException;
import java.net.Socket;
import java.time.Instant;
import java.util.Collections;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PairingTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Web web = new Web(rig);

  private PairingCode pair() {
    return rig.call(AccessOperations.CREATE_PAIRING, new CreatePairing(null));
  }

  private Web.Reply redeem(String code, String... headers) throws IOException {
    return web.call(
        "pairing.redeem", "{'code':'%s','name':'Phone','kind':'phone'}".formatted(code), headers);
  }

  @Test
  void aCodePairsOneDeviceWithItsNameAndKindWhichIsThenToldThatTheGatewayIsReady()
      throws Exception {
    var pairing = pair();
    assertThat(Instant.parse(pairing.expiresAt()))
        .isBetween(Instant.now().plusSeconds(540), Instant.now().plusSeconds(600));
    assertThat(pairing.url()).isEqualTo(rig.gateway().url() + "/#pair=" + pairing.code());
    rig.restart();

    var issued =
        Json.MAPPER.treeToValue(
            redeem(pairing.code().toLowerCase(Locale.ROOT).replace('-', ' ')).json(),
            IssuedToken.class);
    var phone = new Guest(rig, rig.remote(issued), null);

    assertThat(phone.notifications.getFirst().method()).isEqualTo("gateway.ready");
    assertThat(phone.notifications.getFirst().params().toString())
        .contains(issued.deviceId(), "Phone", "driver");
    assertThat(rig.call(AccessOperations.DEVICES, new ListDevices(null)).devices())
        .extracting(DeviceInfo::name, DeviceInfo::kind, DeviceInfo::connections)
        .containsExactly(tuple("Phone", "phone", 1));
    assertThat(redeem(pairing.code()).body()).contains("invalid-code", "has been used");
    rig.restart();
    assertThat(redeem(pairing.code()).body()).contains("invalid-code", "has been used");
    assertThat(redeem(pairing.code().substring(1)).body())
        .contains("invalid-code", "Check its 16 letters");
    assertThat(
            rig.call(
                AccessOperations.PAIRING, new AccessOperations.PairingRef(pairing.pairingId())))
        .isEqualTo(new AccessOperations.PairingProgress(false, "Phone"));
  }

  @Test
  void ofManyWhoRedeemAtOnceOneGetsIn() throws Exception {
    String code = pair().code();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var replies =
          threads.invokeAll(Collections.<Callable<String>>nCopies(8, () -> redeem(code).code()));
      assertThat(replies).extracting(Future::resultNow).containsOnlyOnce("200");
    }
  }

  @Test
  void aCodeEndsWithItsTimeOrWithTheDeviceThatMadeIt() throws Exception {
    var maker = rig.token(Role.OWNER);
    var orphan =
        new Guest(rig, rig.remote(maker), null)
            .call(AccessOperations.CREATE_PAIRING, new CreatePairing(Role.OWNER));
    rig.call(AccessOperations.REVOKE, new RevokeDevice(maker.deviceId()));
    assertThat(redeem(orphan.code()).code()).isEqualTo("invalid-code");

    rig.limits("pair_within = '1ms'");
    rig.restart();
    var brief = pair();
    Rig.eventually().until(() -> Instant.now().isAfter(Instant.parse(brief.expiresAt())));
    pair();
    assertThat(redeem(brief.code()).body()).contains("invalid-code", "has expired");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void wrongCodesAreCountedForEachAddressAndNeverLockARightOneOut(boolean trusted)
      throws Exception {
    rig.extraConfig =
        "network.trusted_proxies = ['%s']".formatted(trusted ? "127.0.0.0/8" : "127.0.0.2");
    String code = pair().code();
    for (int i = 0; i < 10; i++) {
      assertThat(redeem("guess", "X-Forwarded-For: 198.51.100." + i + ", 192.0.2.1").code())
          .isEqualTo("invalid-code");
    }

    assertThat(redeem("guess", "X-Forwarded-For: 192.0.2.1").code()).isEqualTo("rate-limited");
    assertThat(redeem("guess", "X-Forwarded-For: 192.0.2.2").code())
        .isEqualTo(trusted ? "invalid-code" : "rate-limited");
    assertThat(redeem(code, "X-Forwarded-For: 192.0.2.1").code()).isEqualTo("200");
    assertThat(rig.audit().getLast().address()).isEqualTo(trusted ? "192.0.2.1" : "127.0.0.1");
  }

  @Test
  void revokingClosesEveryKindOfConnectionAndFreesTheLeaseForGood() throws Exception {
    var talk = rig.talk("probe");
    var device = rig.token(Role.DRIVER);
    var guest = new Guest(rig, rig.remote(device), null).attach(talk.id());
    guest.call(ConnectionOperations.CLAIM, new Claim(talk.id(), 3600, null));
    guest.call(ConnectionOperations.CLAIM, new Claim(talk.id(), 3600, null));
    var editor = AcpClient.connect(rig, "probe", device.token());
    try (Socket stream = web.socket()) {
      stream
          .getOutputStream()
          .write(
              "GET /api/v1/session.events?sessionId=%s HTTP/1.1\r\n%s\r\n\r\n"
                  .formatted(talk.id(), Web.bearer(device.token()))
                  .getBytes(UTF_8));
      assertThat(Web.read(stream.getInputStream()).status()).isEqualTo(200);

      rig.call(AccessOperations.REVOKE, new RevokeDevice(device.deviceId()));
      talk.ask("afterwards");

      assertThat(stream.getInputStream().readAllBytes())
          .asString(UTF_8)
          .doesNotContain("afterwards");
    }
    assertThat(guest.connection.lost().join()).hasMessageContaining("1008 revoked");
    assertThat(guest.notifications.toString()).doesNotContain("afterwards");
    assertThat(editor.closeStatus.join()).isEqualTo(1008);
    rig.restart();
    assertThat(web.call("gateway.ping", "{}", Web.bearer(device.token())).code())
        .isEqualTo("unauthenticated");
    assertThat(rig.audit())
        .extracting(AuditEntry::action, AuditEntry::byName)
        .containsExactly(
            tuple("token.created", "local"),
            tuple("session.claimed", "test"),
            tuple("device.revoked", "local"));
  }

  @Test
  void aShareLinkEndsAtItsTimeEvenWhileConnected() throws Exception {
    var link =
        rig.call(AccessOperations.SHARE, new CreateShare(rig.talk("probe").id(), null, 4, null));
    assertThat(AccessLink.parse(link.url()).secret()).isEqualTo(link.token());

    assertThat(new Guest(rig, rig.remote(link), null).connection.lost().join())
        .hasMessageContaining("1008 expired");
    assertThat(web.call("gateway.ping", "{}", Web.bearer(link.token())).code())
        .isEqualTo("unauthenticated");
  }

  @Test
  void aShareLinkDoesNotPassToALaterSessionWithTheSameId() throws Exception {
    var request = new CreateSession("probe", "/", null, null, "same", null);
    rig.call(SessionOperations.CREATE, request);
    var link = rig.share("same", Role.OBSERVER);
    rig.call(SessionOperations.DELETE, new SessionRef("same"));
    rig.call(SessionOperations.CREATE, request);
    rig.restart();

    assertThat(web.call("session.get", "{'sessionId':'same'}", Web.bearer(link.token())).code())
        .isEqualTo("unauthenticated");
  }

  @Test
  void withNoAuthenticationACallerOnLoopbackIsAnOwnerButNoPageOrProxyIs() throws Exception {
    rig.noAuthReason = "a throwaway container";

    assertThat(web.call("gateway.doctor", "{}").body()).contains("a throwaway container");
    assertThat(rig.audit())
        .extracting(AuditEntry::action, AuditEntry::detail)
        .containsExactly(tuple("gateway.no-auth", "a throwaway container"));
    assertThat(web.call("gateway.ping", "{}", "Origin: https://other.example").code())
        .isEqualTo("wrong-origin");
    assertThat(web.call("gateway.ping", "{}", "Host: other.example").code())
        .isEqualTo("wrong-host");
    assertThat(web.call("gateway.ping", "{}", "X-Forwarded-For: 192.0.2.1").code())
        .isEqualTo("unauthenticated");
    assertThat(web.call("gateway.ping", "{}", Web.bearer("stl_wrong")).code())
        .isEqualTo("unauthenticated");
  }
}
