package dev.stayline.process;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A {@link Spool} on a {@link SpoolFolder}. The {@link Supervisor} calls the checks. */
final class FileSpool implements Spool {
  private static final Logger LOG = System.getLogger(FileSpool.class.getName());
  private static final int SLICE_BYTES = 256 * 1024;
  private static final int BLOCK_BYTES = 4096;
  private static final long STDERR_KEPT_BYTES = 64 * 1024;
  private static final Duration SHIM_STARTS_WITHIN = Duration.ofSeconds(10);

  private final SpoolFolder folder;
  private final Runnable onChange;
  private final Supervisor supervisor;
  private final long followedSinceNanos = System.nanoTime();
  private final AtomicBoolean ending = new AtomicBoolean();

  /** Null if the folder is broken, in which case there is no output to be had. */
  private final @Nullable FileChannel output;

  private volatile @Nullable Exit exit;
  private volatile long outputCommitted;
  private volatile long inputRead;

  /** How much of each file has been freed. Only {@link #freeSpace} uses it. */
  private final Map<Path, Long> freed = new HashMap<>();

  FileSpool(SpoolFolder folder, Runnable onChange, Supervisor supervisor) {
    this.folder = folder;
    this.onChange = onChange;
    this.supervisor = supervisor;
    this.output = openOutput(folder);
  }

  private static @Nullable FileChannel openOutput(SpoolFolder folder) {
    try {
      return FileChannel.open(folder.output());
    } catch (IOException e) {
      if (Files.exists(folder.path())) {
        LOG.log(
            Level.WARNING,
            "The spool {0} is broken, so its process is ended: {1}",
            folder.path(),
            e);
      } else {
        LOG.log(
            Level.INFO,
            "This home has no spool of the process {0}, as after a move or a restore, so it is recorded as ended",
            folder.processId());
      }
      return null;
    }
  }

  SpoolFolder folder() {
    return folder;
  }

  @Override
  public void completeInput(byte[] tail, long end) throws IOException {
    if (ending.get() || tail.length == 0) {
      return;
    }
    long missing = end - folder.input().toFile().length();
    if (missing > tail.length || Files.notExists(folder.input())) {
      LOG.log(
          Level.WARNING, "The spool {0} has lost input, so its process is ended", folder.path());
      stop(false);
      return;
    }
    try (OutputStream input = Files.newOutputStream(folder.input(), StandardOpenOption.APPEND)) {
      for (int at = tail.length - (int) Math.max(missing, 0); at < tail.length; at += SLICE_BYTES) {
        input.write(tail, at, Math.min(SLICE_BYTES, tail.length - at));
      }
    }
    // Even if nothing was missing: the crash may have come between the append and the ring.
    folder.ring(false);
  }

  @Override
  public long outputSize() throws IOException {
    return output == null ? 0 : output.size();
  }

  @Override
  public byte[] readOutput(long offset, int length) throws IOException {
    byte[] bytes = new byte[length];
    // In slices, because the JDK keeps a native buffer as large as a thread's largest read.
    for (int at = 0; at < length; ) {
      int count =
          requireNonNull(output)
              .read(ByteBuffer.wrap(bytes, at, Math.min(SLICE_BYTES, length - at)), offset + at);
      if (count < 0) {
        throw new EOFException(folder.output() + " has been cut short");
      }
      at += count;
    }
    return bytes;
  }

  @Override
  public Optional<Stderr> stderrFrom(long offset) {
    return folder.stderr(offset, (int) STDERR_KEPT_BYTES / 2);
  }

  @Override
  public boolean isEnding() {
    return ending.get();
  }

  @Override
  public @Nullable Exit exit() {
    return exit;
  }

  @Override
  public void stop(boolean gently) {
    if (ending.compareAndSet(false, true)) {
      supervisor.inBackground(() -> {
        ProcessTree.end(folder, gently);
        exit = new Exit(folder.exitCode(), folder.stderrTail());
        onChange.run();
      });
    }
  }

  @Override
  public void reclaim(long outputCommitted, long inputRead) {
    this.outputCommitted = outputCommitted;
    this.inputRead = inputRead;
  }

  @Override
  public void release() {
    supervisor.forget(this);
    try {
      if (output != null) {
        output.close();
      }
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "Closing a file that was only read", e);
    }
  }

  @Override
  public void discard() {
    release();
    Supervisor.delete(folder);
  }

  void outputChanged() {
    onChange.run();
  }

  /** Notices an agent that has ended, and clears away whatever it left running. */
  void checkAlive() {
    boolean starting =
        folder.pid() == null
            && System.nanoTime() - followedSinceNanos < SHIM_STARTS_WITHIN.toNanos();
    if (output == null
        || folder.exitCode() != null
        || (!starting && folder.runningShim().isEmpty())) {
      stop(false);
    }
  }

  void freeSpace() {
    free(folder.output(), outputCommitted);
    free(folder.input(), inputRead);
    free(folder.stderr(), folder.stderr().toFile().length() - STDERR_KEPT_BYTES);
  }

  private void free(Path file, long before) {
    long start = freed.getOrDefault(file, 0L);
    long end = before - before % BLOCK_BYTES;
    if (end > start) {
      Holes.punch(file, start, end);
      freed.put(file, end);
    }
  }
}
