package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a browser sends, for the gateway's own pages and for other people's. */
class BrowserTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Web web = new Web(rig);

  private static String subprotocols(String token) {
    return "Sec-WebSocket-Protocol: stayline, stayline.token." + token;
  }

  @Test
  void aPagesTokenOpensAWebSocketOnlyFromTheGatewaysOwnOrigin() throws Exception {
    String own = "Origin: " + rig.gateway().url();
    String token = rig.token(Role.DRIVER).token();

    assertThat(web.send("GET /rpc", "", subprotocols(token), own, Web.UPGRADE).head())
        .contains(" 101 ", "sec-websocket-protocol: stayline\r\n")
        .doesNotContain(token);
    assertThat(web.send("GET /rpc", "", subprotocols("wrong"), own, Web.UPGRADE).code())
        .isEqualTo("unauthenticated");
    assertThat(web.send("GET /auth/browser", "", Web.bearer(token)).body())
        .contains("\"signedIn\":true", "\"role\":\"driver\"");
    for (String foreign :
        List.of(
            "https://other.example",
            "null",
            "http://127.0.0.1:1",
            rig.gateway().url().replace("http", "https"),
            rig.gateway().url() + ".other.example")) {
      String origin = "Origin: " + foreign;
      assertThat(
              List.of(
                  web.call("session.list", "{}", Web.bearer(token), origin),
                  web.call("pairing.redeem", "{}", origin),
                  web.send("GET /auth/browser", "", origin),
                  web.send("POST /api/v1/file?path=a", "token=" + token, origin),
                  web.send("GET /rpc", "", subprotocols(token), origin, Web.UPGRADE)))
          .extracting(Web.Reply::code)
          .containsOnly("wrong-origin");
    }
    assertThat(web.send("GET /auth/browser", "", "Sec-Fetch-Site: same-site").code())
        .isEqualTo("wrong-origin");
  }

  @Test
  void noCookieIsSetAndNoneCountsWhateverIsForgedBesideIt() throws Exception {
    String token = rig.token(Role.OWNER).token();
    String name = web.send("GET /auth/browser", "").json().path("gateway").stringValue();
    String forged =
        "Cookie: other=1; %s=%s\r\nOrigin: %s\r\nSec-Fetch-Site: same-origin"
            .formatted(name, token, rig.gateway().url());

    assertThat(
            List.of(
                web.call("session.list", "{}", forged),
                web.send("GET /rpc", "", forged, Web.UPGRADE),
                web.send("GET /api/v1/file?path=a", "", forged),
                web.send("POST /api/v1/file?path=a", "token=", forged),
                web.send("GET /api/v1/session.events?sessionId=a", "", forged),
                web.send("GET /api/v1/openapi.json", "", forged)))
        .extracting(Web.Reply::code)
        .containsOnly("unauthenticated");
    assertThat(web.send("GET /auth/browser", "", forged).body()).contains("\"signedIn\":false");
    assertThat(web.send("POST /auth/cookie", "", Web.bearer(token)))
        .matches(reply -> reply.status() == 404 && !reply.head().contains("set-cookie"));
    assertThat(web.send("DELETE /auth/cookie", "").head()).contains(name + "=; Max-Age=0");
  }

  @Test
  void aFormDownloadsAFileWithTheTokenInItsBody() throws Exception {
    String route =
        "POST /api/v1/file?path=a.txt&sessionId="
            + rig.talkIn("files", "printf words > a.txt").id();
    String token = rig.token(Role.DRIVER).token();

    assertThat(web.send(route, "token=" + token))
        .matches(file -> file.body().equals("words") && file.head().contains("attachment"));
    for (String wrong :
        List.of("", "token=wrong", "token=a\r\nb", "token=" + token + " ".repeat(300))) {
      assertThat(web.send(route, wrong).code()).isEqualTo("unauthenticated");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "localhost:1,200",
    "LOCALHOST.,200",
    "[::1]:1,200",
    "192.0.2.1,200",
    "desk.example:443,200",
    "rebound.example,wrong-host",
    "localhost.rebound.example,wrong-host",
    "127.0.0.1.rebound.example,wrong-host"
  })
  void aNameThatIsNotTheGatewaysIsRefused(String host, String outcome) throws Exception {
    rig.extraConfig = "network.allowed_hosts = ['Desk.example']";

    assertThat(
            web.call(
                    "gateway.ping",
                    "{}",
                    "Host: " + host,
                    "Origin: http://" + host,
                    Web.bearer(rig.token(Role.OWNER).token()))
                .code())
        .isEqualTo(outcome);
    assertThat(web.send("GET /healthz", "", "Host: " + host).code()).isEqualTo("200");
  }

  @Test
  void behindAProxyTheBasePathMayBeKeptOrStrippedAndThePublicOriginIsOwn() throws Exception {
    rig.extraConfig = "network.public_url = 'https://tools.example:443/a/b/'";
    String token = Web.bearer(rig.token(Role.OWNER).token());

    for (String base : List.of("", "/a/b")) {
      assertThat(
              web.send(
                      "POST " + base + "/api/v1/gateway.ping",
                      "",
                      token,
                      "Origin: https://tools.example")
                  .code())
          .isEqualTo("200");
      assertThat(
              web.send("DELETE " + base + "/auth/cookie", "", "Origin: https://tools.example")
                  .head())
          .contains("Path=/a/b/");
    }
    assertThat(web.send("GET /a/b", "").head()).contains("location: /a/b/");
    assertThat(web.send("GET /a/b/", "", "Sec-Fetch-Site: cross-site"))
        .matches(page ->
            page.head().contains("default-src 'none'") && page.body().contains("src=\"./assets/"));
    assertThat(web.send("GET /assets/../../store/sqlite/1.sql", "").code())
        .isEqualTo("unauthenticated");
    assertThat(web.send("POST /a/bc/api/v1/gateway.ping", "", token).code()).isEqualTo("not-found");
    assertThat(web.call("pairing.create", "{}", token).json().path("url").stringValue())
        .startsWith("https://tools.example:443/a/b/#pair=");
    assertThat(
            web.call(
                    "gateway.ping",
                    "{}",
                    token,
                    "Host: localhost",
                    "Origin: https://localhost",
                    "X-Forwarded-Proto: https")
                .code())
        .as("no proxy is named")
        .isEqualTo("wrong-origin");
  }

  @Test
  void strangersWhoHoldConnectionsAreDroppedOldestFirstAndKeepNobodyOut() throws Exception {
    rig.limits("strangers = 1", "authenticate_within = '1h'");
    var device = new Guest(rig, rig.remote(rig.token(Role.OWNER)), null);
    Socket stranger = rig.own(web.socket());
    // Its answer shows that it has been counted, and the missing body keeps it open.
    stranger
        .getOutputStream()
        .write("POST /rpc HTTP/1.1\r\nContent-Length: 9\r\n\r\n".getBytes(UTF_8));
    assertThat(Web.read(stranger.getInputStream()).status()).isEqualTo(401);

    assertThat(web.send("GET /healthz", "").status()).isEqualTo(200);

    assertThat(stranger.getInputStream().read()).isEqualTo(-1);
    assertThat(device.call(GatewayOperations.PING, None.NONE)).isNotNull();
  }

  @Test
  void aStrangerGetsOneSmallRequest() throws Exception {
    assertThat(web.call("pairing.redeem", " ".repeat(64 * 1024 + 1)).code()).isEqualTo("too-large");
    try (Socket socket = web.socket()) {
      socket
          .getOutputStream()
          .write(
              "POST /api/v1/pairing.redeem HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}"
                  .repeat(3)
                  .getBytes(UTF_8));
      assertThat(socket.getInputStream().readAllBytes())
          .asString(UTF_8)
          .containsOnlyOnce("HTTP/1.1 400");
    }
  }
}
