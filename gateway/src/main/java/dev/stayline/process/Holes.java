package dev.stayline.process;

import dev.stayline.disk.Libc;
import java.nio.file.Path;

/** Frees the start of a file that is still being appended to, keeping its size and offsets. */
final class Holes {
  private static final int O_WRONLY_CLOEXEC = 0x80001;
  private static final int PUNCH_HOLE_KEEP_SIZE = 0x3;

  private Holes() {}

  /** Frees the bytes from {@code start} to {@code end}, where the platform and file system can. */
  static void punch(Path file, long start, long end) {
    int descriptor = Libc.LINUX ? Libc.open(file, O_WRONLY_CLOEXEC) : -1;
    if (descriptor >= 0) {
      Libc.fallocate(descriptor, PUNCH_HOLE_KEEP_SIZE, start, end - start);
      Libc.close(descriptor);
    }
  }
}
