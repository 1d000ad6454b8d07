package dev.stayline.core.catalogue;

import dev.stayline.core.access.Device;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.connection.Pipe;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a call, on which connection, and whether they still want it.
 *
 * @param clientConnection null on a door that has no lasting connection
 * @param withdrawn completes if the caller withdraws the request; most handlers finish regardless
 * @param gone completes if the caller disconnects before the reply
 * @param pipe given by a door that carries a transfer's bytes in its own way
 */
public record Call(
    Device device,
    @Nullable ClientConnection clientConnection,
    CompletableFuture<None> withdrawn,
    CompletableFuture<None> gone,
    @Nullable Pipe pipe) {
  public Call(Device device, @Nullable ClientConnection clientConnection) {
    this(device, clientConnection, new CompletableFuture<>());
  }

  public Call(
      Device device,
      @Nullable ClientConnection clientConnection,
      CompletableFuture<None> withdrawn) {
    this(device, clientConnection, withdrawn, new CompletableFuture<>(), null);
  }

  public String by() {
    return device.id();
  }

  /** Makes work that may take any time give up when the request is withdrawn. */
  public <T> CompletableFuture<T> withdrawable(CompletableFuture<T> work) {
    var _ = withdrawn.thenRun(() -> work.cancel(false));
    return work;
  }

  /** As {@link #withdrawable}, for work that is of no use once its caller has gone. */
  public <T> CompletableFuture<T> whileWanted(CompletableFuture<T> work) {
    var _ = gone.thenRun(() -> work.cancel(false));
    return withdrawable(work);
  }

  public ClientConnection connection() {
    if (clientConnection == null) {
      throw ErrorCode.NEEDS_CONNECTION.because(
          "This operation needs a lasting connection, such as /rpc. Over HTTP, GET /api/v1/session.events follows a session, and /api/v1/file moves files");
    }
    return clientConnection;
  }

  public Pipe pipe(int channel, long patienceMillis) {
    return pipe != null ? pipe : connection().channels().openToGateway(channel, patienceMillis);
  }
}
