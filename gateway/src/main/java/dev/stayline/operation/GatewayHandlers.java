package dev.stayline.operation;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.access.Devices;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStatus;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStopping;
import dev.stayline.protocol.operation.None;
import dev.stayline.roster.Roster;
import dev.stayline.session.Sessions;
import dev.stayline.store.Store;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The handlers of the operations on the gateway itself.
 *
 * @param url known once the gateway listens
 * @param stop asks the gateway's owner to close it
 */
public record GatewayHandlers(
    Sessions sessions,
    Store store,
    Roster roster,
    Devices devices,
    Executor readers,
    CompletableFuture<String> url,
    Runnable stop) {

  public void addTo(Catalogue catalogue) {
    String bootId = Ids.next();
    String startedAt = Instant.now().truncatedTo(ChronoUnit.MILLIS).toString();
    catalogue.add(GatewayOperations.PING, (_, _) -> completedFuture(None.NONE));
    catalogue.add(
        GatewayOperations.STATUS,
        (_, _) ->
            url.thenApplyAsync(
                at ->
                    new GatewayStatus(
                        Release.VERSION, bootId, pid(), at, startedAt, runningAgents()),
                readers));
    catalogue.add(GatewayOperations.STOP, (in, _) -> stop(Boolean.TRUE.equals(in.agents())));
    catalogue.add(
        GatewayOperations.AGENTS, (_, _) -> CompletableFuture.supplyAsync(roster::list, readers));
    catalogue.add(
        GatewayOperations.CREATE_TOKEN,
        (in, _) -> devices.issue(in.name(), requireNonNullElse(in.role(), Role.OWNER)));
  }

  /** Blocks. */
  public int runningAgents() {
    return (int) store.activeSessions().stream().filter(row -> row.processId() != null).count();
  }

  private CompletableFuture<GatewayStopping> stop(boolean agents) {
    CompletableFuture<GatewayStopping> reply = new CompletableFuture<>();
    var _ =
        CompletableFuture.supplyAsync(this::runningAgents, readers)
            .thenCompose(before ->
                (agents ? sessions.halt() : completedFuture(None.NONE))
                    .thenApplyAsync(
                        _ -> {
                          int left = runningAgents();
                          return new GatewayStopping(pid(), agents ? before - left : 0, left);
                        },
                        readers))
            .whenComplete((stopping, failure) -> {
              // The reply is on its way to the connection before the connection is told to close.
              var _ =
                  failure == null ? reply.complete(stopping) : reply.completeExceptionally(failure);
              stop.run();
            });
    return reply;
  }

  private static long pid() {
    return ProcessHandle.current().pid();
  }
}
