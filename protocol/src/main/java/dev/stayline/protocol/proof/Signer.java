package dev.stayline.protocol.proof;

/** Signs statements. A domain names the kind of statement, so that none can pass for another. */
public interface Signer {
  VerifyingKey publicKey();

  /** Returns the signature of the domain, a zero byte and the message, in hexadecimal. */
  String sign(String domain, byte[] message);
}
