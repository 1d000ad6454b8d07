package dev.stayline.process;

import dev.stayline.disk.Libc;
import java.io.File;
import java.nio.file.Path;

/**
 * Takes and frees the disk's blocks under a file that is being appended to, keeping its size and
 * offsets. Where the platform or file system cannot, nothing happens.
 */
final class Blocks {
  private static final int O_WRONLY_CLOEXEC = 0x80001;
  private static final int KEEP_SIZE = 0x1;
  private static final int PUNCH_HOLE = 0x2;

  private Blocks() {}

  static void free(Path file, long start, long end) {
    var _ = allocate(file, PUNCH_HOLE | KEEP_SIZE, start, end);
  }

  /** Returns false if the disk is too full for it. */
  static boolean reserve(Path file, long start, long end) {
    return allocate(file, KEEP_SIZE, start, end) || !isFull(file.toFile(), end - start);
  }

  /** A file system that gives no size is taken to have room. */
  private static boolean isFull(File file, long wanted) {
    return file.getTotalSpace() > 0 && file.getUsableSpace() < wanted;
  }

  private static boolean allocate(Path file, int mode, long start, long end) {
    int descriptor = Libc.LINUX ? Libc.open(file, O_WRONLY_CLOEXEC) : -1;
    if (descriptor < 0) {
      return false;
    }
    int outcome = Libc.fallocate(descriptor, mode, start, end - start);
    Libc.close(descriptor);
    return outcome == 0;
  }
}
