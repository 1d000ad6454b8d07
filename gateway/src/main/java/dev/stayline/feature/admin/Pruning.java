package dev.stayline.feature.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.Sessions;
import dev.stayline.feature.cluster.Cluster;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.UpkeepOperations;
import dev.stayline.protocol.operation.UpkeepOperations.Prune;
import dev.stayline.protocol.operation.UpkeepOperations.Pruned;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Deletes old sessions, when asked and never otherwise. Each host deletes its own.
 *
 * @param cluster null for a gateway that has its store to itself
 */
public record Pruning(@Nullable Cluster cluster, Sessions sessions, Store store, FileWork work) {
  private static final Logger LOG = System.getLogger(Pruning.class.getName());
  private static final int PAGE = 200;
  private static final Pruned NOTHING = new Pruned(0, 0, List.of(), List.of());

  public void addTo(Catalogue catalogue) {
    catalogue.add(
        UpkeepOperations.PRUNE,
        (in, call) -> work.change(call, "the sessions", () -> prune(in, call.device())));
  }

  private Pruned prune(Prune request, Device device) {
    Cluster shared = cluster;
    if (shared == null) {
      return pruneOwn(request, null, device);
    }
    List<CompletableFuture<Pruned>> others =
        device.via() != null
            ? List.of()
            : shared.hosts().survey().stream()
                .filter(host -> !shared.hosts().isSelf(host))
                .map(host ->
                    shared
                        .calls()
                        .call(host, device, UpkeepOperations.PRUNE, request)
                        .exceptionally(_ -> new Pruned(0, 0, List.of(), List.of(host.name()))))
                .toList();
    Pruned own = pruneOwn(request, shared.hosts().self().name(), device);
    return others.stream().map(CompletableFuture::join).reduce(own, Pruned::plus);
  }

  private Pruned pruneOwn(Prune request, @Nullable String hostName, Device device) {
    Instant now = Instant.now();
    SessionState wanted = Boolean.TRUE.equals(request.closedOnly()) ? SessionState.CLOSED : null;
    Pruned pruned = NOTHING;
    String cursor = null;
    do {
      SessionPage page = store.sessions(new ListSessions(cursor, null, wanted, null, null), PAGE);
      List<CompletableFuture<Pruned>> outcomes =
          page.sessions().stream()
              .filter(session ->
                  Objects.equals(session.host(), hostName)
                      && session.queued() == 0
                      && Set.of(SessionState.ASLEEP, SessionState.INTERRUPTED, SessionState.CLOSED)
                          .contains(session.state())
                      && Duration.between(Instant.parse(session.updatedAt()), now).toSeconds()
                          >= request.idleSeconds())
              .map(session -> prune(session, request, device))
              .toList();
      pruned = outcomes.stream().map(CompletableFuture::join).reduce(pruned, Pruned::plus);
      cursor = page.nextCursor();
    } while (cursor != null);
    if (!Boolean.TRUE.equals(request.dryRun())) {
      LOG.log(Level.INFO, "Sessions pruned by {0}: {1}", device.id(), pruned.count());
    }
    return pruned;
  }

  private CompletableFuture<Pruned> prune(SessionSummary session, Prune request, Device device) {
    Pruned one = new Pruned(1, store.countEvents(session.sessionId()), List.of(session), List.of());
    return Boolean.TRUE.equals(request.dryRun())
        ? completedFuture(one)
        : sessions.deleteIfStill(session, device.id()).thenApply(gone -> gone ? one : NOTHING);
  }
}
