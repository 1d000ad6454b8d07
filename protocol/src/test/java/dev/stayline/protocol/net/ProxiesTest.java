package dev.stayline.protocol.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProxiesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          https://api.example.test      |                       | secure
          wss://api.example.test        |                       | secure
          http://api.example.test       |                       | any
          https://localhost:8           |                       |
          https://a.localhost           |                       |
          http://127.9.9.9              |                       |
          http://[::1]:8                |                       |
          https://127.example.test      |                       | secure
          https://api.example.test      | *                     |
          https://api.example.test      | other, EXAMPLE.test   |
          https://example.test          | .example.test         |
          https://api.example.test      | *.example.test        |
          https://notexample.test       | example.test          | secure
          https://api.example.test      | example.test:443      |
          https://api.example.test:8443 | example.test:443      | secure
          https://192.0.2.9             | 192.0.2.0/28          |
          https://192.0.2.16            | 192.0.2.0/28,bad/mask | secure
          https://[2001:db8::1]         | 2001:db8::/32         |
          """)
  void theVariablesChooseAProxyOrNone(URI target, String noProxy, String expected)
      throws IOException {
    var proxies =
        new Proxies(
            Map.of(
                "https_proxy",
                "secure:1",
                "HTTPS_PROXY",
                "outranked:1",
                "ALL_PROXY",
                "http://any:1/",
                "NO_PROXY",
                Objects.toString(noProxy, "")));
    assertThat(proxies.choose(target).map(choice -> choice.address().getHostString()))
        .isEqualTo(Optional.ofNullable(expected));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "socks5://me:secret@proxy:1",
        "https://me:secret@proxy",
        "me:secret%@proxy",
        "proxy:99999"
      })
  void aProxyThatCannotBeUsedIsNamedAndNotQuoted(String proxy) {
    assertThatThrownBy(() ->
            new Proxies(Map.of("HTTPS_PROXY", proxy)).choose(URI.create("https://example.test")))
        .hasMessageStartingWith("HTTPS_PROXY must be")
        .hasMessageNotContaining("secret");
  }

  @Test
  void aMissingFileOfAuthoritiesIsNamed() {
    assertThatThrownBy(() -> Authorities.of(Map.of("SSL_CERT_FILE", "/no/such.pem")))
        .hasMessageContaining("SSL_CERT_FILE names /no/such.pem");
  }
}
