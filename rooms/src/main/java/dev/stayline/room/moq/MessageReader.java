package dev.stayline.room.moq;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Splits a stream into messages that each follow their length, and bare types where {@link
 * #expectType} asks for one.
 */
abstract class MessageReader implements ByteStream.Reader {
  static final int CONTROL_BYTES = 1024;

  private final ByteBuffer number = ByteBuffer.allocate(8);
  private boolean typeDue;
  private boolean ignoring;
  private @Nullable ByteBuffer body;

  abstract void message(byte[] message);

  void type(long type) {}

  /** Says whether to read a message of this size. If not, nothing more of the stream is read. */
  boolean admits(long size) {
    if (size > CONTROL_BYTES) {
      throw new IllegalArgumentException("A control message is too long");
    }
    return true;
  }

  final void expectType() {
    typeDue = true;
  }

  final void ignoreRest() {
    ignoring = true;
  }

  @Override
  public final void data(ByteBuffer bytes) {
    while (!ignoring && (bytes.hasRemaining() || (body != null && !body.hasRemaining()))) {
      if (body == null) {
        readNumber(bytes);
      } else {
        int part = Math.min(bytes.remaining(), body.remaining());
        bytes.get(body.array(), body.position(), part);
        if (!body.position(body.position() + part).hasRemaining()) {
          byte[] whole = body.array();
          body = null;
          message(whole);
        }
      }
    }
  }

  private void readNumber(ByteBuffer bytes) {
    if (number.put(bytes.get()).position() < Varints.sizeAt(number.get(0))) {
      return;
    }
    long value = Varints.get(number.flip());
    number.clear();
    if (typeDue) {
      typeDue = false;
      type(value);
    } else if (admits(value)) {
      body = ByteBuffer.allocate((int) value);
    } else {
      ignoring = true;
    }
  }
}
