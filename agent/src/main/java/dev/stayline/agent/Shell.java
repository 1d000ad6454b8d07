package dev.stayline.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Runs a command for the built-in agent, and keeps the start and the end of its output. */
final class Shell {
  private static final Duration WITHIN = Duration.ofMinutes(10);

  /** What the command left running may hold its output open for ever. */
  private static final Duration LAST_OUTPUT_WITHIN = Duration.ofSeconds(1);

  private static final int HALF = Tools.MAX_OUTPUT_CHARS / 2;

  // Guarded by this.
  private final StringBuilder kept = new StringBuilder();
  private long dropped;

  private Shell() {}

  static Tools.Result run(String command, Path folder) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
                Files.isExecutable(Path.of("/bin/bash")) ? "/bin/bash" : "/bin/sh", "-c", command)
            .directory(folder.toFile())
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true);
    // The provider's address and key are for the agent, and not for the commands that it runs.
    builder
        .environment()
        .keySet()
        .removeIf(name ->
            name.matches(
                "STAYLINE_MODEL.*|OPENAI_(BASE_URL|API_KEY|MODEL)|OPENCODE_CONFIG_CONTENT|CODEX_CONFIG|MODEL_PROVIDER"));
    Process process = builder.start();
    Shell output = new Shell();
    Thread reader = Thread.ofPlatform().daemon().start(() -> output.readFrom(process));
    try {
      boolean ended = process.waitFor(WITHIN);
      var _ = reader.join(LAST_OUTPUT_WITHIN);
      return new Tools.Result(
          ended && process.exitValue() == 0,
          output.text()
              + (ended
                  ? "[exit status %d]".formatted(process.exitValue())
                  : "[ended after %d minutes]".formatted(WITHIN.toMinutes())),
          null);
    } finally {
      // Listed first: once the shell is gone, they are no longer its descendants.
      List<ProcessHandle> descendants = process.descendants().toList();
      process.toHandle().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private void readFrom(Process process) {
    char[] buffer = new char[8192];
    try (Reader in = process.inputReader(UTF_8)) {
      for (int count; (count = in.read(buffer)) >= 0; ) {
        keep(CharBuffer.wrap(buffer, 0, count));
      }
    } catch (IOException e) {
      keep("[the rest of the output was lost]");
    }
  }

  private synchronized void keep(CharSequence more) {
    int surplus = kept.append(more).length() - 2 * HALF;
    if (surplus > 0) {
      kept.delete(HALF, HALF + surplus);
      dropped += surplus;
    }
  }

  private synchronized String text() {
    String text =
        dropped == 0
            ? kept.toString()
            : "%s\n[%d characters left out]\n%s"
                .formatted(kept.substring(0, HALF), dropped, kept.substring(HALF));
    // Through bytes, which replaces a character that a cut has halved.
    return new String(text.getBytes(UTF_8), UTF_8)
        + (text.isEmpty() || text.endsWith("\n") ? "" : "\n");
  }
}
