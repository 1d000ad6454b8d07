package dev.stayline.ground.disk;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.List;

/** The few calls of Linux's C library for which Java has nothing. */
public final class Libc {
  public static final boolean LINUX = System.getProperty("os.name").equals("Linux");

  private Libc() {}

  /** Returns the descriptor, or -1. */
  public static int open(Path file, int flags) {
    try (Arena arena = Arena.ofConfined()) {
      return call(Linked.OPEN, arena.allocateFrom(file.toString()), flags);
    }
  }

  /** Returns whether the signal was sent. */
  public static boolean kill(int pid, int signal) {
    return call(Linked.KILL, pid, signal) == 0;
  }

  /** Returns 0, or the errno. */
  public static int fallocate(int descriptor, int mode, long offset, long length) {
    try (Arena arena = Arena.ofConfined()) {
      MemoryLayout layout = Linker.Option.captureStateLayout();
      MemorySegment state = arena.allocate(layout);
      return call(Linked.FALLOCATE, state, descriptor, mode, offset, length) == 0
          ? 0
          : state.get(
              ValueLayout.JAVA_INT,
              layout.byteOffset(MemoryLayout.PathElement.groupElement("errno")));
    }
  }

  /** Threads and processes that the calling thread starts inherit it. */
  public static void setNicenessOfThread(int niceness) {
    call(Linked.SETPRIORITY, 0, 0, niceness);
  }

  public static void close(int descriptor) {
    call(Linked.CLOSE, descriptor);
  }

  private static int call(MethodHandle function, Object... arguments) {
    try {
      return (int) function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new LinkageError("A call into the C library cannot throw", e);
    }
  }

  /** Linked at first use, to keep start-up short. */
  private static final class Linked {
    static final MethodHandle OPEN = function("open", ValueLayout.ADDRESS, ValueLayout.JAVA_INT);
    static final MethodHandle FALLOCATE =
        function(
            List.of(Linker.Option.captureCallState("errno")),
            "fallocate",
            ValueLayout.JAVA_INT,
            ValueLayout.JAVA_INT,
            ValueLayout.JAVA_LONG,
            ValueLayout.JAVA_LONG);
    static final MethodHandle SETPRIORITY =
        function("setpriority", ValueLayout.JAVA_INT, ValueLayout.JAVA_INT, ValueLayout.JAVA_INT);
    static final MethodHandle KILL = function("kill", ValueLayout.JAVA_INT, ValueLayout.JAVA_INT);
    static final MethodHandle CLOSE = function("close", ValueLayout.JAVA_INT);

    private static MethodHandle function(String name, MemoryLayout... arguments) {
      return function(List.of(), name, arguments);
    }

    private static MethodHandle function(
        List<Linker.Option> options, String name, MemoryLayout... arguments) {
      Linker linker = Linker.nativeLinker();
      return linker.downcallHandle(
          linker.defaultLookup().findOrThrow(name),
          FunctionDescriptor.of(ValueLayout.JAVA_INT, arguments),
          options.toArray(Linker.Option[]::new));
    }
  }
}
