package dev.stayline.feature.preview;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.boot.Rig;
import dev.stayline.client.Endpoint;
import dev.stayline.client.HttpCalls;
import dev.stayline.feature.preview.PreviewOperations.OpenPreview;
import dev.stayline.feature.terminal.Keyboard;
import dev.stayline.feature.terminal.TerminalOperations;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PreviewTest {
  @RegisterExtension final Rig rig = new Rig();
  private final HttpClient browser =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private Keyboard serve(Rig.Talk talk, int port) {
    Keyboard terminal = Keyboard.open(talk, "'command':'node server.mjs %d'".formatted(port));
    terminal.see("port ");
    return terminal;
  }

  private Rig.Talk project() throws Exception {
    rig.own(browser::shutdownNow);
    return rig.talkIn("work", "cp '%s' server.mjs".formatted(Rig.KIT.resolve("dev-server.mjs")));
  }

  private static int portOf(Rig.Talk talk) {
    return talk.call("preview.list", "").at("/ports/0/port").intValue();
  }

  private HttpResponse<String> get(URI uri, String... headers) throws Exception {
    var request = HttpRequest.newBuilder(uri);
    return browser.send(
        (headers.length == 0 ? request : request.headers(headers)).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private String enter(URI link) throws Exception {
    return get(link).headers().firstValue("set-cookie").orElseThrow().split(";", 2)[0];
  }

  @Test
  void itNeedsItsOwnSignInWhichTheServerNeverSeesAndWhichEndsWithItsDevice() throws Exception {
    var talk = project();
    serve(talk, 0);
    int port = portOf(talk);
    var device = rig.token(Role.DRIVER);
    URI link =
        URI.create(
            HttpCalls.call(
                    (Endpoint.Remote) rig.remote(device),
                    PreviewOperations.OPEN,
                    new OpenPreview(talk.id(), port, null))
                .join()
                .url());
    URI home = link.resolve("/");
    assertThat(get(home, "authorization", "Bearer " + device.token()).statusCode()).isEqualTo(401);
    String cookie = enter(link);
    assertThat(get(link).statusCode()).as("a link works once").isEqualTo(401);

    rig.restart();
    assertThat(
            get(
                    home,
                    "cookie",
                    "stayline-old=x; app=1; " + cookie,
                    "origin",
                    "http://" + link.getAuthority())
                .body())
        .contains(
            "\"cookie\":\"app=1\"",
            "\"host\":\"localhost:" + port,
            "\"origin\":\"http://localhost:" + port)
        .doesNotContain("stayline");
    assertThat(get(home, "cookie", cookie, "origin", "http://127.0.0.1:1").statusCode())
        .isEqualTo(403);
    var redirect = get(link.resolve("/away"), "cookie", cookie).headers();
    assertThat(redirect.allValues("location")).containsExactly("/here?a");
    assertThat(redirect.allValues("set-cookie")).containsExactly("app=1");
    byte[] large = new byte[1 << 20];
    new Random(1).nextBytes(large);
    assertThat(
            browser
                .send(
                    HttpRequest.newBuilder(home)
                        .header("cookie", cookie)
                        .POST(HttpRequest.BodyPublishers.ofByteArray(large))
                        .build(),
                    HttpResponse.BodyHandlers.ofByteArray())
                .body())
        .isEqualTo(large);

    var stream =
        browser
            .send(
                HttpRequest.newBuilder(link.resolve("/stream")).header("cookie", cookie).build(),
                HttpResponse.BodyHandlers.ofLines())
            .body()
            .iterator();
    assertThat(stream.next()).isEqualTo("first");
    rig.call(AccessOperations.REVOKE, new RevokeDevice(device.deviceId(), null));
    assertThatThrownBy(stream::hasNext).isInstanceOf(UncheckedIOException.class);
    try (var reconnected = HttpClient.newHttpClient()) {
      assertThat(
              reconnected
                  .send(
                      HttpRequest.newBuilder(home).header("cookie", cookie).build(),
                      HttpResponse.BodyHandlers.discarding())
                  .statusCode())
          .isEqualTo(401);
    }
  }

  @Test
  void whatComesTogetherWithASwitchOfProtocolsIsPassedOn() throws Exception {
    var talk = project();
    serve(talk, 0);
    URI link =
        URI.create(talk.call("preview.open", "'port':" + portOf(talk)).path("url").stringValue());
    try (var socket = new Socket(link.getHost(), link.getPort())) {
      var lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      var out = new PrintStream(socket.getOutputStream(), true, UTF_8);
      out.printf(
          "GET / HTTP/1.1\r\nhost: %s\r\ncookie: %s\r\nconnection: upgrade\r\nupgrade: echo\r\n\r\n",
          link.getAuthority(), enter(link));
      assertThat(lines.lines().takeWhile(line -> !line.isEmpty()).toList())
          .startsWith("HTTP/1.1 101 Switching Protocols");

      out.print("again\n");
      assertThat(lines.readLine()).isEqualTo("hello");
      assertThat(lines.readLine()).isEqualTo("again");
    }
  }

  @Test
  void itLeadsOnlyToThatSessionsOwnServerAndComesBackWithIt() throws Exception {
    var talk = project();
    var server = serve(talk, 0);
    int port = portOf(talk);
    assertThat(talk.refusal("preview.open", "'port':" + URI.create(rig.gateway().url()).getPort()))
        .isEqualTo("not-found");
    assertThat(rig.talk("v1").refusal("preview.open", "'port':" + port)).isEqualTo("not-found");
    URI link = URI.create(talk.call("preview.open", "'port':" + port).path("url").stringValue());
    String cookie = enter(link);

    rig.call(TerminalOperations.CLOSE, new TerminalOperations.TerminalRef(server.id()));
    try (var _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      var down = get(link.resolve("/"), "cookie", cookie);
      assertThat(down.statusCode() + down.body())
          .startsWith("502")
          .contains("Nothing listens on port " + port);
    }
    serve(talk, port);
    assertThat(get(link.resolve("/"), "cookie", cookie).statusCode()).isEqualTo(200);

    talk.call("preview.close", "'port':" + port);
    assertThatThrownBy(() -> get(link.resolve("/"), "cookie", cookie))
        .isInstanceOf(IOException.class);
  }
}
