package dev.stayline.store;

import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A store for simulations. It passes the same contract as the real ones. */
public final class MemoryStore implements Store {
  private record Kept(
      StoredSession session,
      NavigableMap<Long, EventBatch> batches,
      Map<String, Long> submissions) {}

  private final SequencedMap<String, Kept> sessions = new LinkedHashMap<>();
  private final List<StoredDevice> devices = new ArrayList<>();

  @Override
  public void commit(List<Write> writes) {
    for (Write write : writes) {
      switch (write) {
        case Write.Advance(var row, var checkpoint, var events, var submissions) -> {
          Kept old =
              sessions.getOrDefault(
                  row.summary().sessionId(), new Kept(null, new TreeMap<>(), new HashMap<>()));
          var session =
              new StoredSession(row, checkpoint != null ? checkpoint : old.session().checkpoint());
          sessions.put(
              row.summary().sessionId(), new Kept(session, old.batches(), old.submissions()));
          if (events != null && old.batches().put(events.firstSeq(), events) != null) {
            throw new AssertionError("Event " + events.firstSeq() + " was stored twice");
          }
          old.submissions().putAll(submissions);
        }
        case Write.Delete(var id) -> sessions.remove(id);
        case Write.Purge _, Write.Probe _ -> {}
        case Write.AddDevice(var device) -> devices.add(device);
      }
    }
  }

  @Override
  public Optional<StoredSession> session(String id) {
    return Optional.ofNullable(sessions.get(id)).map(Kept::session);
  }

  @Override
  public SessionPage sessions(ListSessions filter, int limit) {
    var found =
        sessions.reversed().values().stream()
            .map(kept -> kept.session().row().summary())
            .dropWhile(
                session -> filter.cursor() != null && !filter.cursor().equals(session.sessionId()))
            .filter(session ->
                (filter.state() == null || filter.state() == session.state())
                    && (filter.agent() == null || filter.agent().equals(session.agent()))
                    && (filter.cwd() == null || filter.cwd().equals(session.cwd())))
            .toList();
    return found.size() > limit
        ? new SessionPage(found.subList(0, limit), found.get(limit).sessionId())
        : new SessionPage(found, null);
  }

  @Override
  public List<SessionRow> activeSessions() {
    return sessions.values().stream()
        .map(kept -> kept.session().row())
        .filter(row ->
            row.processId() != null
                || row.summary().queued() > 0
                || row.summary().state() == SessionState.STARTING)
        .toList();
  }

  @Override
  public Optional<EventBatch> batchWith(String id, long seq) {
    return Optional.ofNullable(sessions.get(id))
        .map(kept -> kept.batches().floorEntry(seq))
        .map(Map.Entry::getValue)
        .filter(batch -> batch.lastSeq() >= seq);
  }

  @Override
  public OptionalLong submission(String id, String submissionId) {
    return Stream.ofNullable(sessions.get(id))
        .flatMap(kept -> Stream.ofNullable(kept.submissions().get(submissionId)))
        .mapToLong(Long::longValue)
        .findFirst();
  }

  @Override
  public boolean needsPurge() {
    return false;
  }

  @Override
  public List<StoredDevice> devices() {
    return List.copyOf(devices);
  }

  @Override
  public void close() {}
}
