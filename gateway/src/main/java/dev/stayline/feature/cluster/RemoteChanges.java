package dev.stayline.feature.cluster;

import dev.stayline.core.Core;
import dev.stayline.ground.store.StoreChange;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Passes what other hosts have done to sessions on to this host's followers. Blocks. */
record RemoteChanges(Core core) {
  private static final int MAX_SESSIONS_TOLD = 1000;

  public void take(List<StoreChange> changes) {
    Map<String, StoreChange.Appended> appended = new LinkedHashMap<>();
    Set<String> changed = new LinkedHashSet<>();
    for (StoreChange change : changes) {
      switch (change) {
        case StoreChange.Appended next ->
            appended.merge(
                next.sessionId(),
                next,
                (a, b) ->
                    new StoreChange.Appended(
                        a.sessionId(),
                        Math.min(a.firstSeq(), b.firstSeq()),
                        Math.max(a.lastSeq(), b.lastSeq())));
        case StoreChange.SessionChanged(String id) -> changed.add(id);
        case StoreChange.Deleted(String id) -> {
          appended.remove(id);
          deleted(id);
        }
        case StoreChange.Missed _ -> {
          core.sessions().letGoOfMoved();
          core.feeds().startOver();
        }
        case StoreChange.CachedStateChanged _ -> {}
      }
    }
    appended.values().forEach(this::appended);
    changed.forEach(id ->
        core.store()
            .session(id)
            .filter(StoredSession::isElsewhere)
            .ifPresent(session -> {
              core.sessions().letGoIfMoved(id);
              core.feeds().changedElsewhere(session.summary());
            }));
  }

  /**
   * Followers that keep up share one read. The rest read for themselves, as they do after any
   * delay.
   */
  private void appended(StoreChange.Appended span) {
    String id = span.sessionId();
    try {
      core.feeds()
          .appendedElsewhere(
              id,
              span.lastSeq(),
              () -> core.history().catchUp(id, span.firstSeq(), span.lastSeq()));
    } catch (StaylineException | StoreException deletedOrAway) {
      core.feeds().loaded(id, span.lastSeq());
    }
  }

  /** The id may be in use here again by now. */
  private void deleted(String id) {
    if (core.store().session(id).filter(session -> !session.isElsewhere()).isEmpty()) {
      core.sessions().letGoIfMoved(id);
      core.feeds().deleted(id);
    }
  }

  /** Tells watchers of a host's newest sessions, when it has gone or come back. */
  public void reachabilityChanged(String hostName) {
    core
        .store()
        .sessions(new ListSessions(null, null, null, null, null), MAX_SESSIONS_TOLD)
        .sessions()
        .stream()
        .filter(session -> hostName.equals(session.host()))
        .forEach(core.feeds()::changedElsewhere);
  }
}
