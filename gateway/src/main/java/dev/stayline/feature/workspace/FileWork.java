package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.catalogue.Call;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.store.Journal;
import dev.stayline.protocol.operation.AboutWorkspace;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a call's work on files off the event loop, in its device's lane. */
public record FileWork(Workspaces workspaces, Jobs jobs, Journal journal, Limits limits) {
  /** Long enough for a commit's hooks, or a large checkout. */
  private static final Duration CHANGE_WITHIN = Duration.ofMinutes(10);

  /** Work on the workspace that a call names. */
  interface Task<T> {
    T run(Workspace workspace) throws IOException, InterruptedException;
  }

  Duration patience() {
    return Duration.ofMillis(limits.millis(Limit.FILES_WITHIN));
  }

  /** For work that changes nothing, and so stops when its caller withdraws it or goes. */
  public <T> CompletableFuture<T> read(Call call, @Nullable String subject, Jobs.Work<T> work) {
    return call.whileWanted(
        jobs.run(call.by(), requireNonNullElse(subject, "."), patience(), work));
  }

  public <T> CompletableFuture<T> read(
      Call call, AboutWorkspace about, @Nullable String subject, Task<T> task) {
    return read(call, subject, in(call, about, task));
  }

  /** For work that is finished whatever becomes of its caller. */
  public <T> CompletableFuture<T> change(Call call, String subject, Jobs.Work<T> work) {
    return jobs.run(call.by(), subject, CHANGE_WITHIN, work);
  }

  /** As {@link #change}, with a line in the audit trail. */
  public <T> CompletableFuture<T> change(
      Call call,
      AboutWorkspace about,
      String subject,
      String action,
      Function<T, String> detail,
      Task<T> task) {
    return change(
        call,
        subject,
        in(
            call,
            about,
            workspace -> {
              T result = task.run(workspace);
              journal
                  .write(
                      call.device()
                          .did(
                              action,
                              null,
                              about.sessionId(),
                              detail.apply(result) + " in " + workspace.root()))
                  .join();
              return result;
            }));
  }

  <T> Jobs.Work<T> in(Call call, AboutWorkspace about, Task<T> task) {
    return () -> {
      try (Workspace workspace = workspaces.enter(about, call.device())) {
        return task.run(workspace);
      }
    };
  }
}
