package dev.stayline.ground.process;

import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Guards;
import java.nio.file.Path;
import java.util.List;

/** Confined processes, as a program other than their gateway finds them. */
public record RunningSandbox(Guards guards, ProcessFamily family) {
  /** Says whether one of these still has a process, and walls that show the path. Blocks. */
  public static boolean anyCanRead(Path realPath, List<RunningSandbox> sandboxes) {
    ProcessTable table = ProcessTable.take();
    return sandboxes.stream()
        .filter(sandbox -> sandbox.guards.walls().accessTo(realPath) != Access.HIDDEN)
        .flatMap(sandbox -> sandbox.family.members(table).stream())
        .anyMatch(ProcessTree::isRunning);
  }
}
