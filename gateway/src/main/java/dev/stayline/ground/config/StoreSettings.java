package dev.stayline.ground.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URL;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [store]} table: where PostgreSQL is.
 *
 * @param address {@code host:port/database}, and so no secret
 * @param properties for the driver, with the user and password
 */
public record StoreSettings(String address, Map<String, String> properties) {
  public static final String URL_FORM =
      "a URL such as postgresql://user@host:5432/db, with any special character of the password percent-encoded";

  private static final Pattern URL =
      Pattern.compile(
          "postgres(?:ql)?://(?:([^:@/?\\s]+)(?::([^@/?\\s]*))?@)?([\\w.:,\\[\\]-]+/[^/?#@\\s]+)(?:\\?((?:\\w+=[^&#\\s]*&?)+))?");

  /** Returns null for SQLite. */
  static @Nullable StoreSettings read(Section table) throws ConfigException {
    table.withOnly("url");
    return table.parsed("url", StoreSettings::parse, URL_FORM);
  }

  /**
   * With no password in the URL, {@code PGPASSWORD} counts, and then the driver reads {@code
   * ~/.pgpass}.
   */
  public static Optional<StoreSettings> parse(String url) {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      return Optional.empty();
    }
    Map<String, String> properties = new HashMap<>();
    try {
      Optional.ofNullable(System.getenv("PGPASSWORD"))
          .ifPresent(password -> properties.put("password", password));
      Optional.ofNullable(parts.group(1)).ifPresent(user -> properties.put("user", decode(user)));
      Optional.ofNullable(parts.group(2))
          .ifPresent(password -> properties.put("password", decode(password)));
      Pattern.compile("(\\w+)=([^&]*)")
          .matcher(requireNonNullElse(parts.group(4), ""))
          .results()
          .forEach(pair -> properties.put(pair.group(1), decode(pair.group(2))));
    } catch (IllegalArgumentException badEscape) {
      return Optional.empty();
    }
    return Optional.of(new StoreSettings(parts.group(3), Map.copyOf(properties)));
  }

  private static String decode(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }

  @Override
  public String toString() {
    return "PostgreSQL at " + address;
  }
}
