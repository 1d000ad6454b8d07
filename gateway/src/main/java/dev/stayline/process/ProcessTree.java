package dev.stayline.process;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * A shim and everything that it started. Agents run commands in process groups of their own, and
 * commands outlive their parents, so members are found by descent and, where there is a {@code
 * /proc}, by a marker that they inherit in their environment. Every method blocks.
 */
final class ProcessTree {
  static final String MARKER = "STAYLINE_PROCESS";

  private static final Duration GRACE = Duration.ofSeconds(2);
  private static final Duration POLL = Duration.ofMillis(10);
  private static final int KILL_ROUNDS = 3;

  private final SpoolFolder folder;
  private final Set<ProcessHandle> members = new HashSet<>();

  private ProcessTree(SpoolFolder folder) {
    this.folder = folder;
  }

  /** Ends the tree: by closing its input if {@code gently}, then with TERM, then with KILL. */
  static void end(SpoolFolder folder, boolean gently) throws InterruptedException {
    if (folder.forestallShim()) {
      return;
    }
    ProcessTree tree = new ProcessTree(folder);
    // Listed before anything ends, while children can still be traced through their parents.
    tree.findMembers();
    if (gently && !tree.members.isEmpty()) {
      tree.closeInput();
      tree.findMembers();
    }
    for (int round = 0; round <= KILL_ROUNDS && !tree.members.isEmpty(); round++) {
      tree.members.forEach(round == 0 ? ProcessHandle::destroy : ProcessHandle::destroyForcibly);
      waitUntil(() -> tree.members.stream().noneMatch(ProcessTree::isRunning));
      tree.findMembers();
    }
  }

  private void closeInput() throws InterruptedException {
    try {
      folder.ring(true);
    } catch (IOException e) {
      return; // The signals that follow do the job.
    }
    waitUntil(() -> folder.exitCode() != null || folder.runningShim().isEmpty());
  }

  private void findMembers() {
    folder.runningShim().ifPresent(members::add);
    String marker = "\0" + MARKER + "=" + folder.marker() + "\0";
    Map<ProcessHandle, List<ProcessHandle>> children = children();
    children.values().stream()
        .flatMap(List::stream)
        .filter(process -> ("\0" + procFile(process, "environ")).contains(marker))
        .forEach(members::add);
    members.remove(ProcessHandle.current());
    for (Deque<ProcessHandle> parents = new ArrayDeque<>(members); !parents.isEmpty(); ) {
      for (ProcessHandle child : children.getOrDefault(parents.pop(), List.of())) {
        if (!child.equals(ProcessHandle.current()) && members.add(child)) {
          parents.add(child);
        }
      }
    }
    members.removeIf(member -> !isRunning(member));
  }

  /** Returns every process that has a parent, under that parent. */
  static Map<ProcessHandle, List<ProcessHandle>> children() {
    Map<ProcessHandle, List<ProcessHandle>> children = new HashMap<>();
    ProcessHandle.allProcesses()
        .forEach(process ->
            process
                .parent()
                .ifPresent(parent ->
                    children.computeIfAbsent(parent, _ -> new ArrayList<>()).add(process)));
    return children;
  }

  /** A zombie counts as alive for the JDK, and in a container nobody may ever reap it. */
  private static boolean isRunning(ProcessHandle process) {
    String stat = procFile(process, "stat");
    return process.isAlive() && !stat.startsWith(") Z", stat.lastIndexOf(')'));
  }

  static String procFile(ProcessHandle process, String name) {
    try {
      return Files.readString(
          Path.of("/proc", Long.toString(process.pid()), name), StandardCharsets.ISO_8859_1);
    } catch (IOException goneOrNotOurs) {
      return "";
    }
  }

  private static void waitUntil(BooleanSupplier condition) throws InterruptedException {
    for (long end = System.nanoTime() + GRACE.toNanos();
        !condition.getAsBoolean() && System.nanoTime() - end < 0; ) {
      Thread.sleep(POLL);
    }
  }
}
