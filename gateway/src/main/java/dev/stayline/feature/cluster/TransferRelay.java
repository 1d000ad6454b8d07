package dev.stayline.feature.cluster;

import dev.stayline.client.DataChannel;
import dev.stayline.core.connection.Pipe;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.wire.Frame;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/**
 * Joins a client's transfer to a channel at the host that has the file. Each side waits for the
 * other's credit, so little is held here.
 */
final class TransferRelay<O extends Record> {
  private final Pipe pipe;
  private final CompletableFuture<O> reply = new CompletableFuture<>();
  private final CompletableFuture<None> ended = new CompletableFuture<>();

  TransferRelay(Operation<?, O> operation, Pipe pipe, CompletableFuture<DataChannel> opening) {
    this.pipe = pipe;
    var _ =
        opening
            .thenAccept(channel -> {
              O result = Json.MAPPER.treeToValue(channel.openedWith(), operation.output());
              pipe.open(() -> reply.complete(result));
              Thread.ofVirtual().name("splice").start(() -> toClient(channel));
              boolean tunnel = TransferOperations.Tunnel.class.isAssignableFrom(operation.input());
              if (tunnel) {
                var _ = pipe.over().thenRunAsync(channel::close);
              }
              if (tunnel || operation.equals(TransferOperations.SEND)) {
                Thread.ofVirtual().name("splice").start(() -> toHost(channel));
              }
            })
            .exceptionally(failure -> {
              reply.completeExceptionally(failure);
              end(ErrorCode.CANCELLED.code());
              return null;
            });
  }

  CompletableFuture<O> reply() {
    return reply;
  }

  CompletableFuture<None> ended() {
    return ended;
  }

  private void toClient(DataChannel channel) {
    try (channel) {
      while (!ended.isDone()) {
        switch (channel.receive()) {
          case DataChannel.Data(ByteBuffer bytes) when !pipe.send(bytes) ->
              end(ErrorCode.CANCELLED.code());
          case DataChannel.Closed(String reason) -> end(reason);
          default -> {}
        }
      }
    } catch (InterruptedException e) {
      end(ErrorCode.CANCELLED.code());
    }
  }

  /** The host closes the channel, once it has written what it was sent. */
  private void toHost(DataChannel channel) {
    try {
      for (ByteBuffer bytes; (bytes = pipe.take()) != null; ) {
        while (bytes.hasRemaining()) {
          byte[] part = new byte[Math.min(bytes.remaining(), Frame.MAX_PAYLOAD_BYTES)];
          bytes.get(part);
          channel.send(part);
        }
      }
      channel.emit(TransferOperations.END, None.NONE);
    } catch (StaylineException | InterruptedException closedByTheHost) {
      channel.close(ErrorCode.CANCELLED.code());
    }
  }

  private void end(String reason) {
    ErrorCode code =
        Arrays.stream(ErrorCode.values())
            .filter(known ->
                known != ErrorCode.CONNECTION_LOST && known.code().equalsIgnoreCase(reason))
            .findFirst()
            .orElse(ErrorCode.HOST_UNREACHABLE);
    pipe.close(
        reason.isEmpty()
            ? null
            : code.because("The transfer ended at the session's host with '%s'", reason).failure());
    ended.complete(None.NONE);
  }
}
