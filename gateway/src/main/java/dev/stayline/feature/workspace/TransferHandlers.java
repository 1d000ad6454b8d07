package dev.stayline.feature.workspace;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Devices;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.Pipe;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.operation.AboutWorkspace;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The handlers of uploads and downloads.
 *
 * @param pumps lanes apart from those for other work on files, since a transfer holds its thread
 *     for long
 */
public record TransferHandlers(FileWork files, Uploads uploads, Jobs pumps, Devices devices) {
  public void addTo(Catalogue catalogue) {
    catalogue.add(
        TransferOperations.BEGIN,
        (in, call) ->
            files.change(
                call, in, in.path(), workspace -> uploads.begin(workspace, in, call.device())));
    catalogue.add(
        TransferOperations.SEND,
        (in, call) ->
            pump(
                call,
                in,
                in.channel(),
                "the upload",
                None.class,
                (workspace, flow) -> uploads.receive(workspace, in, call.device(), flow)));
    catalogue.add(
        TransferOperations.FINISH,
        (in, call) ->
            files.change(
                call,
                in,
                "the upload",
                "file.written",
                FileStat::path,
                workspace -> uploads.finish(workspace, in.transferId(), call.device())));
    catalogue.add(
        TransferOperations.ABORT,
        (in, call) ->
            files.change(
                call,
                in,
                "the upload",
                workspace -> uploads.abort(workspace, in.transferId(), call.device())));
    catalogue.add(
        TransferOperations.RECEIVE,
        (in, call) ->
            pump(
                call,
                in,
                in.channel(),
                in.path(),
                FileStat.class,
                (workspace, flow) -> Downloads.send(workspace, in, flow)));
  }

  /** The call is answered when bytes are about to flow. A later failure closes the pipe instead. */
  private <T extends Record> CompletableFuture<T> pump(
      Call call,
      AboutWorkspace about,
      int channel,
      String subject,
      Class<T> type,
      FileWork.TaskWith<TransferPipe, None> work) {
    Pipe pipe = call.pipe(channel, files.blocking().limits().millis(Limit.DROP_SILENT_AFTER));
    CompletableFuture<T> reply = new CompletableFuture<>();
    AtomicBoolean opened = new AtomicBoolean();
    TransferPipe flow =
        new TransferPipe(
            pipe,
            result -> reply.complete(type.cast(result)),
            () -> devices.isActive(call.by()),
            opened);
    Jobs.Work<None> job = files.in(call, about, workspace -> work.run(workspace, flow));
    var _ =
        completedFuture(flow)
            .thenCompose(_ -> pumps.run(call.by(), subject, null, job))
            .whenComplete((_, failure) -> {
              if (failure != null && !opened.get()) {
                reply.completeExceptionally(failure);
              }
              pipe.close(failure == null ? null : Catalogue.failureOf(failure));
            });
    return reply;
  }
}
