package dev.stayline.protocol.proof;

import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;

/** Names a certificate by its SHA-256, as browsers do. */
public final class Fingerprint {
  private Fingerprint() {}

  /** Returns 64 lower-case hexadecimal digits. */
  public static String of(X509Certificate certificate) {
    try {
      return Chain.hash(certificate.getEncoded());
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException("The certificate has no encoding", e);
    }
  }
}
