package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.zxing.BinaryBitmap;
import com.google.zxing.DecodeHintType;
import com.google.zxing.RGBLuminanceSource;
import com.google.zxing.common.HybridBinarizer;
import com.google.zxing.qrcode.QRCodeReader;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.Chain;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two homes: a host that runs the gateway, and a laptop that has only a link. */
class RemoteIT {
  @RegisterExtension
  @Order(1)
  final Installation host = new Installation();

  @RegisterExtension
  @Order(2)
  final Installation laptop = new Installation();

  @RegisterExtension
  @Order(3)
  final Tmux terminal = new Tmux(laptop);

  /** Reads the picture back as a camera would. */
  private static String scan(List<String> rows) throws Exception {
    int scale = 4;
    int width = rows.getFirst().length() * scale;
    int[] pixels = new int[width * rows.size() * 2 * scale];
    Arrays.setAll(
        pixels,
        i -> {
          int y = i / width / scale;
          char ink = rows.get(y / 2).charAt(i % width / scale);
          return ink == '█' || ink == (y % 2 == 0 ? '▀' : '▄') ? 0xffffff : 0;
        });
    return new QRCodeReader()
        .decode(
            new BinaryBitmap(
                new HybridBinarizer(new RGBLuminanceSource(width, pixels.length / width, pixels))),
            Map.of(DecodeHintType.PURE_BARCODE, true))
        .getText();
  }

  private void chatAndApprove() throws Exception {
    terminal.open("chat", "probe");
    terminal.see("/help lists");
    terminal.type("ask", "Enter");
    terminal.see("[1] Allow");
    terminal.type("1", "Enter");
    terminal.see("chose yes");
  }

  @Test
  void aLaptopPairsOverTlsChatsIsRevokedAndLeavesAProofButNoSecret() throws Exception {
    host.serveOptions = List.of("--tls");
    assertThat(host.serve().path("url").stringValue()).startsWith("https://");
    assertThat(host.run("pair", "--qr").err()).contains("stayline expose");
    String link = host.succeed("pair").strip();

    assertThat(laptop.run("connect", link.replaceFirst("&pin=.*", "")).err())
        .contains("[untrusted-certificate]");
    assertThat(laptop.run("connect", link.replaceFirst("&pin=.*", "&pin=" + "A".repeat(43))).err())
        .contains("[untrusted-certificate]");
    assertThat(laptop.succeed("connect", link, "--name", "Ada's laptop", "--as", "desk"))
        .contains("Connected to desk as driver");
    assertThat(laptop.run("connect", link).err()).contains("[invalid-code]");
    Path remembered = laptop.home.folder().resolve("remotes.json");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(remembered)))
        .isEqualTo("rw-------");

    chatAndApprove();
    laptop.succeed("export", "-o", "talk.jsonl");
    assertThat(laptop.succeed("export", "--markdown"))
        .contains("## Ada's laptop", "> ask", "> chose yes");
    assertThat(host.succeed("devices")).containsPattern("Ada's laptop +cli +driver +connected");
    laptop.succeed(
        "policy",
        "add",
        "allow",
        "--kind",
        "think",
        "--session",
        host.run("ls", "--json").json().at("/sessions/0/sessionId").stringValue());
    assertThat(host.succeed("devices", "revoke", "Ada's laptop", "--dry-run"))
        .contains("would also remove", "allow think");
    assertThat(host.run("devices", "revoke", "Ada's laptop").status()).isEqualTo(2);
    assertThat(host.succeed("devices", "revoke", "Ada's laptop", "--yes"))
        .contains("and removed", "allow think");
    terminal.see("has been revoked");
    assertThat(host.succeed("audit"))
        .containsSubsequence(
            "pairing.created", "device.paired", "allowed: Edit notes.txt", "device.revoked");
    String share = host.run("share", "--json").json().path("token").stringValue();
    String unused = host.run("pair", "--json").json().path("code").stringValue();
    host.kill();

    String file = laptop.folder.resolve("talk.jsonl").toString();
    assertThat(host.succeed("verify", file))
        .containsPattern("Ada's laptop \\[\\w+] +prompted +ask")
        .containsPattern("Ada's laptop \\[\\w+] +allowed +Edit notes.txt");
    laptop.succeed("verify", file, "--key", "desk");
    assertThat(laptop.run("verify", file, "--key", "signing.pub").err())
        .contains("no file or gateway called signing.pub");
    Files.writeString(
        Path.of(file),
        Files.readString(Path.of(file)).replace("\"text\":\"ask\"", "\"text\":\"asc\""));
    var refused = host.run("verify", file, "--json");
    assertThat(refused.status()).isEqualTo(1);
    assertThat(refused.json().path("reason").stringValue()).matches("Event \\d+ has been changed");

    String code = AccessLink.parse(link).secret();
    String token =
        Json.MAPPER.readTree(Files.readString(remembered)).at("/gateways/0/token").stringValue();
    List<String> secrets =
        new ArrayList<>(
            List.of(token, share, code, code.replace("-", ""), unused, unused.replace("-", "")));
    for (String keyFile : List.of("signing.key", "tls.pem")) {
      String pem =
          Files.readString(host.home.folder().resolve(keyFile))
              .replaceFirst("(?s).*BEGIN PRIVATE KEY-----\n([^-]*).*", "$1");
      byte[] der = Base64.getMimeDecoder().decode(pem);
      byte[] secret = Arrays.copyOfRange(der, der.length - 32, der.length);
      secrets.addAll(
          List.of(
              pem.lines().findFirst().orElseThrow(),
              new String(secret, StandardCharsets.ISO_8859_1),
              HexFormat.of().formatHex(secret)));
    }
    StringBuilder kept = new StringBuilder(host.gateway.out() + host.gateway.err());
    try (Stream<Path> files = Files.walk(host.home.folder())) {
      for (Path each :
          files
              .filter(Files::isRegularFile)
              .filter(each -> !each.toString().matches(".*/(signing.key|tls.pem)"))
              .toList()) {
        kept.append(Files.readString(each, StandardCharsets.ISO_8859_1));
      }
    }
    assertThat(kept.indexOf(Chain.hash(token)))
        .as("the search reaches what was stored")
        .isPositive();
    assertThat(secrets).allMatch(secret -> kept.indexOf(secret) < 0);
  }

  @Test
  void aLaptopPairsAndChatsThroughNginxUnderAPathPrefix() throws Exception {
    Installation.require(
        Installation.works("PATH=$PATH:/usr/sbin; nginx -v && openssl version"),
        "This test needs nginx and openssl");
    int port;
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Files.writeString(
        host.home.configFile(),
        "network = { public_url = 'https://localhost:%d/stayline/', trusted_proxies = ['127.0.0.1'] }"
            .formatted(port),
        StandardOpenOption.APPEND);
    String upstream = host.serve().path("url").stringValue();
    String fingerprint =
        host.start(
                List.of(
                    "sh",
                    "-c",
                    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout k.pem -out c.pem && openssl x509 -in c.pem -noout -fingerprint -sha256"))
            .finish()
            .out();
    // The very lines that the manual gives.
    String location =
        Files.readString(Installation.CHECKOUT.resolve("docs/remote-access.md"))
            .replaceFirst("(?s).*```nginx\n(.*?)```.*", "$1")
            .replace("http://127.0.0.1:7829", upstream);
    Files.writeString(
        host.folder.resolve("nginx.conf"),
        """
        daemon off; master_process off; user root; pid nginx.pid; events {}
        http {
          access_log access.log;
          client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
          server { listen 127.0.0.1:%d ssl; ssl_certificate c.pem; ssl_certificate_key k.pem; %s }
        }
        """
            .formatted(port, location));
    var nginx =
        host.start(
            List.of(
                "sh",
                "-c",
                "PATH=$PATH:/usr/sbin; exec nginx -e stderr -p \"$PWD\" -c nginx.conf"));
    Installation.eventually()
        .until(() -> Files.exists(host.folder.resolve("nginx.pid")) || !nginx.process().isAlive());
    assertThat(nginx.process().isAlive()).as(nginx.err()).isTrue();

    String link = host.succeed("pair").strip();
    assertThat(link).startsWith("https://localhost:" + port + "/stayline/#pair=");
    assertThat(
            laptop.pipe(link.getBytes(UTF_8), "connect", "-", "--fingerprint", fingerprint).out())
        .contains("Connected to localhost");
    chatAndApprove();
    assertThat(laptop.succeed("disconnect")).contains("Forgot");
    terminal.see("has been revoked");

    assertThat(host.folder.resolve("access.log"))
        .content()
        .contains("/stayline/api/v1/pairing.redeem")
        .doesNotContain(AccessLink.parse(link).secret(), "stl_");
  }

  @Test
  void unsafeWaysToListenAreRefusedBeforeAnythingListens() throws Exception {
    assertThat(host.runProcess("serve", "--listen", "0.0.0.0:0").err())
        .contains("Add --tls, or --allow-plaintext");
    assertThat(
            host.runProcess("serve", "--listen", "0.0.0.0:0", "--tls", "--no-auth", "a test").err())
        .contains("only on a loopback address");
    assertThat(host.runProcess("serve", "--no-auth", " ").status()).isEqualTo(2);
  }

  @Test
  void aQrCodeHoldsThePublicAddress() throws Exception {
    host.serveOptions = List.of("--public-url", "https://desk.example.org");
    host.serve();
    List<String> shown = host.succeed("pair", "--qr").lines().toList();
    assertThat(scan(shown.subList(0, shown.size() - 1)))
        .isEqualTo(shown.getLast())
        .startsWith("https://desk.example.org/#pair=");
  }
}
