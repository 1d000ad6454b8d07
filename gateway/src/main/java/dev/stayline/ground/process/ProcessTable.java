package dev.stayline.ground.process;

import dev.stayline.protocol.operation.ProcessOperations.Footprint;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The system's processes at one moment. Thread-safe, and every method may block. */
final class ProcessTable {
  private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s+(\\d+) kB");
  private static WeakReference<@Nullable ProcessTable> latest = new WeakReference<>(null);

  private final long beganNanos = System.nanoTime();
  private final List<ProcessHandle> all = ProcessHandle.allProcesses().toList();
  private final Map<ProcessHandle, List<ProcessHandle>> children = new HashMap<>();
  private @Nullable Map<String, List<ProcessHandle>> byMarker;

  private ProcessTable() {
    for (ProcessHandle process : all) {
      process
          .parent()
          .ifPresent(
              parent -> children.computeIfAbsent(parent, _ -> new ArrayList<>()).add(process));
    }
  }

  /**
   * Returns one that began after this call. Those who wait together share it, or ending hundreds of
   * agents would take minutes.
   */
  static ProcessTable take() {
    long asked = System.nanoTime();
    synchronized (ProcessTable.class) {
      ProcessTable table = latest.get();
      if (table == null || table.beganNanos - asked <= 0) {
        table = new ProcessTable();
        latest = new WeakReference<>(table);
      }
      return table;
    }
  }

  /** Leaves out this process and what it has started: an agent may have started the gateway. */
  Set<ProcessHandle> withDescendants(Collection<ProcessHandle> roots) {
    Set<ProcessHandle> found = new HashSet<>();
    for (Deque<ProcessHandle> rest = new ArrayDeque<>(roots); !rest.isEmpty(); ) {
      ProcessHandle next = rest.pop();
      if (!next.equals(ProcessHandle.current()) && found.add(next)) {
        rest.addAll(children.getOrDefault(next, List.of()));
      }
    }
    return found;
  }

  /** Measures a shim and all that it has started. */
  Footprint footprintOf(ProcessHandle shim) {
    long cpuMillis = 0;
    long memoryBytes = 0;
    for (ProcessHandle member : withDescendants(List.of(shim))) {
      cpuMillis += member.info().totalCpuDuration().orElse(Duration.ZERO).toMillis();
      Matcher resident = RESIDENT.matcher(ProcFiles.readOrEmpty(member.pid(), "status"));
      memoryBytes += resident.find() ? 1024 * Long.parseLong(resident.group(1)) : 0;
    }
    Instant now = Instant.now();
    long age = Duration.between(shim.info().startInstant().orElse(now), now).toMillis();
    return new Footprint(shim.pid(), cpuMillis, memoryBytes, Math.max(0, age));
  }

  /** Returns those with this value for {@link ProcessTree#MARKER} in their environment. */
  synchronized List<ProcessHandle> markedWith(String marker) {
    if (byMarker == null) {
      byMarker = all.stream().collect(Collectors.groupingBy(ProcessTable::markerOf));
    }
    return byMarker.getOrDefault(marker, List.of());
  }

  private static String markerOf(ProcessHandle process) {
    String environment = "\0" + ProcFiles.readOrEmpty(process.pid(), "environ") + "\0";
    String name = "\0" + ProcessTree.MARKER + "=";
    int start = environment.indexOf(name) + name.length();
    return start < name.length()
        ? ""
        : environment.substring(start, environment.indexOf('\0', start));
  }
}
