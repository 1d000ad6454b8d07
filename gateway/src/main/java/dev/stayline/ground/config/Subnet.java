package dev.stayline.ground.config;

import static java.util.Objects.requireNonNullElse;

import java.net.InetAddress;
import java.net.URI;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The addresses that share their first {@code bits} bits with one. */
public record Subnet(InetAddress address, int bits) {
  private static final Pattern FORM = Pattern.compile("([^/]+)(?:/(\\d{1,3}))?");

  static Optional<Subnet> parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    return literal(parts.group(1))
        .flatMap(address -> {
          int all = Byte.SIZE * address.getAddress().length;
          int bits = parts.group(2) == null ? all : Integer.parseInt(parts.group(2));
          return bits <= all ? Optional.of(new Subnet(address, bits)) : Optional.empty();
        });
  }

  /** Reads an address without ever looking up a name. */
  public static Optional<InetAddress> literal(String text) {
    try {
      return Optional.of(InetAddress.ofLiteral(text));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /** Says whether a URL names this machine, without ever looking up a name. */
  public static boolean isLoopback(URI url) {
    String host = requireNonNullElse(url.getHost(), "");
    return host.equalsIgnoreCase("localhost")
        || literal(host).filter(InetAddress::isLoopbackAddress).isPresent();
  }
}
