package dev.stayline.feature.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.feature.sandbox.SandboxOperations.ExecOutput;
import dev.stayline.feature.sandbox.SandboxOperations.ExecStarted;
import dev.stayline.feature.sandbox.SandboxOperations.ReadExec;
import dev.stayline.feature.sandbox.SandboxOperations.StartExec;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The commands that owners run as an agent would. Thread-safe. */
final class Execs implements AutoCloseable {
  private static final int MAX_RUNNING = 32;
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(1);

  private final Core core;
  private final Map<String, RunningExec> running = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

  Execs(Core core) {
    this.core = core;
  }

  void addTo(Catalogue catalogue) {
    catalogue.add(SandboxOperations.EXEC, this::start);
    catalogue.add(
        SandboxOperations.READ_EXEC,
        (in, _) -> CompletableFuture.supplyAsync(() -> read(in), threads));
    core.every(10, () -> endAll(exec -> exec.isUnreadFor(ABANDONED_AFTER)));
    core.feeds().onDeletion(sessionId -> endAll(exec -> exec.sessionId().equals(sessionId)));
  }

  private CompletableFuture<ExecStarted> start(StartExec request, Call call) {
    if (running.size() >= MAX_RUNNING) {
      throw ErrorCode.QUEUE_FULL.because("%d commands are running already", MAX_RUNNING);
    }
    String id = Ids.next();
    byte[] input = requireNonNullElse(request.input(), "").getBytes(UTF_8);
    // The shim keeps standard input open.
    String script =
        input.length == 0 ? "exec \"$@\" </dev/null" : "head -c " + input.length + " | \"$@\"";
    List<String> command =
        Stream.concat(Stream.of("/bin/sh", "-c", script, "stayline"), request.command().stream())
            .toList();
    // Its arguments may hold a secret.
    Write audit =
        call.device()
            .audit(
                "exec.started",
                null,
                request.sessionId(),
                OneLine.of(request.command().getFirst()));
    return core.sessions()
        .launchOf(request.sessionId(), command, id, true)
        .thenCompose(launch -> core.journal().write(audit).thenApply(_ -> launch))
        .thenCompose(launch ->
            core.work()
                .change(
                    call,
                    "the command",
                    () -> {
                      running.put(
                          id, new RunningExec(core, request.sessionId(), id, launch, input));
                      return new ExecStarted(
                          id,
                          launch.confined() == null
                              ? SandboxKind.OFF
                              : launch.confined().confiner().kind());
                    }));
  }

  private ExecOutput read(ReadExec request) {
    RunningExec exec = running.get(request.execId());
    if (exec == null || !exec.sessionId().equals(request.sessionId())) {
      throw ErrorCode.NOT_FOUND.because(
          "That command is over: it has ended, or the gateway has been restarted");
    }
    try {
      ExecOutput output = exec.read(Boolean.TRUE.equals(request.stop()));
      if (output.exitCode() != null) {
        endAll(exec::equals);
      }
      return output;
    } catch (IOException | InterruptedException e) {
      throw ErrorCode.STORAGE_FAILED.because("The command's output cannot be read: %s", e);
    }
  }

  private void endAll(Predicate<RunningExec> which) {
    running.forEach((id, exec) -> {
      if (which.test(exec) && running.remove(id, exec)) {
        exec.end();
      }
    });
  }

  @Override
  public void close() {
    endAll(_ -> true);
    threads.shutdownNow();
  }
}
