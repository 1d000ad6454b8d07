package dev.stayline.feature.notify;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.json.ByteSink;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.KeyAgreement;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Encrypts a push message for one browser, as RFC 8291 puts the JDK's primitives together. */
final class PushEncryption {
  static final int POINT_BYTES = 65;
  static final int SALT_BYTES = 16;

  private static final int RECORD_BYTES = 4096;
  private static final byte LAST_RECORD = 2;

  /** What precedes an uncompressed P-256 point in X.509. */
  private static final byte[] DER_PREFIX =
      HexFormat.of().parseHex("3059301306072a8648ce3d020106082a8648ce3d030107034200");

  private PushEncryption() {}

  static byte[] pointOf(PublicKey key) {
    return Arrays.copyOfRange(key.getEncoded(), DER_PREFIX.length, DER_PREFIX.length + POINT_BYTES);
  }

  static PublicKey keyAt(byte[] point) throws GeneralSecurityException {
    return KeyFactory.getInstance("EC")
        .generatePublic(
            new X509EncodedKeySpec(new ByteSink(0).add(DER_PREFIX).add(point).toArray()));
  }

  /**
   * Returns a body in the coding {@code aes128gcm}. The sender's keys and the salt must be new for
   * each message.
   */
  static byte[] encrypt(
      byte[] message, byte[] browserPoint, byte[] authSecret, KeyPair sender, byte[] salt)
      throws GeneralSecurityException {
    KeyAgreement agreement = KeyAgreement.getInstance("ECDH");
    agreement.init(sender.getPrivate());
    agreement.doPhase(keyAt(browserPoint), true);
    byte[] senderPoint = pointOf(sender.getPublic());
    byte[] secret =
        derive(
            authSecret,
            agreement.generateSecret(),
            new ByteSink(0).add("WebPush: info\0").add(browserPoint).add(senderPoint).toArray(),
            32);

    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        Cipher.ENCRYPT_MODE,
        new SecretKeySpec(
            derive(salt, secret, "Content-Encoding: aes128gcm\0".getBytes(UTF_8), 16), "AES"),
        new GCMParameterSpec(
            128, derive(salt, secret, "Content-Encoding: nonce\0".getBytes(UTF_8), 12)));
    return new ByteSink(0)
        .add(salt)
        .add(ByteBuffer.allocate(Integer.BYTES).putInt(RECORD_BYTES).array())
        .addByte(senderPoint.length)
        .add(senderPoint)
        .add(cipher.doFinal(new ByteSink(0).add(message).addByte(LAST_RECORD).toArray()))
        .toArray();
  }

  private static byte[] derive(byte[] salt, byte[] secret, byte[] info, int length)
      throws GeneralSecurityException {
    return KDF.getInstance("HKDF-SHA256")
        .deriveData(
            HKDFParameterSpec.ofExtract().addSalt(salt).addIKM(secret).thenExpand(info, length));
  }
}
