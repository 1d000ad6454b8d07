package dev.stayline.ground.process;

import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Confiner;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.ground.sandbox.Wall;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Confined processes, as a program other than their gateway finds them. Every method blocks. */
public record RunningSandbox(Guards guards, ProcessFamily family) {
  public boolean canRead(Path realPath) {
    return guards.walls().accessTo(realPath) != Access.HIDDEN;
  }

  /**
   * Hides a folder from each of these, also under any name that it gets later. Says whether that
   * has worked.
   */
  public static boolean hide(Path realFolder, List<RunningSandbox> sandboxes, Confiner confiner) {
    List<Wall> wall = List.of(new Wall(realFolder, Access.HIDDEN, null, false));
    ProcessTable table = ProcessTable.take();
    return sandboxes.stream().allMatch(sandbox -> sandbox.build(wall, table, confiner));
  }

  private boolean build(List<Wall> walls, ProcessTable table, Confiner confiner) {
    Set<ProcessHandle> members = family.members(table);
    return guards.mounts()
        ? members.stream()
            .filter(ProcessFamily::isFirstInsideSandbox)
            .allMatch(first -> confiner.cover(first.pid(), walls) || !ProcessTree.isRunning(first))
        : members.stream().noneMatch(ProcessTree::isRunning);
  }
}
