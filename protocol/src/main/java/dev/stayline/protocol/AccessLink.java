package dev.stayline.protocol;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A pairing link or a share link. All that is secret is in the fragment, which a browser sends to
 * no server: {@code URL/#pair=CODE} or {@code URL/#share=TOKEN}, then perhaps {@code &pin=…}.
 *
 * @param gateway its base URL, with no slash at the end
 * @param fingerprint the SHA-256 of a self-signed certificate, in hexadecimal. The link has it in
 *     base64url, which makes a smaller QR code
 */
public record AccessLink(
    URI gateway, Purpose purpose, String secret, @Nullable String fingerprint) {
  private static final Pattern FORM =
      Pattern.compile(
          "(https?://[^#?@\\s]+?)/*#(pair|share)=([\\w-]+)(?:&pin=([\\w-]{43}))?(?:&(?!pin=)\\S*)?");

  /** Whether the secret is a single-use code, or a token. */
  public enum Purpose {
    PAIR,
    SHARE
  }

  /** The failure never quotes the link. */
  public static AccessLink parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    try {
      if (parts.matches() && new URI(parts.group(1)).getHost() != null) {
        String pin = parts.group(4);
        return new AccessLink(
            new URI(parts.group(1)),
            Purpose.valueOf(parts.group(2).toUpperCase(Locale.ROOT)),
            parts.group(3),
            pin == null ? null : HexFormat.of().formatHex(Base64.getUrlDecoder().decode(pin)));
      }
    } catch (URISyntaxException e) {
      throw ErrorCode.INVALID_PARAMS.because("The address in this link is malformed");
    }
    throw ErrorCode.INVALID_PARAMS.because(
        "This is not a whole link from `stayline pair` or `stayline share`. Put it in single quotes, since it has a # and may have an &");
  }

  public String text() {
    String link = gateway + "/#" + purpose.name().toLowerCase(Locale.ROOT) + "=" + secret;
    return fingerprint == null
        ? link
        : link
            + "&pin="
            + Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(HexFormat.of().parseHex(fingerprint));
  }

  @Override
  public String toString() {
    return gateway.toString();
  }
}
