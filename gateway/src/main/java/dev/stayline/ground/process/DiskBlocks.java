package dev.stayline.ground.process;

import dev.stayline.ground.disk.Libc;
import java.nio.file.Path;

/**
 * Takes and frees the disk's blocks under a file that is being appended to, keeping its size and
 * offsets. Where the platform or file system cannot, nothing happens.
 */
final class DiskBlocks {
  private static final int O_WRONLY_CLOEXEC = 0x80001;
  private static final int KEEP_SIZE = 0x1;
  private static final int PUNCH_HOLE = 0x2;

  private static final int ENOSPC = 28;
  private static final int EDQUOT = 122;

  private DiskBlocks() {}

  static void free(Path file, long start, long end) {
    var _ = allocate(file, PUNCH_HOLE | KEEP_SIZE, start, end);
  }

  /** Returns false if the disk or the user's quota has no room for it. */
  static boolean reserve(Path file, long start, long end) {
    int errno = allocate(file, KEEP_SIZE, start, end);
    return errno != ENOSPC && errno != EDQUOT;
  }

  private static int allocate(Path file, int mode, long start, long end) {
    int descriptor = Libc.LINUX ? Libc.open(file, O_WRONLY_CLOEXEC) : -1;
    if (descriptor < 0) {
      return -1;
    }
    int errno = Libc.fallocate(descriptor, mode, start, end - start);
    Libc.close(descriptor);
    return errno;
  }
}
