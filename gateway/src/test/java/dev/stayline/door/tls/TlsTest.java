package dev.stayline.door.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Recording;
import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.client.Endpoint;
import dev.stayline.client.Pairing;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TlsTest {
  @RegisterExtension final Rig rig = new Rig();

  private AccessLink link() {
    return AccessLink.parse(
        rig.call(AccessOperations.CREATE_PAIRING, new CreatePairing(null)).url());
  }

  private void openssl(String script) throws Exception {
    assertThat(
            new ProcessBuilder("sh", "-c", script)
                .directory(rig.home.folder().toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor())
        .as(script)
        .isZero();
  }

  @Test
  void aSelfSignedCertificateLastsAndCarriesAFloodWhilePlainHttpIsToldWhy() throws Exception {
    rig.extraConfig = "network.tls = true";
    AccessLink before = link();
    rig.restart();
    assertThat(link().fingerprint()).isNotNull().isEqualTo(before.fingerprint());

    var talk = rig.talk("probe");
    var heard = new Recording();
    rig.own(StaylineClient.connect(Pairing.accept(link(), "laptop", "cli")))
        .follow(new Attach(talk.id(), null, 0L), heard);
    String flood = talk.send("flood 20000");
    assertThat(heard.replyTo(flood)).isEqualTo(talk.heard().replyTo(flood));
    assertThat(new Web(rig).send("GET /healthz", "").body()).contains("Use https://");
  }

  @Test
  void theUsersCertificateIsTakenAgainOnceBothOfItsFilesHaveChanged() throws Exception {
    openssl(
        "openssl genrsa -traditional -out k.pem 2048 || openssl genrsa -out k.pem 2048; openssl req -x509 -key k.pem -subj /CN=a -out c.pem");
    rig.extraConfig = "network = { tls_certificate = 'c.pem', tls_key = 'k.pem' }";
    Endpoint.Remote first = Pairing.accept(link(), "laptop", "cli");

    openssl("openssl ecparam -genkey -name prime256v1 -out k.new && mv k.new k.pem");
    Rig.eventually()
        .until(() ->
            rig.gateway().exposure().toString().contains("is not that of the first certificate"));
    var early = new Guest(rig, first, null);
    openssl("openssl req -x509 -key k.pem -subj /CN=b -out c.new && mv c.new c.pem");
    AccessLink renewed =
        Rig.eventually().until(this::link, link -> !link.fingerprint().equals(first.fingerprint()));

    assertThat(new Guest(rig, Pairing.accept(renewed, "phone", "cli"), null).id())
        .isNotEqualTo(early.id());
    assertThat(Rig.refusal(() -> new Guest(rig, first, null)).code())
        .isEqualTo("untrusted-certificate");
    assertThat(early.call(GatewayOperations.PING, None.NONE)).isNotNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rm k.pem                                               | k.pem does not exist
          openssl pkey -in k.pem -aes128 -passout pass:x -out n && mv n k.pem | has a passphrase
          openssl x509 -in c.pem -outform der -out n && mv n c.pem | c.pem is not PEM text
          cp k.pem c.pem                                         | holds no PEM certificate
          head -c 100 k.pem >n && mv n k.pem                     | damaged or cut short
          """)
  void aCertificateThatCannotBeUsedStopsTheStartWithTheReason(String damage, String reason)
      throws Exception {
    openssl(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout k.pem -out c.pem && "
            + damage);
    rig.extraConfig = "network = { tls_certificate = 'c.pem', tls_key = 'k.pem' }";

    assertThatThrownBy(rig::gateway).hasMessageContaining(reason);
  }
}
