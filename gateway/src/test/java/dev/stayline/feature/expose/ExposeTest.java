package dev.stayline.feature.expose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.ExposeOperations;
import dev.stayline.protocol.operation.ExposeOperations.Exposure;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExposeTest {
  @RegisterExtension final Rig rig = new Rig();

  private AccessLink link(boolean sameMachine) {
    return AccessLink.parse(
        rig.call(AccessOperations.CREATE_PAIRING, new CreatePairing(null, sameMachine)).url());
  }

  @Test
  void theLocalNetworkIsPinnedOutlivesARestartAndAFailedChangeAndIsTurnedOff() throws Exception {
    assertThat(rig.call(ExposeOperations.GET, None.NONE).url()).isNull();
    int port = Rig.freePort();
    rig.call("expose.set", "'way':'lan','address':'127.0.0.2','port':" + port);
    try (var taken = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.3"))) {
      assertThat(
              Rig.refusal(() ->
                  rig.call(
                      "expose.set",
                      "'way':'lan','address':'127.0.0.3','port':" + taken.getLocalPort())))
          .hasMessageContaining("Cannot listen on port");
    }
    assertThat(link(false).gateway()).hasToString("https://127.0.0.2:" + port);
    rig.restart();
    AccessLink link = link(false);
    assertThat(link(true).gateway()).hasToString(rig.gateway().url());
    var phone =
        new Endpoint.Remote(link.gateway(), rig.token(Role.DRIVER).token(), link.fingerprint());
    var guest = new Guest(rig, phone, null);
    assertThat(guest.call(GatewayOperations.STATUS, None.NONE).reach())
        .as("for owners alone")
        .isNull();
    assertThat(
            Rig.refusal(() ->
                    new Guest(
                        rig, new Endpoint.Remote(link.gateway(), "", link.fingerprint()), null))
                .code())
        .isEqualTo("unauthenticated");

    Exposure off = rig.call(ExposeOperations.OFF, None.NONE);
    guest.connection.lost().join();
    assertThat(off.url()).isNull();
    rig.restart();
    assertThat(link(false).gateway()).hasToString(rig.gateway().url());
    assertThat(rig.audit().toString()).contains("gateway.exposed", "gateway.unexposed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'way':'ssh' | needs a server",
        "'way':'ssh','server':'-oProxyCommand=x' | needs a server",
        "'way':'ssh','server':'a','domain':'*.example.org' | no port, path or wildcard",
        "'way':'ssh','server':'a','domain':'10.0.0.1' | a name such as",
        "'way':'lan','domain':'example.org' | are for ssh",
        "'way':'lan','prot':1 | prot",
        "'way':'lan','address':'desk' | one of this machine's"
      })
  void aMistakeIsNamed(String params, String cause) {
    assertThat(Rig.refusal(() -> rig.call("expose.set", params))).hasMessageContaining(cause);
  }

  @Test
  void aGatewayWithNoAuthenticationStaysOnItsMachine() {
    rig.noAuthReason = "a throwaway container";
    assertThat(Rig.refusal(() -> rig.call("expose.set", "'way':'lan','address':'127.0.0.2'")))
        .hasMessageContaining("--no-auth");
  }
}
