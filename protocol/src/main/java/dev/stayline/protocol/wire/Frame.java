package dev.stayline.protocol.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.regex.Pattern;

/**
 * One binary frame of a channel. Numbers are big-endian.
 *
 * <pre>
 * 0      1      2         6       10         18
 * | type | kind | channel | epoch | sequence | payload...
 * </pre>
 *
 * @param kind the application's own number for what the channel carries, fixed when it opens
 * @param payload a view, which nobody may change
 */
public record Frame(
    Type type, int kind, int channel, int epoch, long sequence, ByteBuffer payload) {
  public static final int HEADER_BYTES = 18;
  public static final int MAX_BYTES = 256 * 1024;
  public static final int MAX_PAYLOAD_BYTES = MAX_BYTES - HEADER_BYTES;

  /** The credit with which each end starts. A data or event frame costs its whole size. */
  public static final int WINDOW_BYTES = 512 * 1024;

  private static final Pattern REASON = Pattern.compile("[a-z0-9-]{0,64}");

  /** What a frame is for. */
  public enum Type {
    /** Opaque bytes. */
    DATA(1),
    /** A JSON object with a {@code name}, which the gateway passes on unread. */
    EVENT(2),
    /** Gives back credit: four bytes of amount, and no sequence number. */
    CREDIT(3),
    /** Ends the channel both ways. The payload is a kebab-case reason, or empty. */
    CLOSE(4);

    private final int code;

    Type(int code) {
      this.code = code;
    }
  }

  public static Frame credit(int kind, int channel, int epoch, int bytes) {
    return new Frame(
        Type.CREDIT, kind, channel, epoch, 0, ByteBuffer.allocate(Integer.BYTES).putInt(0, bytes));
  }

  public static Frame close(int kind, int channel, int epoch, long sequence, String reason) {
    if (!REASON.matcher(reason).matches()) {
      throw new IllegalArgumentException(
          "A reason is up to 64 lower-case letters, digits or dashes");
    }
    return new Frame(Type.CLOSE, kind, channel, epoch, sequence, US_ASCII.encode(reason));
  }

  /** Reads a whole frame, or throws {@link MalformedException}. */
  public static Frame decode(byte[] bytes) {
    if (bytes.length > MAX_BYTES) {
      throw new MalformedException("frame-too-large");
    }
    for (Type type : Type.values()) {
      if (bytes.length >= HEADER_BYTES && bytes[0] == type.code) {
        ByteBuffer in = ByteBuffer.wrap(bytes).position(1);
        Frame frame =
            new Frame(type, in.get() & 0xff, in.getInt(), in.getInt(), in.getLong(), in.slice());
        if (frame.isSound()) {
          return frame;
        }
      }
    }
    throw new MalformedException("malformed-frame");
  }

  private boolean isSound() {
    return channel > 0
        && switch (type) {
          case DATA, EVENT -> sequence > 0;
          case CREDIT -> sequence == 0 && payload.remaining() == Integer.BYTES && creditBytes() > 0;
          case CLOSE -> sequence > 0 && REASON.matcher(reason()).matches();
        };
  }

  public byte[] encode() {
    return ByteBuffer.allocate(size())
        .put((byte) type.code)
        .put((byte) kind)
        .putInt(channel)
        .putInt(epoch)
        .putLong(sequence)
        .put(payload.duplicate())
        .array();
  }

  public int size() {
    return HEADER_BYTES + payload.remaining();
  }

  public int creditBytes() {
    return payload.getInt(payload.position());
  }

  public String reason() {
    return US_ASCII.decode(payload.duplicate()).toString();
  }
}
