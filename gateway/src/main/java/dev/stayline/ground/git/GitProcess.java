package dev.stayline.ground.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Confined;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Runs one command for a {@link Git}, inside its walls. Its streams are files, so a call needs no
 * thread beside the caller's, and an interrupt ends it.
 */
record GitProcess(Git git) {
  private static final int MAX_ERROR_BYTES = 128 << 10;

  private static final long STEP_MILLIS = 50;

  /**
   * Many turns that start together would otherwise crowd out the threads that carry events. A git
   * holds its place for one step at most, so a slow one delays no other.
   */
  private static final Semaphore PLACES =
      new Semaphore(Math.max(1, Runtime.getRuntime().availableProcessors() / 2), true);

  interface Reader<T> {
    T read(int status, File out, String error) throws IOException;
  }

  <T> T execute(byte[] input, List<String> command, long maxOutput, Reader<T> reader)
      throws IOException, InterruptedException {
    if (command.stream().anyMatch(argument -> argument.contains("\0"))) {
      throw ErrorCode.INVALID_PARAMS.because("A name or a revision cannot have a zero byte");
    }
    try (Git.TemporaryFolder streams = git.temporaryFolder()) {
      File out = streams.path().resolve("out").toFile();
      File err = streams.path().resolve("err").toFile();
      ProcessBuilder builder =
          new ProcessBuilder(command)
              .directory(git.folder().toFile())
              .redirectInput(Files.write(streams.path().resolve("in"), input).toFile())
              .redirectOutput(out)
              .redirectError(err);
      setUp(builder.environment());
      Optional<Confined> confined = git.reach().walls().of(git.reach().use());
      if (confined.isPresent()) {
        // A hook may open /dev/stderr again.
        Map<Path, Access> streamFiles =
            git.reach().use() == GitWalls.Use.READING
                ? Map.of()
                : Map.of(
                    Files.createFile(out.toPath()),
                    Access.WRITE,
                    Files.createFile(err.toPath()),
                    Access.WRITE);
        confined.get().reaching(Git.merged(git.reach().more(), streamFiles)).applyTo(builder);
      }
      int status =
          await(builder, () -> out.length() > maxOutput || err.length() > Git.MAX_OUTPUT_BYTES);
      try (InputStream complaint = new FileInputStream(err)) {
        complaint.skipNBytes(Math.max(0, err.length() - MAX_ERROR_BYTES));
        String gap = err.length() > MAX_ERROR_BYTES ? "[… the start is left out …]\n" : "";
        return reader.read(
            status, out, gap + new String(complaint.readNBytes(MAX_ERROR_BYTES), UTF_8));
      }
    }
  }

  private void setUp(Map<String, String> variables) {
    // A gateway that was started from a hook has variables that name that hook's repository.
    variables
        .keySet()
        .removeIf(name ->
            name.startsWith("GIT_")
                && !name.matches(
                    "GIT_(AUTHOR_|COMMITTER_|SSH|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)).*"));
    variables.putAll(git.environment());
    int count = 0;
    for (Map.Entry<String, String> setting : git.settings().entrySet()) {
      variables.put("GIT_CONFIG_KEY_" + count, setting.getKey());
      variables.put("GIT_CONFIG_VALUE_" + count++, setting.getValue());
    }
    variables.put("GIT_CONFIG_COUNT", Integer.toString(count));
  }

  private static int await(ProcessBuilder builder, BooleanSupplier saidTooMuch)
      throws IOException, InterruptedException {
    PLACES.acquire();
    // By a timer too, since even the start can hang in a folder whose disk does not answer.
    CompletableFuture<None> placeGivenUp =
        new CompletableFuture<None>()
            .completeOnTimeout(None.NONE, STEP_MILLIS, TimeUnit.MILLISECONDS);
    var _ = placeGivenUp.thenRun(PLACES::release);
    try {
      return await(builder.start(), saidTooMuch);
    } finally {
      placeGivenUp.complete(None.NONE);
    }
  }

  private static int await(Process process, BooleanSupplier saidTooMuch)
      throws InterruptedException {
    try {
      while (!process.waitFor(STEP_MILLIS, TimeUnit.MILLISECONDS)) {
        if (saidTooMuch.getAsBoolean()) {
          return -1;
        }
      }
      return process.exitValue();
    } finally {
      if (process.isAlive()) {
        // TERM and not KILL, so that git takes its lock files away.
        List<ProcessHandle> helpers = process.descendants().toList();
        process.destroy();
        helpers.forEach(ProcessHandle::destroy);
      }
    }
  }
}
