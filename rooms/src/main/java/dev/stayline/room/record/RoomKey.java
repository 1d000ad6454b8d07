package dev.stayline.room.record;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.protocol.proof.VerifyingKey;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/**
 * An Ed25519 key that is never stored. BouncyCastle verifies ten times as fast as the JDK.
 * Thread-safe.
 */
public final class RoomKey implements Signer {

  private static final Pattern SIGNATURE = Pattern.compile("[0-9a-f]{128}");

  private final Ed25519PrivateKeyParameters secret;
  private final VerifyingKey publicKey;

  private RoomKey(Ed25519PrivateKeyParameters secret) {
    this.secret = secret;
    this.publicKey =
        new VerifyingKey(HexFormat.of().formatHex(secret.generatePublicKey().getEncoded()));
  }

  public static RoomKey generate() {
    return new RoomKey(new Ed25519PrivateKeyParameters(new SecureRandom()));
  }

  /** The same name always gives the same key, so anybody can sign with it. */
  public static RoomKey forDevelopment(String name) {
    return new RoomKey(
        new Ed25519PrivateKeyParameters(
            HexFormat.of().parseHex(Chain.hash("stayline/room/development/1/" + name))));
  }

  @Override
  public VerifyingKey publicKey() {
    return publicKey;
  }

  @Override
  public String sign(String domain, byte[] message) {
    byte[] whole = inDomain(domain, message);
    byte[] signature = new byte[Ed25519.SIGNATURE_SIZE];
    secret.sign(Ed25519.Algorithm.Ed25519, null, whole, 0, whole.length, signature, 0);
    return HexFormat.of().formatHex(signature);
  }

  static boolean verifies(String key, String domain, byte[] message, String signature) {
    byte[] whole = inDomain(domain, message);
    return FieldFormats.isHex(key)
        && SIGNATURE.matcher(signature).matches()
        && Ed25519.verify(
            HexFormat.of().parseHex(signature),
            0,
            HexFormat.of().parseHex(key),
            0,
            whole,
            0,
            whole.length);
  }

  private static byte[] inDomain(String domain, byte[] message) {
    return new ByteSink(domain.length() + 1 + message.length)
        .add(domain)
        .addByte(0)
        .add(message)
        .toArray();
  }
}
