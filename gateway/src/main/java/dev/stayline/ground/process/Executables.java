package dev.stayline.ground.process;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Finds programs as a shell would. */
public final class Executables {
  /** What the gateway itself runs outside any sandbox. No agent may put another in its place. */
  public static final List<String> RUN_OUTSIDE =
      List.of(
          "bwrap",
          "perl",
          "setsid",
          "git",
          "ssh",
          "gpg",
          "gh",
          "glab",
          "tmux",
          "tailscale",
          "npm",
          "node",
          "sh");

  private static final Map<List<String>, Path> PINNED = new ConcurrentHashMap<>();

  private Executables() {}

  /** Finds one of {@link #RUN_OUTSIDE}, and keeps to it when another appears ahead of it. */
  public static Optional<Path> pinned(String program, String searchPath) {
    return Optional.ofNullable(
        PINNED.compute(
            List.of(program, searchPath),
            (_, known) ->
                known != null && Files.isExecutable(known)
                    ? known
                    : find(program, searchPath, Path.of("/")).orElse(null)));
  }

  /**
   * Returns a command prefix that starts a new session and is not our child, so that no signal
   * meant for this process reaches it and the JDK keeps no thread to wait for it.
   */
  public static List<String> detaching() {
    // The second setsid finds itself a session leader and forks. BusyBox's has no flag for that.
    return pinned("setsid", "/usr/bin:/bin:" + System.getenv().getOrDefault("PATH", ""))
        .map(setsid -> List.of(setsid.toString(), setsid.toString()))
        .orElse(List.of("/usr/bin/perl", "-MPOSIX", "-e", "fork and exit; setsid; exec @ARGV"));
  }

  /**
   * Finds a program on a search path or, if its name has a slash, relative to {@code base}.
   * Relative entries of the search path are skipped: a project must not supply its own agent.
   */
  public static Optional<Path> find(String program, String searchPath, Path base) {
    Stream<Path> candidates =
        program.contains("/")
            ? Stream.of(base.resolve(program).normalize())
            : Arrays.stream(searchPath.split(":"))
                .filter(entry -> entry.startsWith("/"))
                .map(entry -> Path.of(entry, program));
    return candidates
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }
}
