package dev.stayline.ground.sandbox;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Builds the command lines of {@code confine.pl}, which makes the system calls that must come
 * between the shim and the agent. A second Java there would take twenty times as long to start.
 *
 * @param folder has the script, an empty folder, and one with a stand-in for bubblewrap
 * @param landlockVersion 0 if the kernel has no Landlock
 */
record KernelHelper(Path perl, Path folder, SystemCalls calls, int landlockVersion) {
  static final String SCRIPT = "confine.pl";
  static final String EMPTY = "empty";
  static final String STAND_IN = "nested";

  /** Abstract sockets and signals. */
  private static final int BOTH_SCOPES = 3;

  boolean hasScopes() {
    return landlockVersion >= 6;
  }

  /** Starts a command line with one of the script's jobs. */
  List<String> job(String name) {
    return new ArrayList<>(List.of(perl.toString(), folder.resolve(SCRIPT).toString(), name));
  }

  /** The script's header says what each job takes after these words. */
  List<String> restricting(String job, SyscallFilter filter) {
    List<String> words = job(job);
    words.addAll(
        List.of("" + calls.prctl(), "" + (hasScopes() ? BOTH_SCOPES : 0), filter.finish()));
    return words;
  }
}
