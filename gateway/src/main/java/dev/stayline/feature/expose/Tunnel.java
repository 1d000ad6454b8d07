package dev.stayline.feature.expose;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a program running that carries a public port here. It ends with the gateway, even a killed
 * one. Thread-safe.
 */
final class Tunnel {
  private static final Logger LOG = System.getLogger(Tunnel.class.getName());
  private static final Duration FIRST_WAIT = Duration.ofMillis(500);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);
  private static final int READY_WITHIN_SECONDS = 20;
  private static final int KEPT_LINES = 30;

  /** Ends the program when the gateway's end of standard input closes. */
  private static final String LEASH =
      "exec 3<&0; { read -r _ <&3; kill $$; } >/dev/null 2>&1 & exec \"$@\" </dev/null 3<&-";

  /**
   * What to run.
   *
   * @param ready the line with which it says that the port is open
   * @param refused finds a line after which it would run on in vain
   * @param explain turns its last lines into the cause of a failure
   */
  record Program(
      List<String> command,
      Pattern ready,
      Predicate<String> refused,
      Function<List<String>, String> explain) {}

  private final Program program;
  private final CompletableFuture<None> first = new CompletableFuture<>();
  private final Thread keeper;

  // Guarded by this.
  private final Deque<String> said = new ArrayDeque<>();
  private @Nullable Process process;
  private boolean closed;
  private boolean up;

  private volatile @Nullable String problem;

  Tunnel(Program program) {
    this.program = program;
    keeper = Thread.ofPlatform().name("tunnel").daemon().unstarted(this::keep);
    keeper.start();
  }

  /** Runs a short command of such a program, or refuses with what it says. Blocks. */
  static String outputOf(List<String> command) {
    try {
      Process process = new ProcessBuilder(command).start();
      process.getOutputStream().close();
      var _ =
          process
              .onExit()
              .orTimeout(READY_WITHIN_SECONDS, TimeUnit.SECONDS)
              .whenComplete((_, late) -> {
                if (late != null) {
                  process.destroyForcibly();
                }
              });
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (output.isBlank()) {
        throw new IOException(new String(process.getErrorStream().readAllBytes(), UTF_8));
      }
      return output;
    } catch (IOException e) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "%s failed: %s",
          Path.of(command.getFirst()).getFileName(),
          Excerpt.of(String.valueOf(e.getMessage()), 300));
    }
  }

  /** Waits for the first try, and refuses with its cause. */
  void awaitReady() {
    var _ = first.completeOnTimeout(None.NONE, READY_WITHIN_SECONDS, TimeUnit.SECONDS).join();
    synchronized (this) {
      if (!up) {
        throw ErrorCode.NOT_AVAILABLE.because("%s", requireNonNullElse(problem, cause()));
      }
    }
  }

  /** Says why it is down, if it is. */
  synchronized @Nullable String problem() {
    return up || problem != null
        ? problem
        : "The tunnel is still connecting" + (said.isEmpty() ? "" : ": " + said.getLast());
  }

  private void keep() {
    Duration wait = FIRST_WAIT;
    try {
      while (true) {
        long began = System.nanoTime();
        String why = runOnce();
        synchronized (this) {
          if (closed) {
            return;
          }
          up = false;
        }
        if (!why.equals(problem)) {
          LOG.log(Level.WARNING, "A tunnel is down, and is tried again. {0}", why);
        }
        problem = why;
        first.complete(None.NONE);
        wait =
            System.nanoTime() - began > LONGEST_WAIT.toNanos()
                ? FIRST_WAIT
                : Collections.min(List.of(wait.multipliedBy(2), LONGEST_WAIT));
        Thread.sleep(wait);
      }
    } catch (InterruptedException closing) {
      // Its owner has closed it.
    }
  }

  private String runOnce() {
    try {
      Process started;
      synchronized (this) {
        if (closed) {
          return "closed";
        }
        said.clear();
        started =
            new ProcessBuilder(
                    Stream.concat(
                            Stream.of("/bin/sh", "-c", LEASH, "stayline-tunnel"),
                            program.command().stream())
                        .toList())
                .directory(new File("/"))
                .redirectErrorStream(true)
                .start();
        process = started;
      }
      try (BufferedReader lines = started.inputReader(UTF_8)) {
        for (String line; (line = lines.readLine()) != null; ) {
          heard(Excerpt.of(line, 300));
          if (program.refused().test(line.strip())) {
            started.toHandle().destroy();
          }
        }
      } finally {
        started.getOutputStream().close();
      }
      return cause();
    } catch (IOException e) {
      return String.valueOf(e.getMessage());
    }
  }

  private synchronized void heard(String line) {
    if (program.ready().matcher(line).find()) {
      said.clear();
      up = true;
      problem = null;
      first.complete(None.NONE);
    } else if (!line.isEmpty()) {
      said.addLast(line);
      if (said.size() > KEPT_LINES) {
        said.removeFirst();
      }
    }
  }

  private synchronized String cause() {
    return program.explain().apply(List.copyOf(said));
  }

  /** Waits a moment for the program to go, so that its port is free for the next. */
  void close() {
    Process last;
    synchronized (this) {
      closed = true;
      last = process;
    }
    keeper.interrupt();
    first.complete(None.NONE);
    if (last != null) {
      last.destroy();
      var _ = last.onExit().completeOnTimeout(last, 2, TimeUnit.SECONDS).join();
    }
  }
}
