package dev.stayline.feature.notify;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Section;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [notify]} table.
 *
 * @param pushOrigins push services to allow besides those of the common browsers
 * @param contact how a push service can reach whoever runs the gateway
 */
public record NotifySettings(
    List<NotifySettings.Webhook> webhooks, List<String> pushOrigins, @Nullable String contact) {
  /** What a webhook's receiver expects. */
  public enum Format {
    NTFY,
    SLACK,
    JSON;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The URL is often the secret. */
  public record Webhook(URI url, Format format, @Nullable String token) {
    @Override
    public String toString() {
      return "the " + format + " webhook at " + url.getHost();
    }
  }

  static NotifySettings read(Section table) throws ConfigException {
    table.withOnly("webhook", "push_origins", "contact");
    List<Webhook> webhooks = table.readList("webhook", NotifySettings::webhook);
    String expected =
        "must be a list of origins with no path, such as [\"https://push.example.org\"]";
    List<String> origins = table.texts("push_origins", "https?://[\\w.:\\[\\]-]+", expected);
    String contact = table.text("contact");
    if (contact != null && !contact.matches("(mailto:|https://)\\S+")) {
      throw table.error("contact", "must start with mailto: or https://");
    }
    return new NotifySettings(webhooks, origins, contact);
  }

  private static Webhook webhook(Section table) throws ConfigException {
    table.withOnly("url", "format", "token");
    URI url =
        table.parsed(
            "url", NotifySettings::webUrl, "an http or https URL, with no user name in it");
    Format format = table.oneOf("format", List.of(Format.values()));
    String token = table.text("token");
    if (url == null || format == null) {
      throw table.error("needs a url, and a format: \"ntfy\", \"slack\" or \"json\"");
    }
    if (token != null && !token.matches("[!-~]+")) {
      throw table.error("token", "has a space or another character that no token has");
    }
    return new Webhook(url, format, token);
  }

  /**
   * Says whether a contact is at a name that only this machine or its network knows, or at no name.
   * Apple's push service refuses those.
   */
  public static boolean isLocal(String contact) {
    String host =
        contact.startsWith("mailto:")
            ? contact.substring(contact.lastIndexOf('@') + 1)
            : webUrl(contact).map(URI::getHost).orElse("");
    return host.matches(
        "(?i)[^.]*\\.?|.*\\.(local|localhost|internal|lan|home\\.arpa)\\.?|[\\d.]+|\\[.*");
  }

  public static Optional<URI> webUrl(String text) {
    try {
      return Optional.of(new URI(text))
          .filter(url ->
              text.matches("https?://.*") && url.getHost() != null && url.getUserInfo() == null);
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
  }
}
