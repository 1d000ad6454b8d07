package dev.stayline.protocol.net;

import java.net.IDN;
import java.util.Locale;
import java.util.Optional;

/** A name for which an authority can give a certificate. */
public final class DomainName {
  public static final String FORM =
      "a name such as desk.example.org, with no port, path or wildcard";

  private DomainName() {}

  /** Returns it as DNS has it. It may have been copied from a browser or a zone file. */
  public static Optional<String> parse(String text) {
    try {
      return Optional.of(
              IDN.toASCII(
                      text.strip().replaceAll("(?i)^https://|\\.?/?$", ""),
                      IDN.USE_STD3_ASCII_RULES)
                  .toLowerCase(Locale.ROOT))
          .filter(name -> name.length() <= 253 && name.matches(".+\\.[a-z][a-z0-9-]*"));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}
