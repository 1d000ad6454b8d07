package dev.stayline.ground.process;

import static java.util.stream.Collectors.groupingBy;

import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.ground.sandbox.LateWalls;
import dev.stayline.ground.sandbox.Wall;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Confined processes, as a program other than their gateway finds them. Every method blocks. */
public record RunningSandbox(Guards guards, ProcessFamily family) {
  /**
   * Hides a folder from each of these, also under any name that it gets later. Says whether none
   * can read it now.
   */
  public static boolean hide(
      Path realFolder, List<RunningSandbox> sandboxes, Optional<LateWalls> builder) {
    ProcessTable table = ProcessTable.take();
    return sandboxes.stream().allMatch(sandbox -> sandbox.hide(realFolder, table, builder));
  }

  private boolean hide(Path realFolder, ProcessTable table, Optional<LateWalls> builder) {
    Access access = guards.walls().accessTo(realFolder);
    if (access == Access.HIDDEN) {
      return true;
    }
    List<ProcessHandle> members = List.copyOf(family.members(table));
    // A folder above that is no mount could be renamed, and the next process would lack the wall.
    boolean movable =
        access == Access.WRITE
            && !guards
                .walls()
                .nearest(realFolder)
                .orElseThrow()
                .path()
                .equals(realFolder.getParent());
    if (movable || !guards.mounts() || builder.isEmpty()) {
      return haveEnded(members);
    }
    List<Wall> walls = List.of(new Wall(realFolder, Access.HIDDEN, null, false));
    List<String> outside = List.of("", ProcFiles.namespace(ProcessHandle.current().pid(), "user"));
    // A sandbox inside the sandbox has mounts of its own.
    return members.stream()
        .filter(member -> !outside.contains(ProcFiles.namespace(member.pid(), "user")))
        .collect(groupingBy(member -> ProcFiles.namespace(member.pid(), "mnt")))
        .values()
        .stream()
        .allMatch(alike ->
            alike.stream().anyMatch(member -> builder.get().build(member.pid(), walls))
                || haveEnded(alike));
  }

  private static boolean haveEnded(List<ProcessHandle> processes) {
    return processes.stream().noneMatch(ProcessTree::isRunning);
  }
}
