package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.Role;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.LongStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Http2Test {
  @RegisterExtension final Rig rig = new Rig();

  private HttpClient trustingClient() throws Exception {
    Rig.sh(
        rig.home.folder(),
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout k.pem -out c.pem -subj /CN=a -addext subjectAltName=IP:127.0.0.1");
    rig.extraConfig = "network = { tls_certificate = 'c.pem', tls_key = 'k.pem' }";
    var trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    try (var pem = Files.newInputStream(rig.home.folder().resolve("c.pem"))) {
      trusted.setCertificateEntry(
          "gateway", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    var tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    var client = HttpClient.newBuilder().sslContext(tls).build();
    rig.own(client::shutdownNow);
    return client;
  }

  @Test
  void overTlsEveryRouteWorksOnOneConnectionBesideAStreamThatIsNotBeingRead() throws Exception {
    var http = trustingClient();
    var talk = rig.talk("probe");
    String token = rig.token(Role.OWNER).token();
    Function<String, HttpRequest.Builder> at =
        path ->
            HttpRequest.newBuilder(URI.create(rig.gateway().url() + path))
                .header("Authorization", "Bearer " + token);
    var text = HttpResponse.BodyHandlers.ofString();
    var page = http.send(at.apply("/").build(), text);
    assertThat(page.version()).isEqualTo(HttpClient.Version.HTTP_2);
    assertThat(page.body()).contains("<html");

    var stream =
        http.send(
            at.apply("/api/v1/session.events?sessionId=" + talk.id()).build(),
            HttpResponse.BodyHandlers.ofLines());
    talk.ask("flood 100000 200");
    long lastSeq = talk.get().lastSeq();

    byte[] file = new byte[12 << 20];
    new Random(1).nextBytes(file);
    String path = "/api/v1/file?path=big&sessionId=" + talk.id();
    assertThat(
            http.send(
                    at.apply(path).PUT(HttpRequest.BodyPublishers.ofByteArray(file)).build(), text)
                .statusCode())
        .isEqualTo(200);
    assertThat(http.send(at.apply(path).build(), HttpResponse.BodyHandlers.ofByteArray()).body())
        .isEqualTo(file);
    assertThat(
            http.send(at.apply(path).HEAD().build(), text)
                .headers()
                .firstValueAsLong("content-length"))
        .hasValue(file.length);
    assertThat(
            http.send(
                    at.apply("/api/v1/gateway.ping")
                        .setHeader("Authorization", "Bearer wrong")
                        .POST(HttpRequest.BodyPublishers.ofString("{}"))
                        .build(),
                    text)
                .statusCode())
        .isEqualTo(401);
    assertThat(http.send(at.apply("/rpc").build(), text).body()).contains("is a WebSocket");
    assertThat(
            stream
                .body()
                .filter(line -> line.startsWith("id: "))
                .limit(lastSeq)
                .mapToLong(line -> Long.parseLong(line.substring(4)))
                .toArray())
        .isEqualTo(LongStream.rangeClosed(1, lastSeq).toArray());
  }

  @ParameterizedTest
  @ValueSource(strings = {"PRI * HT", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"})
  void aConnectionThatShowsNoTokenIsClosed(String opening) throws IOException {
    rig.limits("authenticate_within = '100ms'", "drop_silent_after = '1h'");
    URI gateway = URI.create(rig.gateway().url());
    try (var socket = new Socket(gateway.getHost(), gateway.getPort())) {
      socket.setSoTimeout(60_000);
      socket.getOutputStream().write(opening.getBytes(UTF_8));
      assertThatNoException().isThrownBy(socket.getInputStream()::readAllBytes);
    }
  }
}
