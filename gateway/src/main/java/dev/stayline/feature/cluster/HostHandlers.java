package dev.stayline.feature.cluster;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.OtherHosts;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.LocalFolders;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.HostOperations.AskFit;
import dev.stayline.protocol.operation.HostOperations.DrainHost;
import dev.stayline.protocol.operation.HostOperations.HostInfo;
import dev.stayline.protocol.operation.HostOperations.HostList;
import dev.stayline.protocol.operation.HostOperations.MoveSession;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The handlers of the operations on hosts.
 *
 * @param cluster null for a gateway that has its store to itself
 */
public record HostHandlers(
    Core core, @Nullable Cluster cluster, Placement placement, LocalFolders folders) {
  public static final Declarations DECLARATIONS =
      Declarations.of(HostOperations.class).withSettings("host", HostSettings::read);

  /** {@code ownRelay} gives the address at which this host passes media on to the rooms' keeper. */
  public static void install(Core core, LocalFolders folders, Supplier<RelayAddress> ownRelay) {
    Cluster cluster = core.hosts() instanceof ClusterMember member ? member.cluster() : null;
    Placement placement = new Placement(core, cluster, folders);
    if (cluster != null) {
      core.catalogue().routeWith(new Router(core, cluster, placement, ownRelay));
    }
    new HostHandlers(core, cluster, placement, folders).addTo(core.catalogue());
  }

  private void addTo(Catalogue catalogue) {
    catalogue.add(HostOperations.LIST, (_, _) -> core.read(this::list));
    catalogue.add(
        HostOperations.FIT,
        (in, call) -> core.work().read(call, in.cwd(), () -> placement.fit(in, call.device())));
    catalogue.add(HostOperations.SYNC, (_, _) -> core.read(this::sync));
    catalogue.add(HostOperations.DRAIN, this::drain);
    catalogue.add(
        HostOperations.MOVE,
        (in, call) -> core.work().change(call, "the session", () -> move(in, call.device())));
  }

  private Hosts hosts() {
    if (cluster == null) {
      throw OtherHosts.noneExist();
    }
    return cluster.hosts();
  }

  private HostList list() {
    return new HostList(
        cluster == null ? List.of() : hosts().refresh().stream().map(this::describe).toList());
  }

  private HostInfo describe(StoredHost host) {
    return new HostInfo(
        host.name(),
        host.version(),
        host.live(),
        host.draining(),
        hosts().isSelf(host),
        host.keepsRooms(),
        host.processes(),
        host.busy());
  }

  private None sync() {
    if (cluster != null) {
      var _ = hosts().refresh();
      hosts().catchUp();
    }
    return None.NONE;
  }

  private CompletableFuture<None> drain(DrainHost request, Call call) {
    boolean draining = !Boolean.FALSE.equals(request.draining());
    String action = draining ? "host.drained" : "host.resumed";
    return core.read(() -> hosts().named(request.host()))
        .thenApply(host ->
            Write.together(
                new Write.SetDraining(host.id(), draining),
                call.device().audit(action, null, null, host.name())))
        .thenCompose(core.journal()::write);
  }

  /** Runs on the new host. It is safe to repeat. */
  private SessionDetail move(MoveSession request, Device device) {
    String id = request.sessionId();
    String ownName = hosts().self().name();
    StoredSession stored = core.store().session(id).orElseThrow(() -> StoredSession.notFound(id));
    SessionSummary session = stored.summary();
    Optional<PinnedFolder> place = Optional.empty();
    if (session.state() != SessionState.CLOSED) {
      Failure refusal = placement.fit(new AskFit(session.agent(), session.cwd()), device).refusal();
      if (refusal == null) {
        place = Optional.of(folders.pinAgain(SessionDetails.place(core.store(), id), device));
      } else if (!Boolean.TRUE.equals(request.force())) {
        throw new StaylineException(
            new Failure(
                refusal.code(),
                "The host %s cannot take this session: %s".formatted(ownName, refusal.message()),
                null));
      }
    }
    if (stored.isElsewhere()) {
      takeOver(
          id,
          device.audit(
              "session.moved", null, id, "from %s to %s".formatted(session.host(), ownName)));
    }
    core.sessions().arrived(id, place.orElse(null), device.id()).join();
    return SessionDetails.read(core.store(), id);
  }

  private void takeOver(String id, Write.Audit audit) {
    try {
      core.journal().write(Write.together(new Write.TakeOver(id), audit)).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof StoreException.Conflict
          ? ErrorCode.SESSION_BUSY.because(
              "This session has a process on a host that holds its lease. Use `stayline sleep` first or, if that host has just died, wait until `stayline hosts` shows it as unreachable")
          : e;
    }
  }
}
