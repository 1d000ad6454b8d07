package dev.stayline.ground.process;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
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
  static final int KILL_ROUNDS = 3;

  private static final String BUBBLEWRAP = "bwrap\0--unshare-user\0--unshare-pid\0--unshare-ipc";
  private static final String SANDBOX_HELPER = "perl\0[^\0]*/confine\\.pl";

  private final SpoolFolder folder;
  private final Shim shim;
  private final Set<ProcessHandle> members = new HashSet<>();

  private ProcessTree(SpoolFolder folder) {
    this.folder = folder;
    this.shim = new Shim(folder);
  }

  /**
   * Ends the tree: by closing its input if {@code gently}, then with TERM, then with KILL.
   *
   * @throws IOException if the members cannot be told just now
   */
  static void end(SpoolFolder folder, boolean gently) throws IOException, InterruptedException {
    if (folder.preventShimStart()) {
      return;
    }
    ProcessTree tree = new ProcessTree(folder);
    var _ = tree.shim.holdOutput(false);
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
    waitUntil(() -> folder.hasExited() || shim.running().isEmpty());
  }

  private void findMembers() throws IOException {
    shim.find().ifPresent(members::add);
    ProcessTable table = ProcessTable.take();
    members.addAll(table.markedWith(folder.marker()));
    members.addAll(table.withDescendants(members));
    members.remove(ProcessHandle.current());
    members.removeIf(member -> !isRunning(member));
  }

  /**
   * Says whether a process is a sandbox's own. The innermost gets those whose parents have ended.
   */
  static boolean isOfSandbox(ProcessHandle process) {
    return runs(process, BUBBLEWRAP + "|" + SANDBOX_HELPER);
  }

  static boolean isBubblewrap(ProcessHandle process) {
    return runs(process, BUBBLEWRAP);
  }

  private static boolean runs(ProcessHandle process, String command) {
    return ProcFiles.readOrEmpty(process.pid(), "cmdline")
        .matches("(?s)[^\0]*/(" + command + ")\0.*");
  }

  /** A zombie counts as alive for the JDK. */
  static boolean isRunning(ProcessHandle process) {
    try {
      return process.isAlive()
          && ProcFiles.status(process.pid()).filter(ProcFiles.Status::zombie).isEmpty();
    } catch (IOException unknown) {
      return true;
    }
  }

  static void waitUntil(BooleanSupplier condition) throws InterruptedException {
    for (long end = System.nanoTime() + GRACE.toNanos();
        !condition.getAsBoolean() && System.nanoTime() - end < 0; ) {
      Thread.sleep(POLL);
    }
  }
}
