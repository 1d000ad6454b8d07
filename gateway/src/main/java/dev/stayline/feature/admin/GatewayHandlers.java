package dev.stayline.feature.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.TrustedKeys;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.session.Sessions;
import dev.stayline.feature.module.Modules;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ModuleInfo;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Capabilities;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStatus;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStopping;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.NotifyOperations;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.ProcessOperations;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.ProofOperations.GatewayKey;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.RelayOperations;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.SearchOperations;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.UpkeepOperations;
import dev.stayline.protocol.operation.UpkeepOperations.Reloaded;
import dev.stayline.protocol.operation.VoiceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.proof.VerifyingKey;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The handlers of the operations on the gateway itself.
 *
 * @param running counts the running agents, and blocks
 * @param readers where the store is read, which blocks
 */
public record GatewayHandlers(
    Life life,
    Sessions sessions,
    TrustedKeys keys,
    Doctor doctor,
    IntSupplier running,
    Supplier<Reloaded> reload,
    Executor readers) {
  /** Each capability is a class of operations. */
  private record Family(String name, boolean critical, Class<?> declarations) {}

  private static final List<Family> FAMILIES =
      List.of(
          new Family("gateway", true, GatewayOperations.class),
          new Family("sessions", true, SessionOperations.class),
          new Family("turns", true, TurnOperations.class),
          new Family("events", true, EventOperations.class),
          new Family("control", false, ConnectionOperations.class),
          new Family("channels", false, ChannelOperations.class),
          new Family("processes", false, ProcessOperations.class),
          new Family("access", false, AccessOperations.class),
          new Family("policy", false, PolicyOperations.class),
          new Family("proof", false, ProofOperations.class),
          new Family("workspace", false, WorkspaceOperations.class),
          new Family("git", false, GitOperations.class),
          new Family("transfers", false, TransferOperations.class),
          new Family("search", false, SearchOperations.class),
          new Family("notifications", false, NotifyOperations.class),
          new Family("agents", false, AgentOperations.class),
          new Family("digests", false, DigestOperations.class),
          new Family("providers", false, ProviderOperations.class),
          new Family("voice", false, VoiceOperations.class),
          new Family("rooms", false, RoomOperations.class),
          new Family("relay", false, RelayOperations.class),
          new Family("hosts", false, HostOperations.class),
          new Family("upkeep", false, UpkeepOperations.class));

  /**
   * This run of the gateway.
   *
   * @param url known once the gateway listens
   * @param stopping set to turn new connections away
   * @param stopRequested completed to ask the gateway's owner to close it
   */
  public record Life(
      String bootId,
      CompletableFuture<String> url,
      AtomicBoolean stopping,
      CompletableFuture<None> stopRequested) {}

  public void addTo(Catalogue catalogue) {
    String startedAt = Instant.now().truncatedTo(ChronoUnit.MILLIS).toString();
    catalogue.addImmediate(
        ProofOperations.KEY,
        (_, _) ->
            new GatewayKey(
                keys.all().getFirst().hex(), keys.all().stream().map(VerifyingKey::hex).toList()));
    catalogue.add(
        UpkeepOperations.RELOAD,
        (_, call) ->
            CompletableFuture.supplyAsync(reload, readers)
                .thenApply(outcome -> {
                  // The change stands whether or not it can be recorded.
                  var _ =
                      doctor
                          .journal()
                          .write(
                              call.device()
                                  .did(
                                      "gateway.reloaded",
                                      null,
                                      null,
                                      String.join(", ", outcome.applied())));
                  return outcome;
                }));
    catalogue.add(GatewayOperations.PING, (_, _) -> completedFuture(None.NONE));
    catalogue.add(
        GatewayOperations.STATUS,
        (_, _) ->
            life.url()
                .thenApplyAsync(
                    at ->
                        new GatewayStatus(
                            Release.VERSION,
                            life.bootId(),
                            pid(),
                            at,
                            startedAt,
                            running.getAsInt()),
                    readers));
    catalogue.add(
        GatewayOperations.STOP, (in, call) -> stop(Boolean.TRUE.equals(in.agents()), call.by()));
    catalogue.add(
        GatewayOperations.AGENTS,
        (_, _) -> CompletableFuture.supplyAsync(doctor.roster()::list, readers));
    catalogue.add(
        GatewayOperations.DOCTOR,
        (_, _) -> CompletableFuture.supplyAsync(doctor::examine, readers));
    catalogue.addImmediate(
        GatewayOperations.CAPABILITIES,
        (_, _) ->
            withProviders(
                capabilities(catalogue.operations(), doctor.modules()), doctor.providers()));
  }

  /** These have no operations of their own, and say only that something is set up. */
  private static Capabilities withProviders(Capabilities others, Providers providers) {
    List<Capability> all = new ArrayList<>(others.capabilities());
    if (!providers.all().isEmpty()) {
      all.add(new Capability("model-bridge", 1, false, List.of()));
    }
    if (providers.all().stream().anyMatch(provider -> provider.settings().voice() != null)) {
      all.add(new Capability("realtime-voice", 1, false, List.of()));
    }
    return new Capabilities(
        others.protocolVersion(), others.generation() + providers.changes(), all);
  }

  /** Lists a capability only when every one of its operations has a handler. */
  static Capabilities capabilities(List<Operation<?, ?>> installed, Modules modules) {
    Stream<Capability> own =
        FAMILIES.stream()
            .filter(family -> installed.containsAll(Operation.allIn(family.declarations())))
            .map(family ->
                new Capability(
                    family.name(),
                    1,
                    family.critical(),
                    Operation.allIn(family.declarations()).stream().map(Operation::name).toList()));
    Stream<Capability> added =
        modules.list().stream()
            .filter(ModuleInfo::running)
            .map(module ->
                new Capability(
                    "module:" + module.name(),
                    1,
                    false,
                    module.methods().stream()
                        .map(method -> module.name() + "." + method.name())
                        .toList()));
    return new Capabilities(
        ConnectionOperations.PROTOCOL_VERSION,
        modules.generation(),
        Stream.concat(own, added).toList());
  }

  private CompletableFuture<GatewayStopping> stop(boolean agents, String by) {
    life.stopping().set(true);
    CompletableFuture<GatewayStopping> reply = new CompletableFuture<>();
    var _ =
        CompletableFuture.supplyAsync(running::getAsInt, readers)
            .thenCompose(before ->
                (agents ? sessions.halt(by) : completedFuture(None.NONE))
                    .thenApplyAsync(
                        _ -> {
                          int left = running.getAsInt();
                          return new GatewayStopping(pid(), agents ? before - left : 0, left);
                        },
                        readers))
            .whenComplete((stopping, failure) -> {
              // The reply is on its way to the connection before the connection is told to close.
              var _ =
                  failure == null ? reply.complete(stopping) : reply.completeExceptionally(failure);
              life.stopRequested().complete(None.NONE);
            });
    return reply;
  }

  private static long pid() {
    return ProcessHandle.current().pid();
  }
}
