package dev.stayline.feature.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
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
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Deletes old sessions, when asked and never otherwise. Each host deletes its own. */
public record Pruning(Core core) {
  private static final Logger LOG = System.getLogger(Pruning.class.getName());
  private static final int PAGE = 200;
  private static final Pruned NOTHING = new Pruned(0, 0, List.of(), List.of());

  public static void install(Core core) {
    Pruning pruning = new Pruning(core);
    core.catalogue()
        .add(
            UpkeepOperations.PRUNE,
            (in, call) ->
                core.work().change(call, "the sessions", () -> pruning.prune(in, call.device())));
  }

  private Pruned prune(Prune request, Device device) {
    Map<String, CompletableFuture<Pruned>> others =
        device.via() != null
            ? Map.of()
            : core.hosts().callEach(device, UpkeepOperations.PRUNE, request);
    Pruned own = pruneOwn(request, core.hosts().ownName().orElse(null), device);
    return others.entrySet().stream()
        .map(call ->
            call.getValue()
                .exceptionally(_ -> new Pruned(0, 0, List.of(), List.of(call.getKey())))
                .join())
        .reduce(own, Pruned::plus);
  }

  private Pruned pruneOwn(Prune request, @Nullable String hostName, Device device) {
    Instant now = Instant.now();
    SessionState wanted = Boolean.TRUE.equals(request.closedOnly()) ? SessionState.CLOSED : null;
    Pruned pruned = NOTHING;
    String cursor = null;
    do {
      SessionPage page =
          core.store().sessions(new ListSessions(cursor, null, wanted, null, null), PAGE);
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
    Pruned one =
        new Pruned(1, core.store().countEvents(session.sessionId()), List.of(session), List.of());
    return Boolean.TRUE.equals(request.dryRun())
        ? completedFuture(one)
        : core.sessions()
            .deleteIfStill(session, device.id())
            .thenApply(gone -> gone ? one : NOTHING);
  }
}
