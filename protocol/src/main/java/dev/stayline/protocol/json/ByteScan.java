package dev.stayline.protocol.json;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches bytes eight at a time. Every byte that an agent writes passes through here. */
public final class ByteScan {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;
  private static final long HIGH_BITS = 0x8080808080808080L;

  private ByteScan() {}

  /** Returns where an ASCII character first is between {@code start} and {@code end}, or -1. */
  public static int indexOf(char wanted, byte[] bytes, int start, int end) {
    int i = start;
    for (; i + Long.BYTES <= end; i += Long.BYTES) {
      long matches = matches(wanted, (long) LONGS.get(bytes, i));
      if (matches != 0) {
        return i + Long.numberOfTrailingZeros(matches) / Byte.SIZE;
      }
    }
    for (; i < end; i++) {
      if (bytes[i] == wanted) {
        return i;
      }
    }
    return -1;
  }

  /** Says whether a range is all ASCII, and lacks one character. */
  public static boolean isAsciiWithout(char unwanted, byte[] bytes, int start, int end) {
    long flags = 0;
    int i = start;
    for (; i + Long.BYTES <= end; i += Long.BYTES) {
      long word = (long) LONGS.get(bytes, i);
      flags |= word | matches(unwanted, word);
    }
    for (; i < end; i++) {
      flags |= bytes[i] == unwanted ? HIGH_BITS : bytes[i];
    }
    return (flags & HIGH_BITS) == 0;
  }

  /** Sets the high bit of the first byte that matches. The bits above it mean nothing. */
  private static long matches(char wanted, long word) {
    long difference = word ^ (ONES * wanted);
    return (difference - ONES) & ~difference & HIGH_BITS;
  }
}
