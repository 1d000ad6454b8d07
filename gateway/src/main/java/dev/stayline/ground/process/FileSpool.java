package dev.stayline.ground.process;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.capacity.MemoryAccount;
import dev.stayline.ground.capacity.MemoryBudget;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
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

  private final AtomicBoolean hookNews = new AtomicBoolean(true);

  private final Shim shim;
  private final OutputValve valve;
  private final SpoolFaults faults;
  private final MemoryAccount memory;

  /** Null if the folder is broken, in which case there is no output to be had. */
  private final @Nullable FileChannel output;

  private volatile @Nullable Exit exit;
  private volatile @Nullable String damage;
  private volatile long outputRead;
  private volatile long outputSpent;
  private volatile long inputRead;
  private volatile boolean endFailed;

  /** Only output that has grown has a new time, since freeing its blocks counts as a write too. */
  private long sizeWhenTimed = -1;

  private long timedMillis;

  /** How much of each file has been freed. Only {@link #freeSpace} uses it. */
  private final Map<Path, Long> freed = new HashMap<>();

  /** Throws {@link UncheckedIOException} for a fault that may pass. */
  FileSpool(
      SpoolFolder folder,
      OutputValve valve,
      SpoolFaults faults,
      Runnable onChange,
      Supervisor supervisor) {
    this.folder = folder;
    this.onChange = onChange;
    this.supervisor = supervisor;
    shim = new Shim(folder);
    this.valve = valve;
    this.faults = faults;
    memory = new MemoryAccount(MemoryBudget.OF_PROCESS, onChange);
    try {
      output =
          faults.verdict() == null
                  && Files.isRegularFile(folder.output())
                  && Files.isReadable(folder.output())
              ? FileChannel.open(folder.output())
              : null;
    } catch (IOException e) {
      faults.readFailed(0, e);
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  SpoolFolder folder() {
    return folder;
  }

  @Override
  public void completeInput(byte[] tail, long end) throws IOException {
    if (ending.get()) {
      return;
    }
    try {
      append(tail, end);
      faults.written();
    } catch (IOException e) {
      faults.writeFailed(e);
      throw failure("write", e);
    }
  }

  private void append(byte[] tail, long end) throws IOException {
    long size = inputSize();
    long missing = end - size;
    if (size < 0 || missing < 0 || missing > tail.length) {
      damaged("its input is not what the store has recorded");
      return;
    }
    if (tail.length == 0) {
      return;
    }
    try (OutputStream input = Files.newOutputStream(folder.input(), StandardOpenOption.APPEND)) {
      for (int at = tail.length - (int) missing; at < tail.length; at += SLICE_BYTES) {
        input.write(tail, at, Math.min(SLICE_BYTES, tail.length - at));
      }
      // Even if nothing was missing: the crash may have come between the append and the ring.
      folder.ring(false);
    }
  }

  /** Returns -1 if there is no such file. */
  private long inputSize() throws IOException {
    try {
      BasicFileAttributes input = Files.readAttributes(folder.input(), BasicFileAttributes.class);
      return input.isRegularFile() ? input.size() : -1;
    } catch (NoSuchFileException e) {
      return -1;
    }
  }

  private IOException failure(String verb, IOException cause) {
    return new IOException(
        "cannot %s the spool %s: %s"
            .formatted(
                verb,
                folder.path(),
                cause instanceof FileSystemException named && named.getReason() != null
                    ? named.getReason()
                    : cause.getMessage()),
        cause);
  }

  private void damaged(String how) {
    if (damage == null) {
      damage = "The spool %s is damaged: %s".formatted(folder.path(), how);
      LOG.log(Level.WARNING, "{0}. Its agent is ended", damage);
    }
    stop(false);
  }

  @Override
  public long outputSize() throws IOException {
    long size;
    try {
      size = output == null ? 0 : output.size();
    } catch (IOException e) {
      faults.readFailed(outputRead, e);
      throw failure("read", e);
    }
    if (output != null && size < outputRead) {
      damaged("its output has been cut short, as by a loss of power");
    }
    valve.adjust(size, outputRead);
    return size;
  }

  @Override
  public long lastOutputMillis() {
    File output = folder.output().toFile();
    long size = output.length();
    if (size != sizeWhenTimed) {
      sizeWhenTimed = size;
      timedMillis = output.lastModified();
    }
    return timedMillis;
  }

  @Override
  public byte[] readOutput(long offset, int length) throws IOException {
    byte[] bytes = new byte[length];
    // In slices, because the JDK keeps a native buffer as large as a thread's largest read.
    for (int at = 0; at < length; ) {
      at += read(ByteBuffer.wrap(bytes, at, Math.min(SLICE_BYTES, length - at)), offset + at);
    }
    outputRead = Math.max(outputRead, offset + length);
    return bytes;
  }

  private int read(ByteBuffer into, long offset) throws IOException {
    try {
      int count = requireNonNull(output).read(into, offset);
      if (count < 0) {
        throw new EOFException("it has been cut short");
      }
      faults.readUpTo(offset + count);
      return count;
    } catch (IOException e) {
      faults.readFailed(offset, e);
      throw failure("read", e);
    }
  }

  @Override
  public MemoryAccount memory() {
    return memory;
  }

  @Override
  public boolean keepNote(byte[] note) {
    try {
      Path next = Files.write(folder.note().resolveSibling("note.new"), note);
      Files.move(next, folder.note(), StandardCopyOption.ATOMIC_MOVE);
      return true;
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "The output stays until a note can be kept", e);
      return false;
    }
  }

  @Override
  public Optional<byte[]> note() {
    try {
      return Optional.of(Files.readAllBytes(folder.note()));
    } catch (IOException none) {
      return Optional.empty();
    }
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
      valve.retire();
      supervisor.inBackground(() -> end(gently));
    }
  }

  private void end(boolean gently) throws InterruptedException {
    try {
      ProcessTree.end(folder, gently);
      exit = new Exit(folder.exitCode(), folder.stderrTail(), damage);
      onChange.run();
    } catch (IOException | RuntimeException e) {
      // As when this process is out of descriptors.
      LOG.log(Level.DEBUG, "The next check tries again", e);
      endFailed = true;
    }
  }

  @Override
  public void reclaim(long outputSpent, long inputRead) {
    this.outputSpent = outputSpent;
    this.inputRead = inputRead;
    outputRead = Math.max(outputRead, outputSpent);
  }

  @Override
  public void release() {
    supervisor.forget(this);
    memory.close();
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
    supervisor.delete(folder);
  }

  @Override
  public boolean takeHookNews() {
    return hookNews.getAndSet(false);
  }

  void anythingChanged() {
    hookNews.set(true);
    onChange.run();
  }

  void outputChanged() {
    onChange.run();
  }

  /** Notices an agent that has ended, and clears away whatever it left running. */
  void checkAlive() {
    if (endFailed) {
      endFailed = false;
      supervisor.inBackground(() -> end(false));
    } else if (output == null && Files.exists(folder.path())) {
      damaged(requireNonNullElse(faults.verdict(), "its output cannot be opened"));
    } else if (output == null) {
      damage = "The spool %s is missing, as after a move or a restore".formatted(folder.path());
      stop(false);
    } else if (folder.hasExited() || hasShimEnded()) {
      stop(false);
    }
  }

  private boolean hasShimEnded() {
    try {
      return shim.hasStarted()
          ? shim.hasEnded()
          : System.nanoTime() - followedSinceNanos > SHIM_STARTS_WITHIN.toNanos();
    } catch (IOException unknown) {
      return false;
    }
  }

  void freeSpace() {
    free(folder.output(), outputSpent);
    free(folder.input(), inputRead);
    free(folder.stderr(), folder.stderr().toFile().length() - STDERR_KEPT_BYTES);
  }

  private void free(Path file, long before) {
    long start = freed.getOrDefault(file, 0L);
    long end = before - before % BLOCK_BYTES;
    if (end > start) {
      DiskBlocks.free(file, start, end);
      freed.put(file, end);
    }
  }
}
