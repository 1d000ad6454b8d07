package dev.stayline.protocol.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses a proxy by the usual variables, which Java ignores. It looks up no name. */
final class Proxies extends ProxySelector {
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:http://)?(?:(?<login>[^/]*)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d{1,5}))?/?",
          Pattern.CASE_INSENSITIVE);

  /** The proxy that a variable names, and the value of its Proxy-Authorization header. */
  record Choice(String variable, InetSocketAddress address, @Nullable String authorization) {}

  private final Map<String, String> environment;

  Proxies(Map<String, String> environment) {
    this.environment = environment;
  }

  Optional<Choice> choose(URI target) throws BadSettingException {
    String scheme = OutboundClient.isSecure(target) ? "https" : "http";
    String variable = firstSet(scheme + "_proxy", "all_proxy").orElse(null);
    if (variable == null || isDirect(target)) {
      return Optional.empty();
    }
    Matcher proxy = ADDRESS.matcher(requireNonNull(environment.get(variable)).strip());
    try {
      if (proxy.matches()) {
        int port = Integer.parseInt(requireNonNullElse(proxy.group("port"), "80"));
        return Optional.of(
            new Choice(
                variable,
                InetSocketAddress.createUnresolved(proxy.group("host"), port),
                proxy.group("login") == null ? null : basic(proxy.group("login"))));
      }
    } catch (IllegalArgumentException _) {
      // Its message could quote the password.
    }
    throw new BadSettingException(
        variable
            + " must be http://[USER:PASSWORD@]HOST[:PORT], since Stayline can use no other kind of proxy. To go without one, put the host in NO_PROXY");
  }

  private static String basic(String login) {
    String plain = URLDecoder.decode(login.replace("+", "%2B"), UTF_8);
    return "Basic "
        + Base64.getEncoder()
            .encodeToString((plain.contains(":") ? plain : plain + ":").getBytes(UTF_8));
  }

  /**
   * Returns the name of the first variable that has a value. Lower case comes first, as in curl.
   */
  private Optional<String> firstSet(String... names) {
    return Stream.of(names)
        .flatMap(name -> Stream.of(name, name.toUpperCase(Locale.ROOT)))
        .filter(name -> !environment.getOrDefault(name, "").isBlank())
        .findFirst();
  }

  private boolean isDirect(URI target) {
    String host =
        requireNonNullElse(target.getHost(), "").toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    String port =
        ":"
            + (target.getPort() >= 0
                ? target.getPort()
                : OutboundClient.isSecure(target) ? 443 : 80);
    String listed = firstSet("no_proxy").map(environment::get).orElse("");
    return Stream.of(
            ("localhost,127.0.0.0/8,::1,0.0.0.0," + listed)
                .toLowerCase(Locale.ROOT)
                .split("[,\\s]+"))
        .anyMatch(entry ->
            covers(entry, host)
                || (entry.endsWith(port)
                    && covers(entry.substring(0, entry.length() - port.length()), host)));
  }

  /** An entry is a star, a domain with all that is under it, an address, or a range of those. */
  private static boolean covers(String entry, String host) {
    String domain = entry.replaceAll("^\\*?\\.|\\.$", "");
    try {
      byte[] address = InetAddress.ofLiteral(host).getAddress();
      String[] range = entry.split("/", 2);
      byte[] network = InetAddress.ofLiteral(range[0]).getAddress();
      int freeBits = range.length == 1 ? 0 : address.length * 8 - Integer.parseInt(range[1]);
      return address.length == network.length
          && new BigInteger(1, address).xor(new BigInteger(1, network)).bitLength() <= freeBits;
    } catch (IllegalArgumentException notAddresses) {
      return entry.equals("*") || host.equals(domain) || host.endsWith("." + domain);
    }
  }

  /** With no variable set, Java's own properties still hold. */
  @Override
  public List<Proxy> select(URI target) {
    if (firstSet("https_proxy", "http_proxy", "all_proxy").isEmpty() && getDefault() != null) {
      return getDefault().select(target);
    }
    try {
      return List.of(
          choose(target)
              .map(choice -> new Proxy(Proxy.Type.HTTP, choice.address()))
              .orElse(Proxy.NO_PROXY));
    } catch (BadSettingException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void connectFailed(URI target, SocketAddress proxy, IOException cause) {}
}
