package dev.stayline.feature.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.Core;
import dev.stayline.feature.sandbox.SandboxOperations.ExecOutput;
import dev.stayline.ground.process.Exit;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.Spool;
import dev.stayline.ground.sandbox.Guards;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * One command of {@link Execs}. It runs behind a shim, so that all that it starts ends with it.
 * Thread-safe.
 */
final class RunningExec {
  private static final int CHUNK_BYTES = 256 * 1024;
  private static final long LOOK_EVERY_MILLIS = 50;
  private static final long WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int KILLED = 137;

  private final Core core;
  private final String sessionId;
  private final String id;
  private final Spool spool;
  private final Optional<Guards> guards;
  private final Semaphore changed = new Semaphore(0);
  private volatile long lastReadNanos = System.nanoTime();

  // Guarded by this.
  private long outputOffset;
  private long errorOffset;

  /** Starts it. Blocks. */
  RunningExec(Core core, String sessionId, String id, Launch launch, byte[] input)
      throws IOException {
    this.core = core;
    this.sessionId = sessionId;
    this.id = id;
    spool = core.supervisor().launch(id, launch, changed::release);
    guards = core.supervisor().guardsOf(id);
    spool.completeInput(input, input.length);
  }

  String sessionId() {
    return sessionId;
  }

  boolean isUnreadFor(Duration time) {
    return System.nanoTime() - lastReadNanos > time.toNanos();
  }

  /** Blocks. */
  synchronized ExecOutput read(boolean stop) throws IOException, InterruptedException {
    lastReadNanos = System.nanoTime();
    if (stop) {
      spool.stop(false);
    }
    while (true) {
      // Asked first, so that the last output is read before the exit counts.
      Exit exit = spool.exit();
      boolean last = exit != null && spool.outputSize() - outputOffset <= CHUNK_BYTES;
      String output = takeOutput(last);
      String errors = takeErrors();
      if (last
          || !output.isEmpty()
          || !errors.isEmpty()
          || System.nanoTime() - lastReadNanos > WAIT_NANOS) {
        return new ExecOutput(
            output,
            errors + sweep(last),
            last ? requireNonNullElse(requireNonNull(exit).code(), KILLED) : null);
      }
      var _ = changed.tryAcquire(LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  /** A character that is half written waits for its rest. */
  private String takeOutput(boolean last) throws IOException {
    int length = (int) Math.min(spool.outputSize() - outputOffset, CHUNK_BYTES);
    ByteBuffer bytes = ByteBuffer.wrap(spool.readOutput(outputOffset, length));
    CharBuffer text = CharBuffer.allocate(length);
    UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE).decode(bytes, text, last);
    outputOffset += bytes.position();
    spool.reclaim(outputOffset, 0);
    return text.flip().toString();
  }

  private String takeErrors() {
    Spool.Stderr errors = spool.stderrFrom(errorOffset).orElse(null);
    if (errors == null) {
      return "";
    }
    long skipped = errors.start() - errorOffset;
    errorOffset = errors.end();
    return (skipped > 0
            ? "stayline: %,d bytes of standard error came too fast to keep%n".formatted(skipped)
            : "")
        + errors.text();
  }

  private String sweep(boolean thorough) {
    return guards.stream()
        .flatMap(own -> core.sandbox().sweep(id, own, true, thorough).stream())
        .map(finding -> "stayline: " + finding.describe() + "\n")
        .collect(joining());
  }

  void end() {
    spool.release();
    core.supervisor().clear(id);
  }
}
