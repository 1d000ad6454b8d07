package dev.stayline.protocol.wire;

/** Bytes that cannot be cut into messages. The message is a fixed category, never the bytes. */
public final class MalformedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  MalformedException(String category) {
    super(category);
  }
}
