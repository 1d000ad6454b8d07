package dev.stayline.process;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/** Frees the start of a file that is still being appended to, keeping its size and offsets. */
final class Holes {
  private static final int O_WRONLY_CLOEXEC = 0x80001;
  private static final int PUNCH_HOLE_KEEP_SIZE = 0x3;
  private static final boolean SUPPORTED = System.getProperty("os.name").equals("Linux");

  private Holes() {}

  /** Frees the bytes from {@code start} to {@code end}, where the platform and file system can. */
  static void punch(Path file, long start, long end) {
    if (!SUPPORTED) {
      return;
    }
    try (Arena arena = Arena.ofConfined()) {
      int fd = (int) Libc.OPEN.invokeExact(arena.allocateFrom(file.toString()), O_WRONLY_CLOEXEC);
      if (fd >= 0) {
        int _ = (int) Libc.FALLOCATE.invokeExact(fd, PUNCH_HOLE_KEEP_SIZE, start, end - start);
        int _ = (int) Libc.CLOSE.invokeExact(fd);
      }
    } catch (Throwable e) {
      throw new LinkageError("A call into the C library cannot throw", e);
    }
  }

  /** Linked at first use, to keep start-up short. */
  private static final class Libc {
    static final MethodHandle OPEN = function("open", ValueLayout.ADDRESS, ValueLayout.JAVA_INT);
    static final MethodHandle FALLOCATE =
        function(
            "fallocate",
            ValueLayout.JAVA_INT,
            ValueLayout.JAVA_INT,
            ValueLayout.JAVA_LONG,
            ValueLayout.JAVA_LONG);
    static final MethodHandle CLOSE = function("close", ValueLayout.JAVA_INT);

    private static MethodHandle function(String name, MemoryLayout... arguments) {
      Linker linker = Linker.nativeLinker();
      return linker.downcallHandle(
          linker.defaultLookup().findOrThrow(name),
          FunctionDescriptor.of(ValueLayout.JAVA_INT, arguments));
    }
  }
}
