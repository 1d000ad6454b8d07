package dev.stayline.ground.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells the commands that an agent has left running from its own helpers, such as MCP and language
 * servers. A helper either is older than the first prompt, or is a descendant that the agent talks
 * to through a pipe, with no shell in between.
 */
final class BackgroundJobs {
  /** Start times are in ticks of 10 ms, and a file's time is as coarse. */
  private static final Duration SLACK = Duration.ofMillis(20);

  private BackgroundJobs() {}

  /** Blocks. */
  static boolean anyOf(SpoolFolder folder, long sinceWallMillis) {
    ProcessHandle shim = new Shim(folder).running().orElse(null);
    if (shim == null) {
      return false;
    }
    // Measured from the shim, since start times can be a second off the wall clock.
    Instant since =
        startOf(shim)
            .plusMillis(sinceWallMillis - folder.pidFile().toFile().lastModified())
            .minus(SLACK);
    ProcessTable table = ProcessTable.take();
    Set<ProcessHandle> descendants = table.withDescendants(List.of(shim));
    return table
        .withDescendants(
            Stream.concat(Stream.of(shim), table.markedWith(folder.marker()).stream()).toList())
        .stream()
        .filter(process -> startOf(process).isAfter(since) && ProcessTree.isRunning(process))
        .filter(process -> !isOfShim(process, shim) && !isSandboxOrItsAgent(process))
        .anyMatch(process ->
            !descendants.contains(process)
                || !isHelper(process)
                || process.parent().filter(ProcessTree::isOfSandbox).isPresent());
  }

  private static Instant startOf(ProcessHandle process) {
    return process.info().startInstant().orElse(Instant.EPOCH);
  }

  /** The shim, its three stages, and in them the agent and what copies its input. */
  private static boolean isOfShim(ProcessHandle process, ProcessHandle shim) {
    return Stream.iterate(
            Optional.of(process), Optional::isPresent, each -> each.flatMap(ProcessHandle::parent))
        .limit(3)
        .anyMatch(Optional.of(shim)::equals);
  }

  /** The agent is the oldest child of what keeps its sandbox's orphans. */
  private static boolean isSandboxOrItsAgent(ProcessHandle process) {
    return process.parent().filter(ProcessTree::isOfSandbox).stream()
        .flatMap(ProcessHandle::children)
        .min(Comparator.comparing(BackgroundJobs::startOf).thenComparingLong(ProcessHandle::pid))
        .equals(Optional.of(process));
  }

  private static boolean isHelper(ProcessHandle process) {
    try {
      String input = Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/fd/0")).toString();
      return input.matches("(pipe|socket):.*")
          && !ProcFiles.readOrEmpty(process.pid(), "cmdline")
              .matches("(?s)[^\0]*sh\0(-\\w+\0)*-\\w*c\0.*");
    } catch (IOException noProcFiles) {
      return false;
    }
  }
}
