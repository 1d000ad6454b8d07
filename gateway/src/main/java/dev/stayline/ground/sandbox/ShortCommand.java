package dev.stayline.ground.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * What a command that prints little has done.
 *
 * @param printed its output and its errors, or why it could not run
 */
record ShortCommand(boolean succeeded, String printed) {
  /** Blocks. */
  static ShortCommand run(ProcessBuilder command, Duration patience) {
    try {
      command.environment().put("PERL_BADLANG", "0");
      Process process =
          command.redirectInput(new File("/dev/null")).redirectErrorStream(true).start();
      try {
        return process.waitFor(patience)
            ? new ShortCommand(
                process.exitValue() == 0,
                new String(process.getInputStream().readNBytes(1000), UTF_8).strip())
            : new ShortCommand(false, "it did not end in time");
      } finally {
        // Bubblewrap's inner half would wait for the outer one for ever.
        List<ProcessHandle> below = process.descendants().toList();
        process.destroyForcibly();
        below.forEach(ProcessHandle::destroyForcibly);
      }
    } catch (IOException e) {
      return new ShortCommand(false, String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return new ShortCommand(false, "it was interrupted");
    }
  }
}
