package dev.stayline.protocol.proof;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.SignatureException;
import java.security.spec.X509EncodedKeySpec;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** An Ed25519 public key, as its 32 bytes in hexadecimal. */
public record VerifyingKey(String hex) {
  static final String ALGORITHM = "Ed25519";

  /** What precedes the key's bytes in X.509, by RFC 8410. */
  private static final String DER_PREFIX = "302a300506032b6570032100";

  /** Reads 64 hexadecimal digits, or a PEM public key. */
  public static Optional<VerifyingKey> parse(String text) {
    if (text.strip().matches("\\p{XDigit}{64}")) {
      return Optional.of(new VerifyingKey(text.strip().toLowerCase(Locale.ROOT)));
    }
    return Pem.read("PUBLIC KEY", text)
        .filter(der -> HexFormat.of().formatHex(der).matches(DER_PREFIX + ".{64}"))
        .map(VerifyingKey::ofDer);
  }

  /** Reads one key in either form, or several PEM keys. */
  public static List<VerifyingKey> parseAll(String text) {
    return Pattern.compile("(?=-----BEGIN)")
        .splitAsStream(text)
        .flatMap(part -> parse(part).stream())
        .toList();
  }

  static VerifyingKey ofDer(byte[] der) {
    return new VerifyingKey(HexFormat.of().formatHex(der).substring(DER_PREFIX.length()));
  }

  public String toPem() {
    return Pem.write("PUBLIC KEY", der());
  }

  /**
   * Checks what a {@link Signer} gave. A signature has one spelling, so that no byte of it can
   * change.
   */
  public boolean verifies(String domain, byte[] message, String signatureHex) {
    if (!signatureHex.matches("[0-9a-f]{128}")) {
      return false;
    }
    try {
      Signature signature = Signature.getInstance(ALGORITHM);
      signature.initVerify(
          KeyFactory.getInstance(ALGORITHM).generatePublic(new X509EncodedKeySpec(der())));
      feed(signature, domain, message);
      return signature.verify(HexFormat.of().parseHex(signatureHex));
    } catch (GeneralSecurityException notOnTheCurve) {
      return false;
    }
  }

  static void feed(Signature signature, String domain, byte[] message) throws SignatureException {
    signature.update((domain + '\0').getBytes(UTF_8));
    signature.update(message);
  }

  private byte[] der() {
    return HexFormat.of().parseHex(DER_PREFIX + hex);
  }
}
