package dev.stayline.protocol.proof;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * A SHA-256 hash chain. It starts as the hash of a label, and each entry moves it on:
 *
 * <pre>head = SHA-256(head || entry)</pre>
 *
 * Not thread-safe.
 */
public final class Chain {
  private final MessageDigest sha256 = sha256();
  private byte[] head;

  /** Continues from a head in hexadecimal. */
  public Chain(String head) {
    this.head = HexFormat.of().parseHex(head);
  }

  /** Returns the head of a session that has no events. It ties the chain to that session. */
  public static String originOf(String sessionId) {
    return hash("stayline/session/1/" + sessionId);
  }

  /** Returns the SHA-256 of a text, in hexadecimal. */
  public static String hash(String text) {
    return hash(text.getBytes(UTF_8));
  }

  public static String hash(byte[] bytes) {
    return HexFormat.of().formatHex(sha256().digest(bytes));
  }

  /** An interrupt ends it, by closing the channel. */
  public static String hash(Path file) throws IOException {
    try (FileChannel in = FileChannel.open(file)) {
      return hash(Channels.newInputStream(in));
    }
  }

  /** Returns the SHA-256 of all that is left in a stream, in hexadecimal. */
  public static String hash(InputStream in) throws IOException {
    MessageDigest digest = sha256();
    byte[] buffer = new byte[256 * 1024];
    for (int read; (read = in.read(buffer)) >= 0; ) {
      digest.update(buffer, 0, read);
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  public void add(byte[] bytes, int start, int end) {
    sha256.update(head);
    sha256.update(bytes, start, end - start);
    head = sha256.digest();
  }

  public String head() {
    return HexFormat.of().formatHex(head);
  }

  public static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }
}
