package dev.stayline.feature.workspace;

import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Call;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.store.Journal;
import dev.stayline.protocol.operation.AboutWorkspace;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a call's work on a workspace off the event loop. */
record FileWork(Workspaces workspaces, BlockingWork blocking, Journal journal) {
  /** Work on the workspace that a call names. */
  interface Task<T> {
    T run(Workspace workspace) throws IOException, InterruptedException;
  }

  public <T> CompletableFuture<T> read(
      Call call, AboutWorkspace about, @Nullable String subject, Task<T> task) {
    return blocking.read(call, subject, in(call, about, task));
  }

  /** As {@link BlockingWork#change}, with a line in the audit trail. */
  public <T> CompletableFuture<T> change(
      Call call,
      AboutWorkspace about,
      String subject,
      String action,
      Function<T, String> detail,
      Task<T> task) {
    return blocking.change(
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
