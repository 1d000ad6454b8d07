package dev.stayline.feature.cluster;

import dev.stayline.core.Core;
import dev.stayline.ground.store.Change;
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
  private static final int RETOLD_SESSIONS = 1000;

  public void take(List<Change> changes) {
    Map<String, Change.Appended> appended = new LinkedHashMap<>();
    Set<String> changed = new LinkedHashSet<>();
    for (Change change : changes) {
      switch (change) {
        case Change.Appended next ->
            appended.merge(
                next.sessionId(),
                next,
                (a, b) ->
                    new Change.Appended(
                        a.sessionId(),
                        Math.min(a.firstSeq(), b.firstSeq()),
                        Math.max(a.lastSeq(), b.lastSeq())));
        case Change.SessionChanged(String id) -> changed.add(id);
        case Change.Deleted(String id) -> {
          appended.remove(id);
          deleted(id);
        }
        case Change.Missed _ -> {
          core.sessions().letGoOfMoved();
          core.feeds().startOver();
        }
        case Change.CommonChanged _ -> {}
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
  private void appended(Change.Appended span) {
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
        .sessions(new ListSessions(null, null, null, null, null), RETOLD_SESSIONS)
        .sessions()
        .stream()
        .filter(session -> hostName.equals(session.host()))
        .forEach(core.feeds()::changedElsewhere);
  }
}
