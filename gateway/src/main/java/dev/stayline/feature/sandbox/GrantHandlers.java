package dev.stayline.feature.sandbox;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.sandbox.AutoRunGuards;
import dev.stayline.core.sandbox.Grants;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.core.sandbox.Sandboxes;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.sandbox.SandboxOperations.ChangeGrant;
import dev.stayline.feature.sandbox.SandboxOperations.PlacedGrant;
import dev.stayline.feature.sandbox.SandboxOperations.SandboxInfo;
import dev.stayline.ground.sandbox.AvailableConfiners;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handlers of the operations that show the sandbox and change its grants. */
record GrantHandlers(Core core) {
  void addTo(Catalogue catalogue) {
    catalogue.add(
        SandboxOperations.GET,
        (in, call) -> core.work().read(call, null, () -> describe(in.sessionId())));
    catalogue.add(SandboxOperations.GRANT, (in, call) -> change(in, true, call));
    catalogue.add(
        SandboxOperations.REVOKE, (in, call) -> change(in, false, call).thenApply(_ -> None.NONE));
  }

  /** Blocks. */
  SandboxInfo describe(@Nullable String sessionId) {
    Sandbox sandbox = core.sandbox();
    List<PlacedGrant> grants = grantsOf(sessionId);
    AvailableConfiners machine = sandbox.isOff() ? null : sandbox.machine(false);
    String remedy = machine == null ? null : machine.remedy();
    SessionDetail session = sessionId == null ? null : SessionDetails.read(core.store(), sessionId);
    if (session != null && session.sandbox() != null && session.state() != SessionState.ASLEEP) {
      return new SandboxInfo(
          session.sandbox(), requireNonNullElse(session.sandboxGaps(), List.of()), remedy, grants);
    }
    try {
      Sandboxes.Offer offer = sandbox.offer();
      Stream<String> why =
          Stream.ofNullable(machine == null ? null : machine.problem())
              .map("It is the weaker sandbox, because %s."::formatted);
      return new SandboxInfo(
          offer.kind(), Stream.concat(why, offer.gaps().stream()).toList(), remedy, grants);
    } catch (StaylineException none) {
      return new SandboxInfo(null, List.of(none.failure().message()), remedy, grants);
    }
  }

  private List<PlacedGrant> grantsOf(@Nullable String sessionId) {
    Grants shared = core.sandbox().grants();
    SessionDetails.Granted own =
        sessionId == null ? null : SessionDetails.granted(core.store(), core.roster(), sessionId);
    Stream<PlacedGrant> ofAll =
        Stream.concat(
                shared.configured().stream()
                    .map(entry -> placed(entry.grant(), null, entry.agent(), true)),
                shared.stored().stream()
                    .map(entry -> placed(entry.grant(), null, entry.agent(), false)))
            .filter(grant ->
                own == null || grant.agent() == null || own.names().contains(grant.agent()));
    return Stream.concat(
            ofAll,
            own == null
                ? Stream.of()
                : own.own().stream().map(grant -> placed(grant, sessionId, null, false)))
        .toList();
  }

  private static PlacedGrant placed(
      Grant grant, @Nullable String sessionId, @Nullable String agent, boolean configured) {
    return new PlacedGrant(grant.access(), grant.path(), sessionId, agent, configured);
  }

  private CompletableFuture<Grant> change(ChangeGrant request, boolean wanted, Call call) {
    String sessionId = request.sessionId();
    return core.work()
        .change(
            call,
            request.path(),
            () -> {
              Grant grant = wanted ? checked(request) : listed(request);
              if (sessionId == null) {
                core.sandbox()
                    .grants()
                    .change(new Grants.Entry(request.agent(), grant), wanted, call.device());
              }
              return grant;
            })
        .thenCompose(grant ->
            sessionId == null
                ? completedFuture(grant)
                : core.sessions().grant(sessionId, grant, wanted, call.by()).thenApply(_ -> grant));
  }

  /** Returns the grant of the real path, which a link that is changed later cannot move. */
  private Grant checked(ChangeGrant request) throws IOException {
    Optional.ofNullable(request.agent()).ifPresent(core.roster()::requireKnown);
    Optional.ofNullable(request.sessionId())
        .ifPresent(id -> SessionDetails.rules(core.store(), id));
    Path real = Grants.realPathOf(new Grant(request.access(), request.path()));
    if (core.sandbox().isPrivate(real)) {
      throw ErrorCode.FORBIDDEN.because("%s is the gateway's own, and cannot be granted", real);
    }
    if (real.getNameCount() == 0 || real.startsWith("/proc") || real.equals(Path.of("/dev"))) {
      throw ErrorCode.INVALID_PARAMS.because(
          "That would leave no sandbox. Grant what is needed, or set mode = \"off\" under [sandbox]");
    }
    if (Files.notExists(real)) {
      if (request.access() == Grant.Right.READ) {
        throw ErrorCode.NOT_FOUND.because("There is nothing at %s on the gateway's machine", real);
      }
      // In a folder that the agent writes, it is a guarded name, which may be meant for a file.
      if (!AutoRunGuards.isGuardedName(real)) {
        Files.createDirectories(real);
      }
    }
    return new Grant(request.access(), real.toString());
  }

  /** A grant is revoked by the path that is listed, or by one that leads there. */
  private Grant listed(ChangeGrant request) {
    Grant given = new Grant(request.access(), request.path());
    return grantsOf(request.sessionId()).stream()
            .anyMatch(each -> !each.configured() && each.path().equals(given.path()))
        ? given
        : new Grant(request.access(), Grants.realPathOf(given).toString());
  }
}
