package dev.stayline.protocol.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** A growing array for messages that are put together from ready-made pieces. Not thread-safe. */
public final class ByteSink {
  private byte[] bytes;
  private int size;

  public ByteSink(int capacity) {
    bytes = new byte[capacity];
  }

  public ByteSink add(byte[] source) {
    return add(source, 0, source.length);
  }

  public ByteSink add(byte[] source, int start, int end) {
    reserve(end - start);
    System.arraycopy(source, start, bytes, size, end - start);
    size += end - start;
    return this;
  }

  public ByteSink add(String text) {
    return add(text.getBytes(UTF_8));
  }

  /** Adds the decimal digits of a number that is not negative. */
  public ByteSink addNumber(long number) {
    int digits = 1;
    for (long rest = number / 10; rest > 0; rest /= 10) {
      digits++;
    }
    reserve(digits);
    size += digits;
    long rest = number;
    for (int i = 1; i <= digits; i++, rest /= 10) {
      bytes[size - i] = (byte) ('0' + rest % 10);
    }
    return this;
  }

  public ByteSink add(RawJson json) {
    json.writeTo(this);
    return this;
  }

  public ByteSink addByte(int value) {
    reserve(1);
    bytes[size++] = (byte) value;
    return this;
  }

  public int size() {
    return size;
  }

  /** Returns the array itself, which is valid up to {@link #size} and until the next change. */
  public byte[] array() {
    return bytes;
  }

  public byte[] toArray() {
    return Arrays.copyOf(bytes, size);
  }

  public void clear() {
    size = 0;
  }

  private void reserve(int more) {
    if (size + more > bytes.length) {
      // The spare room lets a closing brace follow a huge value without doubling the array.
      bytes = Arrays.copyOf(bytes, Math.max(size + more + 256, 2 * bytes.length));
    }
  }
}
