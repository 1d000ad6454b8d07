package dev.stayline.feature.rawprocess;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.RawProcesses;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProcessOperations;
import dev.stayline.protocol.operation.ProcessOperations.AsOwner;
import dev.stayline.protocol.operation.ProcessOperations.Footprint;
import dev.stayline.protocol.operation.ProcessOperations.HeldSession;
import dev.stayline.protocol.operation.ProcessOperations.PassThrough;
import dev.stayline.protocol.operation.ProcessOperations.PassedBack;
import dev.stayline.protocol.operation.ProcessOperations.ProcessInfo;
import dev.stayline.protocol.operation.ProcessOperations.ProcessList;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The handlers of the operations on raw processes. */
public record ProcessHandlers(Core core, RawProcesses processes, ProcessOwners owners) {
  public static final Declarations DECLARATIONS = Declarations.of(ProcessOperations.class);

  public static void install(Core core) {
    ProcessOwners owners = new ProcessOwners();
    core.feeds().onEnd(owners::forget);
    new ProcessHandlers(core, new RawProcesses(core.sessions()), owners).addTo(core.catalogue());
  }

  private void addTo(Catalogue catalogue) {
    catalogue.add(
        ProcessOperations.START,
        (in, call) -> take(in, call, () -> processes.start(in, call.by())));
    catalogue.add(
        ProcessOperations.ADOPT,
        (in, call) -> take(in, call, () -> processes.adopt(in.processId(), call.by())));
    catalogue.add(
        ProcessOperations.WRITE, (in, call) -> processes.write(owned(in, call), call.by()));
    catalogue.add(ProcessOperations.CALL, this::call);
    catalogue.add(
        ProcessOperations.STOP,
        (in, call) -> processes.stop(owned(in, call).processId(), call.by()));
    catalogue.add(ProcessOperations.LIST, (in, _) -> core.read(() -> list(in.agentSessionId())));
  }

  private <T> CompletableFuture<T> take(
      AsOwner request, Call call, Supplier<CompletableFuture<T>> work) {
    Consumer<Boolean> taken = owners.take(request, call.connection().peer());
    return work.get().whenComplete((_, failure) -> taken.accept(failure == null));
  }

  private <T extends AsOwner> T owned(T request, Call call) {
    owners.require(request, call.connection().peer());
    return request;
  }

  /** Withdrawing the call is passed on to the agent, whose reply still ends it. */
  private CompletableFuture<PassedBack> call(PassThrough request, Call call) {
    CompletableFuture<PassedBack> reply = processes.call(owned(request, call), call.by());
    if (request.id() != null) {
      JsonNode params = Json.object().set("requestId", request.id());
      PassThrough cancel =
          new PassThrough(request.processId(), RpcMessage.CANCEL, null, params, null);
      var _ = call.withdrawn().thenCompose(_ -> processes.call(cancel, call.by()));
    }
    return reply;
  }

  private ProcessList list(@Nullable String agentSessionId) {
    List<SessionRow> rows =
        core.store().activeSessions().stream().filter(row -> row.processId() != null).toList();
    Map<String, Footprint> footprints =
        core.supervisor()
            .measure(rows.stream().map(row -> requireNonNull(row.processId())).toList());
    List<ProcessInfo> found = new ArrayList<>();
    for (SessionRow row : rows) {
      SessionSummary session = row.summary();
      List<HeldSession> held =
          core.store().session(session.sessionId()).map(RawProcesses::heldBy).orElse(List.of());
      Optional<ProcessOwners.Owner> owner = owners.of(session.sessionId());
      if (agentSessionId == null
          || held.stream().anyMatch(each -> each.agentSessionId().equals(agentSessionId))) {
        found.add(
            new ProcessInfo(
                session.sessionId(),
                session.agent(),
                session.raw(),
                session.raw() && owner.isEmpty(),
                owner.map(ProcessOwners.Owner::label).orElse(null),
                held,
                footprints.get(row.processId())));
      }
    }
    return new ProcessList(found);
  }
}
