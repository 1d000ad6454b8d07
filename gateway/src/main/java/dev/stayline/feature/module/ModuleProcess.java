package dev.stayline.feature.module;

import dev.stayline.core.Core;
import dev.stayline.ground.process.PipeCopier;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** Keeps one module's process running, and joins its standard input and output to a socket. */
final class ModuleProcess implements AutoCloseable {
  private static final Logger LOG = System.getLogger(ModuleProcess.class.getName());
  private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final ModuleSettings.ModuleSpec module;
  private final Core core;
  private final Path socket;
  private final Consumer<String> onEnd;
  private final Thread keeper;

  /** Tells {@code onEnd} why, each time that the process ends or cannot start. */
  ModuleProcess(Core core, ModuleSettings.ModuleSpec module, Path socket, Consumer<String> onEnd) {
    this.module = module;
    this.core = core;
    this.socket = socket;
    this.onEnd = onEnd;
    keeper = Thread.ofPlatform().name("module-" + module.name()).daemon().start(this::keep);
  }

  private void keep() {
    try {
      for (long pause = FIRST_PAUSE.toNanos();
          ;
          pause = Math.min(2 * pause, LONGEST_PAUSE.toNanos())) {
        long started = System.nanoTime();
        String why = runOnce();
        LOG.log(
            Level.WARNING,
            "The module {0} is down, and will be restarted: {1}",
            module.name(),
            why);
        onEnd.accept(why);
        pause =
            System.nanoTime() - started > LONGEST_PAUSE.toNanos() ? FIRST_PAUSE.toNanos() : pause;
        Thread.sleep(Duration.ofNanos(pause));
      }
    } catch (InterruptedException closed) {
      LOG.log(Level.DEBUG, "The module {0} has been stopped", module.name());
    }
  }

  private String runOnce() throws InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(module.command())
            .directory(core.home().folder().toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().putAll(core.providers().blanks());
    builder.environment().putAll(module.env());
    try (SocketChannel connection = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      Process process = builder.start();
      try {
        // A module that the gateway has hung up on, or that has closed its output, is of no more
        // use.
        CompletableFuture.anyOf(
                process.onExit(),
                PipeCopier.join(
                    process.getInputStream(), process.getOutputStream(), connection, true))
            .get();
        return process.waitFor(GRACE)
            ? "it exited with status " + process.exitValue()
            : "its connection ended";
      } finally {
        process.descendants().forEach(ProcessHandle::destroy);
        process.toHandle().destroy();
        if (!process.waitFor(GRACE)) {
          process.toHandle().destroyForcibly();
        }
      }
    } catch (IOException | ExecutionException e) {
      return String.valueOf(e.getMessage());
    }
  }

  @Override
  public void close() throws InterruptedException {
    keeper.interrupt();
    keeper.join();
  }
}
