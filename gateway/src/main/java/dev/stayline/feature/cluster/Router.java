package dev.stayline.feature.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Routing;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.connection.Peer;
import dev.stayline.core.connection.Pipe;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.ConnectionOperations.Switch;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.HostOperations.MoveSession;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.operation.RoomOperations.IssuedGrant;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.operation.RoomOperations.RoomDetail;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.TransferOperations.OnChannel;
import dev.stayline.protocol.operation.TransferOperations.Tunnel;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends a call to the host that must carry it out: a session's own, or the one that keeps the
 * rooms. What only reads the store is answered here. A connection's calls start in the order in
 * which they came, wherever they go.
 *
 * @param ownRelay the address of this host's {@code /moq}, which leads to the keeper's
 */
public record Router(
    Core core, Cluster cluster, Placement placement, Supplier<RelayAddress> ownRelay)
    implements Routing {
  private static final long RESEND_EVERY_MILLIS = 250;

  @Override
  public void requireCurrentDevices(Device device) {
    if (!device.equals(Device.LOCAL)) {
      cluster.hosts().requireCurrent();
    }
  }

  @Override
  public <I extends Record, O extends Record> CompletableFuture<O> run(
      Operation<I, O> operation, I input, Call call, Supplier<CompletableFuture<O>> here) {
    if (operation.runsOn(input) != RunsOn.ANY_HOST_WITHOUT_STORE) {
      requireCurrentDevices(call.device());
    }
    boolean forwarded = call.device().via() != null;
    if (forwarded && input instanceof CreateSession) {
      return placement.counted(here);
    }
    Supplier<CompletableFuture<StoredHost>> find =
        forwarded ? null : searchFor(operation, input, call);
    Function<StoredHost, CompletableFuture<O>> start =
        host ->
            !cluster.hosts().isSelf(host)
                ? elsewhere(host, operation, input, call, here)
                : input instanceof CreateSession ? placement.counted(here) : here.get();
    ClientConnection connection = call.clientConnection();
    CompletableFuture<O> result;
    if (connection == null) {
      result = find == null ? here.get() : find.get().thenCompose(start);
    } else {
      result = find == null ? connection.inOrder(here) : connection.inOrder(find, start);
    }
    if (!forwarded && input instanceof CreateSession request) {
      var _ = result.whenComplete((_, _) -> placement.finished(request));
    }
    return result;
  }

  /** Returns how to find a call's host, or null if any host can carry it out. */
  private <I extends Record> @Nullable Supplier<CompletableFuture<StoredHost>> searchFor(
      Operation<I, ?> operation, I input, Call call) {
    Hosts hosts = cluster.hosts();
    RunsOn where = operation.runsOn(input);
    if (where == RunsOn.ROOM_HOST) {
      return () -> core.read(this::keeper);
    }
    if (input instanceof CreateSession request) {
      return () -> placement.place(request, call.device());
    }
    if (input instanceof MoveSession(String _, String name, Boolean _)) {
      return name == null ? null : () -> core.read(() -> hosts.named(name));
    }
    String id = where == RunsOn.SESSION_HOST ? operation.sessionOf(input) : null;
    return id == null ? null : () -> core.read(() -> placement.hostOf(id).orElseGet(hosts::self));
  }

  private StoredHost keeper() {
    return cluster.hosts().known().stream()
        .filter(host -> host.keepsRooms() && host.live())
        .findFirst()
        .or(() -> cluster.hosts().refresh().stream().filter(StoredHost::keepsRooms).findFirst())
        .orElseThrow(() ->
            ErrorCode.HOST_UNREACHABLE.because(
                "The rooms are passing to another host; try again shortly"));
  }

  private <I extends Record, O extends Record> CompletableFuture<O> elsewhere(
      StoredHost host,
      Operation<I, O> operation,
      I input,
      Call call,
      Supplier<CompletableFuture<O>> here) {
    HostConnections connections = cluster.connections();
    Peer peer = call.clientConnection() == null ? null : call.clientConnection().peer();
    if (input instanceof Attach || input instanceof Switch) {
      return here.get()
          .thenApply(result -> {
            Snapshot snapshot = (Snapshot) result;
            connections.bind(
                host, requireNonNull(peer), snapshot.session().sessionId(), snapshot.mode());
            return result;
          });
    }
    if (call.clientConnection() != null && input instanceof AboutSession about) {
      // The session may have moved since the connection attached to it.
      call.clientConnection()
          .modeIn(about.sessionId())
          .ifPresent(mode -> connections.bind(host, requireNonNull(peer), about.sessionId(), mode));
    }
    if (input instanceof OnChannel transfer) {
      Pipe pipe =
          call.pipe(
              transfer.channel(),
              transfer instanceof Tunnel
                  ? Tunnel.PATIENCE_MILLIS
                  : core.limits().millis(Limit.DROP_SILENT_AFTER));
      try {
        IntFunction<I> onChannel = channel -> operation.input().cast(transfer.on(channel));
        return connections.transfer(host, call.device(), peer, operation, onChannel, pipe);
      } catch (StaylineException e) {
        pipe.close(e.failure());
        throw e;
      }
    }
    if (input instanceof SendPrompt prompt && host.live()) {
      long deadline =
          System.nanoTime()
              + TimeUnit.MILLISECONDS.toNanos(2 * core.limits().millis(Limit.HOST_LEASE));
      return forwardWithRetries(host, prompt.identified(), call, deadline)
          .thenApply(operation.output()::cast);
    }
    return forward(host, operation, input, call)
        .thenApply(value -> operation.output().cast(withOwnRelay(value)));
  }

  private <I extends Record, O extends Record> CompletableFuture<O> forward(
      StoredHost host, Operation<I, O> operation, I input, Call call) {
    ClientConnection connection = call.clientConnection();
    return connection == null
        ? call.whileWanted(cluster.calls().call(host, call.device(), operation, input))
        : cluster.connections().call(host, connection.peer(), operation, input, call.withdrawn());
  }

  /**
   * A prompt whose answer was lost is sent again under its id, so that a host's restart does not
   * make a person send it twice.
   */
  private CompletableFuture<PromptStored> forwardWithRetries(
      StoredHost host, SendPrompt prompt, Call call, long deadline) {
    return completedFuture(host)
        .thenCompose(_ -> forward(host, TurnOperations.PROMPT, prompt, call))
        .exceptionallyCompose(failure -> {
          if (!Futures.failedWith(ErrorCode.HOST_UNREACHABLE, failure)
              || call.gone().isDone()
              || call.withdrawn().isDone()) {
            return failedFuture(failure);
          }
          if (System.nanoTime() - deadline > 0) {
            throw ErrorCode.HOST_UNREACHABLE.because(
                "The host %s has stopped answering, and may or may not have stored the prompt. Repeat it with the submissionId %s, or look in the history first",
                host.name(), prompt.submissionId());
          }
          return completedFuture(host.id())
              .thenComposeAsync(
                  id ->
                      forwardWithRetries(
                          cluster.hosts().find(id).orElse(host), prompt, call, deadline),
                  CompletableFuture.delayedExecutor(RESEND_EVERY_MILLIS, TimeUnit.MILLISECONDS));
        });
  }

  /** The client may have no way to the keeper, or to its UDP port. */
  private Record withOwnRelay(Record result) {
    return switch (result) {
      case IssuedGrant grant when grant.relay() != null && grant.relay().builtIn() ->
          grant.at(ownRelay.get());
      case RoomDetail room when room.relay() != null && room.relay().builtIn() ->
          room.at(ownRelay.get());
      default -> result;
    };
  }
}
