package dev.stayline.ground.config;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.net.DomainName;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [network]} table: how the gateway is reached.
 *
 * @param tls whether to speak TLS; with no certificate, a self-signed one is made
 * @param publicUrl with no slash at its end. Its path is the base path
 * @param domain the name for which the gateway gets a certificate from {@code acmeDirectory}
 * @param allowedHosts more names by which browsers may know the gateway, in lower case
 */
public record Network(
    @Nullable InetSocketAddress listen,
    boolean tls,
    @Nullable KeyFiles certificate,
    @Nullable URI publicUrl,
    List<Subnet> trustedProxies,
    List<String> allowedHosts,
    @Nullable String domain,
    URI acmeDirectory) {
  private static final URI LETS_ENCRYPT =
      URI.create("https://acme-v02.api.letsencrypt.org/directory");

  public static final Network STANDARD = new Network(null, false, null, null, List.of(), List.of());

  public static final String ADDRESS_FORM =
      "HOST:PORT with a known host, such as 127.0.0.1:7829 or [::1]:0";
  public static final String URL_FORM =
      "a URL such as https://example.org/stayline, with no query, and a path that does not start with /api";

  private static final Pattern ADDRESS = Pattern.compile("(?:\\[([^]]+)]|([^:]+)):(\\d{1,5})");
  private static final Pattern URL =
      Pattern.compile(
          "(https?://(?:[A-Za-z0-9.-]+|\\[[\\p{XDigit}:]+])(?::\\d{1,5})?(?!/api(?:/|$))(?:/[\\w~-][\\w.~-]*)*)/?");

  /** PEM files: a certificate with its chain, and its key. */
  public record KeyFiles(Path chain, Path key) {}

  /** Settings with no domain. */
  public Network(
      @Nullable InetSocketAddress listen,
      boolean tls,
      @Nullable KeyFiles certificate,
      @Nullable URI publicUrl,
      List<Subnet> trustedProxies,
      List<String> allowedHosts) {
    this(listen, tls, certificate, publicUrl, trustedProxies, allowedHosts, null, LETS_ENCRYPT);
  }

  /** Returns settings with no certificate of the user's, no proxies and no further names. */
  public static Network at(
      @Nullable InetSocketAddress listen, boolean tls, @Nullable URI publicUrl) {
    return new Network(listen, tls, null, publicUrl, List.of(), List.of());
  }

  public static Optional<InetSocketAddress> parseAddress(String text) {
    Matcher parts = ADDRESS.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(3)) > 0xffff) {
      return Optional.empty();
    }
    String host = requireNonNullElse(parts.group(1), parts.group(2));
    return Optional.of(new InetSocketAddress(host, Integer.parseInt(parts.group(3))))
        .filter(address -> !address.isUnresolved());
  }

  public static Optional<URI> parseUrl(String text) {
    Matcher url = URL.matcher(text);
    try {
      return url.matches()
          ? Optional.of(new URI(url.group(1))).filter(parsed -> parsed.getHost() != null)
          : Optional.empty();
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
  }

  /** Returns these settings, with those that the command line gives in their place. */
  public Network overriddenBy(Network flags) {
    return new Network(
        flags.listen != null ? flags.listen : listen,
        flags.tls || tls,
        flags.certificate != null ? flags.certificate : certificate,
        flags.publicUrl != null ? flags.publicUrl : publicUrl,
        trustedProxies,
        allowedHosts,
        flags.certificate != null ? null : domain,
        acmeDirectory);
  }

  public String basePath() {
    return publicUrl == null ? "" : publicUrl.getRawPath();
  }

  static Network read(Section table) throws ConfigException {
    table.withOnly(
        "listen",
        "tls",
        "tls_certificate",
        "tls_key",
        "public_url",
        "trusted_proxies",
        "allowed_hosts",
        "domain",
        "acme_directory");
    KeyFiles certificate = certificate(table);
    String domain = table.parsed("domain", DomainName::parse, DomainName.FORM);
    if (domain != null
        && (certificate != null || (table.value("tls") != null && !table.flag("tls")))) {
      throw table.error(
          "domain",
          "gets a certificate by itself, and cannot go with tls_certificate or tls = false");
    }
    URI publicUrl = table.parsed("public_url", Network::parseUrl, URL_FORM);
    return new Network(
        table.parsed("listen", Network::parseAddress, ADDRESS_FORM),
        certificate != null || domain != null || table.flag("tls"),
        certificate,
        publicUrl == null && domain != null ? URI.create("https://" + domain) : publicUrl,
        proxies(table),
        hosts(table),
        domain,
        requireNonNullElse(
            table.parsed(
                "acme_directory", Network::parseDirectory, "the https URL of an ACME directory"),
            LETS_ENCRYPT));
  }

  private static Optional<URI> parseDirectory(String text) {
    try {
      return Optional.of(new URI(text.strip()))
          .filter(url -> "https".equals(url.getScheme()) && url.getHost() != null);
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
  }

  private static @Nullable KeyFiles certificate(Section table) throws ConfigException {
    String chain = table.text("tls_certificate");
    String key = table.text("tls_key");
    if (chain == null && key == null) {
      return null;
    }
    if (chain == null || key == null) {
      throw table.error("tls_certificate and tls_key go together");
    }
    if (table.value("tls") != null && !table.flag("tls")) {
      throw table.error("tls", "is false, but a certificate is given; remove one or the other");
    }
    return new KeyFiles(table.resolve(chain), table.resolve(key));
  }

  private static List<Subnet> proxies(Section table) throws ConfigException {
    String expected =
        "must be a list of addresses or ranges, such as [\"127.0.0.1\", \"10.0.0.0/8\"]";
    List<Subnet> proxies = new ArrayList<>();
    for (String proxy : table.texts("trusted_proxies", expected)) {
      proxies.add(Subnet.parse(proxy).orElseThrow(() -> table.error("trusted_proxies", expected)));
    }
    return proxies;
  }

  private static List<String> hosts(Section table) throws ConfigException {
    String expected = "must be a list of host names without ports, such as [\"desk.example.org\"]";
    List<String> hosts = table.texts("allowed_hosts", "[\\w.-]+", expected);
    return hosts.stream().map(host -> host.toLowerCase(Locale.ROOT)).toList();
  }
}
