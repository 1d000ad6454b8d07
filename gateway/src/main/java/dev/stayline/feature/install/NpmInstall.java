package dev.stayline.feature.install;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.Core;
import dev.stayline.core.agent.NpmPackage;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.operation.InstallOperations.InstallProgress;
import dev.stayline.protocol.operation.InstallOperations.InstallState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One run of npm. It works in a scratch folder, which takes its place only when it is whole.
 * Thread-safe.
 */
final class NpmInstall {
  private static final int WITHIN_MINUTES = 15;
  private static final int MAX_ERROR_LINES = 6;

  final CompletableFuture<None> ended = new CompletableFuture<>();
  private final Core core;
  private final Path npm;
  private final String agent;
  private final NpmPackage wanted;
  private volatile InstallProgress progress;
  private volatile @Nullable Process process;

  NpmInstall(Core core, Path npm, String agent, NpmPackage wanted) {
    this.core = core;
    this.npm = npm;
    this.agent = agent;
    this.wanted = wanted;
    progress = new InstallProgress(agent, InstallState.RUNNING, "Getting " + wanted.pinned());
  }

  InstallProgress progress() {
    return progress;
  }

  /** Blocks. */
  void run() {
    Path target = wanted.folderIn(core.home(), agent);
    try {
      if (!Files.exists(target)) {
        Path work = Files.createTempDirectory(core.home().path(HomeEntry.SCRATCH), "install");
        try {
          fetchInto(work);
          Files.createDirectories(core.home().path(HomeEntry.ADAPTERS));
          Files.move(work, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
          Trees.delete(work);
        }
      }
      progress =
          new InstallProgress(
              agent, InstallState.DONE, "%s is installed (%s)".formatted(agent, wanted.pinned()));
    } catch (IOException | InterruptedException | RuntimeException e) {
      progress =
          new InstallProgress(
              agent,
              InstallState.FAILED,
              "%s was not installed. %s".formatted(agent, e.getMessage()));
    } finally {
      ended.complete(None.NONE);
    }
  }

  private void fetchInto(Path work) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
                npm.toString(),
                "install",
                "--prefix",
                work.toString(),
                "--save-exact",
                "--engine-strict",
                "--no-audit",
                "--no-fund",
                "--no-update-notifier",
                "--loglevel=http",
                "--ignore-scripts=" + !wanted.needsScripts(),
                wanted.pinned())
            .directory(work.toFile())
            .redirectErrorStream(true);
    builder.environment().put("PATH", core.roster().searchPath());
    builder.environment().keySet().removeAll(core.providers().blanks().keySet());
    Process started = builder.start();
    process = started;
    started.getOutputStream().close();
    var _ =
        ended
            .copy()
            .completeOnTimeout(None.NONE, WITHIN_MINUTES, TimeUnit.MINUTES)
            .thenRun(this::stop);
    List<String> errors = new ArrayList<>();
    int fetched = 0;
    try (BufferedReader lines = started.inputReader(UTF_8)) {
      for (String line; (line = lines.readLine()) != null; ) {
        if (line.startsWith("npm http")) {
          progress =
              new InstallProgress(
                  agent,
                  InstallState.RUNNING,
                  "Getting %s: %d downloads so far".formatted(wanted.pinned(), ++fetched));
        } else if (!line.isBlank()
            && !line.startsWith("npm warn")
            && errors.size() < MAX_ERROR_LINES) {
          errors.add(Excerpt.of(line.replaceFirst("^npm (error|ERR!)", ""), 200));
        }
      }
    }
    if (started.waitFor() != 0) {
      throw new IOException(
          errors.isEmpty()
              ? "npm was stopped, or took over %d minutes".formatted(WITHIN_MINUTES)
              : "npm says: " + String.join("; ", errors));
    }
  }

  void stop() {
    Process running = process;
    if (running != null && running.isAlive()) {
      running.descendants().forEach(ProcessHandle::destroy);
      running.destroy();
    }
  }
}
