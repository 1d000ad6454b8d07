package dev.stayline.protocol.proof;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collection;

/**
 * A signed statement that a chain had this head after so many entries.
 *
 * @param key in hexadecimal, as are the others
 */
public record SignedHead(long length, String head, String key, String signature) {
  private static final String DOMAIN = "stayline/chain-head/1";

  /** The head depends on the chain's label, so this says nothing of any other chain. */
  public static SignedHead of(long length, String head, Signer signer) {
    return new SignedHead(
        length, head, signer.publicKey().hex(), signer.sign(DOMAIN, statement(length, head)));
  }

  /** Says whether one of these keys signed exactly this length and head. */
  public boolean vouchesFor(
      long actualLength, String actualHead, Collection<VerifyingKey> trusted) {
    VerifyingKey signer = new VerifyingKey(key);
    return length == actualLength
        && actualHead.equals(head)
        && trusted.contains(signer)
        && signer.verifies(DOMAIN, statement(length, head), signature);
  }

  private static byte[] statement(long length, String head) {
    return (length + " " + head).getBytes(UTF_8);
  }
}
