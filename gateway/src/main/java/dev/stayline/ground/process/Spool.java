package dev.stayline.ground.process;

import dev.stayline.ground.capacity.MemoryAccount;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One process, seen as two append-only streams of bytes. It has one user at a time. */
public interface Spool {
  /**
   * Makes the input {@code end} bytes long by appending whatever part of {@code tail} it lacks, so
   * that repeating the call after a crash sends nothing twice.
   */
  void completeInput(byte[] tail, long end) throws IOException;

  long outputSize() throws IOException;

  /** Returns when the process last wrote output, by the wall clock, or 0 if that is not known. */
  default long lastOutputMillis() {
    return 0;
  }

  /** Reads a range that lies within {@link #outputSize}. */
  byte[] readOutput(long offset, int length) throws IOException;

  /** Returns the memory in which output is read. {@link #release} gives it all back. */
  default MemoryAccount memory() {
    return new MemoryAccount(null, () -> {});
  }

  /** Keeps the reader's note across a restart, in place of the last. Returns whether it could. */
  default boolean keepNote(byte[] note) {
    return false;
  }

  default Optional<byte[]> note() {
    return Optional.empty();
  }

  /** Says whether its hook's folder may have changed since this was last asked. */
  default boolean takeHookNews() {
    return false;
  }

  /** The text of a range of standard error. */
  record Stderr(String text, long start, long end) {}

  /** Returns the standard error past an offset, or only the end of it if there is much. */
  Optional<Stderr> stderrFrom(long offset);

  /** Says whether the process has ended or is being ended. Its {@link #exit} follows. */
  boolean isEnding();

  /** Returns the exit once the whole process tree is gone, after which no output is added. */
  @Nullable Exit exit();

  /**
   * Begins to end the process and all that it started. Later calls do nothing.
   *
   * @param gently first close its input, and give it a moment to save its state
   */
  void stop(boolean gently);

  /**
   * Says that the output and input before these offsets have served, so the disk may have them
   * back.
   */
  void reclaim(long outputSpent, long inputRead);

  /** Stops following the process, which goes on. */
  void release();

  /** Deletes the files of a process whose exit is stored. */
  void discard();
}
