package dev.stayline.feature.workspace;

import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.store.Journal;
import dev.stayline.protocol.operation.AboutWorkspace;
import dev.stayline.protocol.operation.Operation;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a call's work on a workspace off the event loop. */
public record FileWork(Workspaces workspaces, BlockingWork blocking, Journal journal) {
  /** Work on the workspace that a call names. */
  public interface Task<T> {
    T run(Workspace workspace) throws IOException, InterruptedException;
  }

  /** The same, with one more argument. */
  interface TaskWith<I, O> {
    O run(Workspace workspace, I argument) throws IOException, InterruptedException;
  }

  /**
   * Makes the handler of an operation that only reads. Failures are said to be about {@code
   * subject}.
   */
  <I extends Record & AboutWorkspace, O extends Record> void addRead(
      Catalogue catalogue,
      Operation<I, O> operation,
      Function<I, @Nullable String> subject,
      TaskWith<I, O> task) {
    catalogue.add(
        operation,
        (in, call) -> read(call, in, subject.apply(in), workspace -> task.run(workspace, in)));
  }

  public <T> CompletableFuture<T> read(
      Call call, AboutWorkspace about, @Nullable String subject, Task<T> task) {
    return blocking.read(call, subject, in(call, about, task));
  }

  /** As {@link BlockingWork#change}. */
  public <T> CompletableFuture<T> change(
      Call call, AboutWorkspace about, String subject, Task<T> task) {
    return blocking.change(call, subject, in(call, about, task));
  }

  /** As {@link BlockingWork#change}, with a line in the audit trail. */
  public <T> CompletableFuture<T> change(
      Call call,
      AboutWorkspace about,
      String subject,
      String action,
      Function<T, String> detail,
      Task<T> task) {
    return change(
        call,
        about,
        subject,
        workspace -> {
          T result = task.run(workspace);
          String what = detail.apply(result) + " in " + workspace.root();
          journal.write(call.device().audit(action, null, about.sessionId(), what)).join();
          return result;
        });
  }

  <T> Jobs.Work<T> in(Call call, AboutWorkspace about, Task<T> task) {
    return () -> {
      try (Workspace workspace = workspaces.enter(about, call.device())) {
        return task.run(workspace);
      }
    };
  }
}
