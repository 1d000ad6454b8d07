package dev.stayline.ground.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;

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
      if (process.waitFor(patience)) {
        try (InputStream printed = process.getInputStream()) {
          return new ShortCommand(
              process.exitValue() == 0, new String(printed.readNBytes(1000), UTF_8).strip());
        }
      }
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
      return new ShortCommand(false, "it did not end in time");
    } catch (IOException e) {
      return new ShortCommand(false, String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      // It is left to end by itself. Killed as it starts, bubblewrap leaves its inner half waiting.
      Thread.currentThread().interrupt();
      return new ShortCommand(false, "it was interrupted");
    }
  }
}
