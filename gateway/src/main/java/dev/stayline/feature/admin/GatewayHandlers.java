package dev.stayline.feature.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.Reporting;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.terminal.Terminals;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Capabilities;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStatus;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStopping;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.ProofOperations.GatewayKey;
import dev.stayline.protocol.operation.UpkeepOperations;
import dev.stayline.protocol.operation.UpkeepOperations.Reloaded;
import dev.stayline.protocol.proof.VerifyingKey;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The handlers of the operations on the gateway itself. */
public record GatewayHandlers(Core core, String startedAt) {
  public static final Declarations DECLARATIONS =
      Declarations.of(GatewayOperations.class, UpkeepOperations.class);

  /** {@code reload} reads the configuration again, and blocks. */
  public static void install(
      Core core, List<Class<? extends OperationGroup>> groups, Supplier<Reloaded> reload) {
    GatewayHandlers handlers =
        new GatewayHandlers(core, Instant.now().truncatedTo(ChronoUnit.MILLIS).toString());
    Catalogue catalogue = core.catalogue();
    catalogue.addImmediate(
        ConnectionOperations.HELLO,
        (in, call) -> core.connections().reconnections.greet(call.connection().peer(), in));
    catalogue.add(GatewayOperations.PING, (_, _) -> completedFuture(None.NONE));
    catalogue.add(GatewayOperations.STATUS, (_, call) -> handlers.status(call.device()));
    catalogue.add(
        GatewayOperations.STOP,
        (in, call) -> handlers.stop(Boolean.TRUE.equals(in.agents()), call.by()));
    catalogue.add(GatewayOperations.DOCTOR, (_, _) -> core.read(new Doctor(core)::examine));
    catalogue.addImmediate(
        GatewayOperations.CAPABILITIES,
        (_, _) -> capabilities(groups, catalogue.operations(), core.reporting()));
    catalogue.addImmediate(ProofOperations.KEY, (_, _) -> handlers.key());
    catalogue.add(UpkeepOperations.RELOAD, (_, call) -> handlers.reload(reload, call.device()));
    catalogue.add(
        UpkeepOperations.METRICS,
        (_, call) -> core.work().read(call, "the metrics", () -> new MetricsReport(core).take()));
  }

  private GatewayKey key() {
    List<String> keys = core.keys().all().stream().map(VerifyingKey::hex).toList();
    return new GatewayKey(keys.getFirst(), keys);
  }

  private CompletableFuture<GatewayStatus> status(Device caller) {
    List<Check> reach = caller.role() == Role.OWNER ? core.reporting().reach() : List.of();
    return core.lifetime()
        .url()
        .thenApplyAsync(
            url ->
                new GatewayStatus(
                    Release.VERSION,
                    core.lifetime().bootId(),
                    pid(),
                    url,
                    startedAt,
                    core.runningAgents(),
                    reach.isEmpty() ? null : reach),
            core.readers());
  }

  private CompletableFuture<Reloaded> reload(Supplier<Reloaded> reload, Device device) {
    return core.read(() -> {
      Reloaded outcome = reload.get();
      String applied = String.join(", ", outcome.applied());
      // The change stands whether or not it can be recorded.
      var _ = core.journal().write(device.audit("gateway.reloaded", null, null, applied));
      return outcome;
    });
  }

  /** Lists a group only when every one of its operations has a handler. */
  static Capabilities capabilities(
      List<Class<? extends OperationGroup>> all,
      List<Operation<?, ?>> installed,
      Reporting others) {
    Stream<Capability> groups =
        all.stream()
            .filter(group -> installed.containsAll(Operation.allIn(group)))
            .map(GatewayHandlers::capability);
    return new Capabilities(
        ConnectionOperations.PROTOCOL_VERSION,
        others.generation(),
        Stream.concat(groups, others.capabilities()).toList());
  }

  private static Capability capability(Class<?> group) {
    OperationGroup.Listed listed = requireNonNull(group.getAnnotation(OperationGroup.Listed.class));
    return new Capability(
        listed.as(),
        1,
        listed.critical(),
        Operation.allIn(group).stream().map(Operation::name).toList());
  }

  private CompletableFuture<GatewayStopping> stop(boolean agents, String by) {
    core.lifetime().turnClientsAway();
    CompletableFuture<GatewayStopping> reply = new CompletableFuture<>();
    var _ =
        core.read(core::runningAgents)
            .thenCompose(before ->
                (agents ? endAgents(by) : completedFuture(None.NONE))
                    .thenCompose(_ -> core.read(core::runningAgents))
                    .thenApply(
                        left -> new GatewayStopping(pid(), agents ? before - left : 0, left)))
            // The reply is on its way to the connection before the connection is told to close.
            .whenComplete(
                Futures.into(reply)
                    .andThen((_, _) -> core.lifetime().stopRequested().complete(None.NONE)));
    return reply;
  }

  private CompletableFuture<None> endAgents(String by) {
    Terminals terminals = core.terminals();
    return core.work()
        .jobs()
        .run("terminals", "the terminals", null, () -> terminals.end(terminals.matching(_ -> true)))
        .thenCombine(core.sessions().halt(by), (_, done) -> done);
  }

  private static long pid() {
    return ProcessHandle.current().pid();
  }
}
