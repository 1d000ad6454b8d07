package dev.stayline.core.access;

import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Which session's agent has started which session. Thread-safe. */
public final class SessionParents {
  private final Map<String, String> parents = new ConcurrentHashMap<>();

  /** Reads every session. An id can be used again, so a parent is older than its child. Blocks. */
  void learn(Store store) {
    store.forEachSession(session -> {
      String parent = session.parent();
      if (parent != null
          && store
              .session(parent)
              .filter(stored -> stored.summary().createdAt().compareTo(session.createdAt()) <= 0)
              .isPresent()) {
        parents.put(session.sessionId(), parent);
      }
    });
  }

  public boolean isChild(String sessionId, String parent) {
    return parent.equals(parents.get(sessionId));
  }

  public Stream<String> childrenOf(String parent) {
    return parents.keySet().stream().filter(sessionId -> isChild(sessionId, parent));
  }

  /** Notes a new child, unless its family has too many sessions open. Blocks. */
  public synchronized void add(String child, String parent, int limit, Predicate<String> isOpen) {
    String top = topOf(parent);
    if (parents.keySet().stream().filter(each -> topOf(each).equals(top)).filter(isOpen).count()
        >= limit) {
      throw ErrorCode.TOO_MANY_AGENTS.because(
          "This session and its children are at the limit child_sessions, %d. Close one first",
          limit);
    }
    parents.put(child, parent);
  }

  private String topOf(String sessionId) {
    return Stream.iterate(sessionId, Objects::nonNull, parents::get)
        .limit(parents.size() + 1L)
        .reduce((_, above) -> above)
        .orElseThrow();
  }

  /** For a session that has been deleted, or was never stored. */
  public void forget(String sessionId) {
    parents.remove(sessionId);
    parents.values().removeIf(sessionId::equals);
  }
}
