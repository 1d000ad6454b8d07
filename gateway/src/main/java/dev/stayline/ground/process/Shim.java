package dev.stayline.ground.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The running {@code shim.sh} of a spool, and its writer: the process that appends the agent's
 * output. Thread-safe.
 */
final class Shim {
  private static final int SIGCONT = 18;
  private static final int SIGSTOP = 19;

  private final SpoolFolder folder;
  private volatile @Nullable Integer pid;
  private volatile @Nullable Integer writerPid;

  Shim(SpoolFolder folder) {
    this.folder = folder;
  }

  Optional<ProcessHandle> find() throws IOException {
    return hasStarted() && isRunning() ? ProcessHandle.of(requireNonNull(pid)) : Optional.empty();
  }

  /** As {@link #find}, for where a doubt may count as no. */
  Optional<ProcessHandle> running() {
    try {
      return find();
    } catch (IOException unknown) {
      return Optional.empty();
    }
  }

  boolean hasStarted() throws IOException {
    if (pid == null) {
      pid = folder.pid();
    }
    return pid != null;
  }

  /**
   * Says whether a shim that has started, or its writer, is gone.
   *
   * @throws IOException if that cannot be told, which must not cost a live agent its life
   */
  boolean hasEnded() throws IOException {
    return !isRunning() || (hasWriter() && !isWriterRunning());
  }

  /**
   * Stops the writer, so that the agent waits on a full pipe, or lets it go on.
   *
   * @return false if there is no writer to be seen, as anywhere but on Linux
   */
  boolean holdOutput(boolean hold) throws IOException {
    return hasStarted()
        && hasWriter()
        && isRunning()
        && isWriterRunning()
        && Libc.kill(requireNonNull(writerPid), hold ? SIGSTOP : SIGCONT);
  }

  /** Its command line tells it from a reuse of its pid. */
  private boolean isRunning() throws IOException {
    String script = firstArgumentOf(requireNonNull(pid));
    return script.endsWith(folder.processId() + "/shim.sh") && !isAnotherHomes(Path.of(script));
  }

  private static String firstArgumentOf(int pid) throws IOException {
    Stream<String> arguments =
        ProcFiles.MOUNTED
            ? ProcFiles.read(pid, "cmdline").stream()
                .flatMap(words -> Arrays.stream(new String(words, UTF_8).split("\0", 3)).skip(1))
            : ProcessHandle.of(pid).flatMap(process -> process.info().arguments()).stream()
                .flatMap(Arrays::stream);
    return arguments.findFirst().orElse("");
  }

  /** A copy of a home has the same ids and pids, and must leave the original's agents alone. */
  private boolean isAnotherHomes(Path script) throws IOException {
    return Files.exists(script)
        && Files.exists(folder.shim())
        && !Files.isSameFile(script, folder.shim());
  }

  private boolean hasWriter() throws IOException {
    if (writerPid == null && ProcFiles.MOUNTED) {
      writerPid = folder.writerPid();
    }
    return writerPid != null;
  }

  private boolean isWriterRunning() throws IOException {
    return ProcFiles.status(requireNonNull(writerPid))
        .filter(status -> !status.zombie() && status.parent() == requireNonNull(pid))
        .isPresent();
  }
}
