package dev.stayline.process;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The system's processes at one moment. */
final class Census {
  private static WeakReference<@Nullable Census> latest = new WeakReference<>(null);

  private final long beganNanos = System.nanoTime();
  private final Map<ProcessHandle, List<ProcessHandle>> children = new HashMap<>();
  private final Map<String, List<ProcessHandle>> marked = new HashMap<>();

  private Census() {
    for (ProcessHandle process : ProcessHandle.allProcesses().toList()) {
      process
          .parent()
          .ifPresent(
              parent -> children.computeIfAbsent(parent, _ -> new ArrayList<>()).add(process));
      markerOf(process)
          .ifPresent(marker -> marked.computeIfAbsent(marker, _ -> new ArrayList<>()).add(process));
    }
  }

  /**
   * Returns one that began after this call. Those who wait together share it, or ending hundreds of
   * agents would take minutes. Blocks.
   */
  static Census take() {
    long asked = System.nanoTime();
    synchronized (Census.class) {
      Census census = latest.get();
      if (census == null || census.beganNanos - asked <= 0) {
        census = new Census();
        latest = new WeakReference<>(census);
      }
      return census;
    }
  }

  List<ProcessHandle> childrenOf(ProcessHandle parent) {
    return children.getOrDefault(parent, List.of());
  }

  /** Returns those with this value for {@link ProcessTree#MARKER} in their environment. */
  List<ProcessHandle> markedWith(String marker) {
    return marked.getOrDefault(marker, List.of());
  }

  private static Optional<String> markerOf(ProcessHandle process) {
    String environment = "\0" + Proc.readOrEmpty(process.pid(), "environ") + "\0";
    String name = "\0" + ProcessTree.MARKER + "=";
    int start = environment.indexOf(name) + name.length();
    return start < name.length()
        ? Optional.empty()
        : Optional.of(environment.substring(start, environment.indexOf('\0', start)));
  }
}
