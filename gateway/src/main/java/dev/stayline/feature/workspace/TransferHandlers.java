package dev.stayline.feature.workspace;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Devices;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.Pipe;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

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
            files
                .blocking()
                .change(
                    call,
                    in.path(),
                    files.in(call, in, workspace -> uploads.begin(workspace, in, call.device()))));
    catalogue.add(
        TransferOperations.SEND,
        (in, call) ->
            pump(
                call,
                in.channel(),
                "the upload",
                None.class,
                flow ->
                    files.in(
                        call,
                        in,
                        workspace -> uploads.receive(workspace, in, call.device(), flow))));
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
            files
                .blocking()
                .change(
                    call,
                    "the upload",
                    files.in(
                        call,
                        in,
                        workspace -> uploads.abort(workspace, in.transferId(), call.device()))));
    catalogue.add(
        TransferOperations.RECEIVE,
        (in, call) ->
            pump(
                call,
                in.channel(),
                in.path(),
                FileStat.class,
                flow -> files.in(call, in, workspace -> Downloads.send(workspace, in, flow))));
  }

  /** The call is answered when bytes are about to flow. A later failure closes the pipe instead. */
  private <T extends Record> CompletableFuture<T> pump(
      Call call, int channel, String subject, Class<T> type, Function<Flow, Jobs.Work<None>> work) {
    Pipe pipe = call.pipe(channel, files.blocking().limits().millis(Limit.DROP_SILENT_AFTER));
    CompletableFuture<T> reply = new CompletableFuture<>();
    AtomicBoolean opened = new AtomicBoolean();
    Flow flow =
        new Flow(
            pipe,
            result -> reply.complete(type.cast(result)),
            () -> devices.isActive(call.by()),
            opened);
    var _ =
        completedFuture(flow)
            .thenCompose(_ -> pumps.run(call.by(), subject, null, work.apply(flow)))
            .whenComplete((_, failure) -> {
              if (failure != null && !opened.get()) {
                reply.completeExceptionally(failure);
              }
              pipe.close(failure == null ? null : Catalogue.failureOf(failure));
            });
    return reply;
  }
}
