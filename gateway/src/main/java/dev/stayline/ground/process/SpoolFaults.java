package dev.stayline.ground.process;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How long the reading and the writing of one spool have been failing. It outlasts a session's
 * faults, each of which opens the spool afresh. Thread-safe.
 */
final class SpoolFaults {
  /** Failures that the user fixes elsewhere, after which the agent goes on unharmed. */
  private static final Pattern PASSING =
      Pattern.compile("(?i)no space left|quota exceeded|too many open files");

  private final Duration patience;
  private @Nullable Long readFailingSinceNanos;
  private long readFailingAt;
  private @Nullable Long writeFailingSinceNanos;
  private @Nullable String verdict;

  SpoolFaults(Duration patience) {
    this.patience = patience;
  }

  /** Returns why the spool has been given up, if it has. */
  synchronized @Nullable String verdict() {
    return verdict;
  }

  synchronized void readFailed(long offset, IOException why) {
    readFailingAt = offset;
    readFailingSinceNanos = judge(readFailingSinceNanos, "output cannot be read", why);
  }

  /** Each attempt reads again what lies before the fault, so only getting past it counts. */
  synchronized void readUpTo(long end) {
    if (end > readFailingAt) {
      readFailingSinceNanos = null;
    }
  }

  synchronized void writeFailed(IOException why) {
    writeFailingSinceNanos = judge(writeFailingSinceNanos, "input cannot be written", why);
  }

  synchronized void written() {
    writeFailingSinceNanos = null;
  }

  /** Returns since when it has been failing. */
  private @Nullable Long judge(@Nullable Long since, String what, IOException why) {
    if (PASSING.matcher(String.valueOf(why.getMessage())).find()) {
      return null;
    }
    long now = System.nanoTime();
    if (since != null && now - since >= patience.toNanos()) {
      verdict =
          "its %s, and has been tried for %d s (%s)"
              .formatted(
                  what, patience.toSeconds(), requireNonNullElse(why.getMessage(), why.toString()));
    }
    return requireNonNullElse(since, now);
  }
}
