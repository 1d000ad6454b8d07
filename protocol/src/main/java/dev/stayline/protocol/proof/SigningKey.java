package dev.stayline.protocol.proof;

import java.security.GeneralSecurityException;
import java.security.KeyException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.HexFormat;

/** An Ed25519 key pair. Thread-safe. */
public final class SigningKey implements Signer {
  private final PrivateKey secret;
  private final VerifyingKey publicKey;

  private SigningKey(PrivateKey secret, VerifyingKey publicKey) {
    this.secret = secret;
    this.publicKey = publicKey;
  }

  public static SigningKey generate() {
    try {
      KeyPair pair = KeyPairGenerator.getInstance(VerifyingKey.ALGORITHM).generateKeyPair();
      return new SigningKey(pair.getPrivate(), VerifyingKey.ofDer(pair.getPublic().getEncoded()));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK has Ed25519", e);
    }
  }

  /** Reads what {@link #toPem} wrote. */
  public static SigningKey parse(String pem) throws GeneralSecurityException {
    byte[] der =
        Pem.read("PRIVATE KEY", pem).orElseThrow(() -> new KeyException("it has no private key"));
    SigningKey key =
        new SigningKey(
            KeyFactory.getInstance(VerifyingKey.ALGORITHM)
                .generatePrivate(new PKCS8EncodedKeySpec(der)),
            VerifyingKey.parse(pem).orElseThrow(() -> new KeyException("it has no public key")));
    if (!key.publicKey.verifies("stayline/self-test", der, key.sign("stayline/self-test", der))) {
      throw new KeyException("its two keys do not belong together");
    }
    return key;
  }

  /** Returns both keys, since the JDK cannot derive one from the other. */
  public String toPem() {
    return Pem.write("PRIVATE KEY", secret.getEncoded()) + publicKey.toPem();
  }

  @Override
  public VerifyingKey publicKey() {
    return publicKey;
  }

  @Override
  public String sign(String domain, byte[] message) {
    try {
      Signature signature = Signature.getInstance(VerifyingKey.ALGORITHM);
      signature.initSign(secret);
      VerifyingKey.feed(signature, domain, message);
      return HexFormat.of().formatHex(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This key has signed before", e);
    }
  }
}
