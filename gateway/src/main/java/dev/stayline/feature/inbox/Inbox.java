package dev.stayline.feature.inbox;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.Reporting;
import dev.stayline.core.catalogue.Call;
import dev.stayline.feature.inbox.InboxOperations.InboxPage;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.Standing;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The inbox has no state of its own. It follows from the sessions, and so is the same everywhere.
 */
public record Inbox(Core core) {
  public static final Declarations DECLARATIONS = Declarations.of(InboxOperations.class);

  private static final int DEFAULT_SESSIONS = 30;
  private static final int MAX_SESSIONS = 200;
  private static final List<Standing> NEED_A_PERSON =
      List.of(Standing.WAITING, Standing.FAILED, Standing.FINISHED);

  public static void install(Core core) {
    Inbox inbox = new Inbox(core);
    core.catalogue()
        .add(
            InboxOperations.LIST,
            (in, _) ->
                core.read(() ->
                    inbox.list(
                        Math.clamp(
                            requireNonNullElse(in.limit(), DEFAULT_SESSIONS), 1, MAX_SESSIONS))));
    core.catalogue().add(InboxOperations.DISMISS, (in, call) -> inbox.dismiss(in.itemId(), call));
  }

  private InboxPage list(int limit) {
    Store store = core.store();
    StandingIndex index = new StandingIndex(store);
    int[] counts = index.counts();
    List<String> ids = index.first(NEED_A_PERSON, limit);
    List<InboxItem> items =
        Stream.concat(
                ids.stream()
                    .flatMap(id -> store.session(id).stream())
                    .flatMap(new SessionItems(core)::of),
                core.reporting().problems().stream().flatMap(Reporting.Problems::list))
            .sorted(Comparator.comparing(InboxItem::kind))
            .toList();
    int all = NEED_A_PERSON.stream().mapToInt(standing -> counts[standing.rank()]).sum();
    return new InboxPage(
        items,
        Math.max(0, all - ids.size()),
        counts[Standing.WORKING.rank()],
        counts[Standing.PAUSED.rank()]);
  }

  /** An item that a later turn has replaced takes nothing with it. */
  private CompletableFuture<None> dismiss(String itemId, Call call) {
    return core.read(() ->
            core.store()
                .session(itemId.split("/", 2)[0])
                .map(StoredSession::summary)
                .filter(session -> SessionItems.idOf(session).equals(itemId)))
        .thenCompose(found ->
            found
                .map(session ->
                    core.catalogue()
                        .call(
                            SessionOperations.MARK_READ,
                            () -> new SessionRef(session.sessionId()),
                            call))
                .orElseGet(() ->
                    Futures.allOf(
                            core.reporting().problems().stream()
                                .map(source -> source.dismiss(itemId)))
                        .thenApply(_ -> None.NONE)));
  }
}
