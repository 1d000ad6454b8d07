package dev.stayline.ground.process;

import dev.stayline.ground.sandbox.Guards;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/**
 * Starts processes and finds them again. {@code onChange} is called, on any thread, when a process
 * may have written or ended; it must not block.
 */
public interface Processes {
  /** Says whether this or an earlier gateway got as far as starting a process. */
  boolean wasLaunched(String processId);

  /** Starts a process. However often an id is launched, one process runs. */
  Spool launch(String processId, Launch launch, Runnable onChange) throws IOException;

  /** As {@link #launch}, for a repository's command, which the limit on agents does not refuse. */
  default Spool launchScript(String processId, Launch launch, Runnable onChange)
      throws IOException {
    return launch(processId, launch, onChange);
  }

  /** Returns how many more agents may run. */
  default int room() {
    return Integer.MAX_VALUE;
  }

  /** Takes up a process launched earlier. One that is gone or broken soon reports an exit. */
  Spool adopt(String processId, Runnable onChange);

  /** Returns where a process has its hook, if it is launched with one. */
  default HookFolder hookOf(String processId) {
    return new HookFolder(Path.of(processId));
  }

  /** Returns what looks after a process's walls, if it has any. Blocks. */
  default Optional<Guards> guardsOf(String processId) {
    return Optional.empty();
  }

  /** Returns the system's id of a process in a sandbox of mounts. Blocks. */
  default Optional<Long> pidInsideSandbox(String processId) {
    return Optional.empty();
  }

  /**
   * Says whether a command that the agent has started since a time is still running. It blocks for
   * as long as it takes to list the system's processes.
   */
  default boolean hasJobs(String processId, long sinceWallMillis) {
    return false;
  }

  /** Ends and deletes a process that nobody follows. */
  void clear(String processId);

  /** Ends and deletes every process that is not named. Later launches are not affected. */
  void clearAllBut(Set<String> processIds) throws IOException;
}
