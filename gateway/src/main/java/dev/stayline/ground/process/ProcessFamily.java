package dev.stayline.ground.process;

import dev.stayline.ground.disk.Libc;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A process and all that it has started, also what has outlived its parent. Every method blocks.
 *
 * @param marker what they inherit as {@link #VARIABLE}
 */
public record ProcessFamily(String marker, Optional<ProcessHandle> first) {
  public static final String VARIABLE = ProcessTree.MARKER;

  Set<ProcessHandle> members(ProcessTable table) {
    return table.withDescendants(
        Stream.concat(
                first.filter(ProcessHandle::isAlive).stream(), table.markedWith(marker).stream())
            .toList());
  }

  /** Returns the first process inside bubblewrap, whose own two come before the command. */
  public Optional<Long> pidInsideSandbox() {
    return first.stream()
        .flatMap(ProcessHandle::descendants)
        .filter(process ->
            ProcessTree.isBubblewrap(process)
                && process.parent().filter(ProcessTree::isBubblewrap).isPresent())
        .map(ProcessHandle::pid)
        .findFirst();
  }

  /** Says whether there is more than one, apart from the sandbox's own. */
  public boolean hasJobs() {
    return members(ProcessTable.take()).stream()
            .filter(process -> !ProcessTree.isOfSandbox(process))
            .count()
        > 1;
  }

  /** Hangs up on them all, and kills those that stay. */
  public static void hangUp(List<ProcessFamily> families) throws InterruptedException {
    Set<ProcessHandle> members = new HashSet<>();
    for (int round = 0; round <= ProcessTree.KILL_ROUNDS; round++) {
      ProcessTable table = ProcessTable.take();
      families.forEach(family -> members.addAll(family.members(table)));
      members.removeIf(member -> !ProcessTree.isRunning(member));
      if (members.isEmpty()) {
        return;
      }
      for (ProcessHandle member : members) {
        if (round == 0) {
          // An interactive shell ignores TERM.
          var _ = member.isAlive() && Libc.kill((int) member.pid(), 1);
          member.destroy();
        } else {
          member.destroyForcibly();
        }
      }
      ProcessTree.waitUntil(() -> members.stream().noneMatch(ProcessTree::isRunning));
    }
  }
}
