package dev.stayline.ground.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Refuses a git that would ignore the settings that make reading safe. {@code safe.bareRepository}
 * came in 2.38, and before 2.36 {@code core.fsmonitor=false} named a program to run. Blocks.
 */
public final class GitVersion {
  private static final int OLDEST_MINOR = 38;
  public static final String OLDEST = "2." + OLDEST_MINOR;

  private static final Pattern VERSION = Pattern.compile("git version ((\\d{1,4})\\.(\\d{1,4}))");

  /** The programs that have passed. One that is replaced has another time, and is asked again. */
  private static final Map<Path, FileTime> ACCEPTED = new ConcurrentHashMap<>();

  private GitVersion() {}

  /** Says why the git on a search path cannot be used, if it cannot. */
  public static Optional<String> problem(String searchPath) {
    try {
      requireProgram(searchPath);
      return Optional.empty();
    } catch (StaylineException | IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.of("The check was interrupted");
    }
  }

  static Path requireProgram(String searchPath) throws IOException, InterruptedException {
    Path program =
        Executables.pinned("git", searchPath)
            .orElseThrow(() ->
                ErrorCode.GIT_FAILED.because(
                    "This needs git %s or later on the gateway's PATH", OLDEST));
    FileTime installed = Files.getLastModifiedTime(program);
    if (!installed.equals(ACCEPTED.get(program))) {
      String said = versionOf(program);
      Matcher version = VERSION.matcher(said);
      if (!version.find()
          || Integer.parseInt(version.group(2)) * 10_000 + Integer.parseInt(version.group(3))
              < 20_000 + OLDEST_MINOR) {
        throw ErrorCode.GIT_FAILED.because(
            "This needs git %s or later, since an older one can be made to run a repository's code. %s says '%s'",
            OLDEST, program, Excerpt.of(said, 200));
      }
      ACCEPTED.put(program, installed);
    }
    return program;
  }

  private static String versionOf(Path program) throws IOException, InterruptedException {
    Process git =
        new ProcessBuilder(program.toString(), "version").redirectErrorStream(true).start();
    try {
      return git.waitFor(10, TimeUnit.SECONDS)
          ? new String(git.getInputStream().readNBytes(1000), UTF_8)
          : "nothing";
    } finally {
      git.destroyForcibly();
    }
  }
}
