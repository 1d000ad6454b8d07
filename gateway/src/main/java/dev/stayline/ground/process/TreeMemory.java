package dev.stayline.ground.process;

import dev.stayline.protocol.operation.ProcessOperations.Footprint;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures process trees, with one pass over the system's processes. Blocks. */
final class TreeMemory {
  private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s+(\\d+) kB");

  private final ProcessTable table = ProcessTable.take();

  Footprint of(ProcessHandle shim) {
    long cpuMillis = 0;
    long memoryBytes = 0;
    for (ProcessHandle member : table.withDescendants(List.of(shim))) {
      cpuMillis += member.info().totalCpuDuration().orElse(Duration.ZERO).toMillis();
      Matcher resident = RESIDENT.matcher(ProcFiles.readOrEmpty(member.pid(), "status"));
      memoryBytes += resident.find() ? 1024 * Long.parseLong(resident.group(1)) : 0;
    }
    Instant now = Instant.now();
    return new Footprint(
        shim.pid(),
        cpuMillis,
        memoryBytes,
        Math.max(0, Duration.between(shim.info().startInstant().orElse(now), now).toMillis()));
  }
}
