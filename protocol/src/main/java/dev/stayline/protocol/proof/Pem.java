package dev.stayline.protocol.proof;

import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The text form of keys and certificates. The JDK's PEM API is a preview in Java 25, and
 * BouncyCastle's reader would add a jar of 7.3 MB to every program that uses the Java client.
 */
public final class Pem {
  private Pem() {}

  public static String write(String label, byte[] der) {
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
        .formatted(label, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der), label);
  }

  /** Returns the first block with this label, if there is one and it is whole. */
  public static Optional<byte[]> read(String label, String text) {
    Matcher block = Pattern.compile("-----BEGIN " + label + "-----([^-]*)-----END").matcher(text);
    try {
      return block.find()
          ? Optional.of(Base64.getMimeDecoder().decode(block.group(1)))
          : Optional.empty();
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
  }
}
