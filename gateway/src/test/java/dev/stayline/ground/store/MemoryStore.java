package dev.stayline.ground.store;

import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A store for simulations. It passes the same contract as the real ones. */
public final class MemoryStore implements Store {
  private record Kept(
      StoredSession session,
      NavigableMap<Long, EventBatch> batches,
      Map<String, Long> submissions) {}

  private final SequencedMap<String, Kept> sessions = new LinkedHashMap<>();
  private final Map<String, StoredDevice> devices = new HashMap<>();
  private final Map<String, StoredPairing> pairings = new HashMap<>();
  private final Map<String, String> settings = new HashMap<>();
  private final List<AuditRecord.Numbered> trail = new ArrayList<>();

  @Override
  public void commit(List<Write> writes) {
    for (Write write : writes) {
      switch (write) {
        case Write.Advance(var row, var checkpoint, var events, var submissions, var audit, _) -> {
          audit.forEach(this::record);
          Kept old =
              sessions.getOrDefault(
                  row.summary().sessionId(), new Kept(null, new TreeMap<>(), new HashMap<>()));
          var session =
              new StoredSession(
                  row, checkpoint != null ? checkpoint : old.session().checkpoint(), null);
          sessions.put(
              row.summary().sessionId(), new Kept(session, old.batches(), old.submissions()));
          if (events != null && old.batches().put(events.firstSeq(), events) != null) {
            throw new AssertionError("Event " + events.firstSeq() + " was stored twice");
          }
          old.submissions().putAll(submissions);
        }
        case Write.Delete(var id) -> {
          sessions.remove(id);
        }
        case Write.Purge _, Write.Probe _, Write.CountCommitsFrom _ -> {}
        case Write.AddDevice(var device) -> {
          var maker = devices.get(device.createdBy());
          conflictUnless(maker == null || maker.revokedAt() == null);
          devices.put(device.id(), device);
        }
        case Write.SeeDevice(var id, var at) ->
            devices.computeIfPresent(id, (_, old) -> old.seen(at));
        case Write.EndDevice(var id, var at) -> {
          devices.computeIfPresent(id, (_, old) -> old.ended(at));
          pairings.values().removeIf(code -> code.createdBy().equals(id));
        }
        case Write.RevokeDevice(var id, var at, var spared) -> {
          commit(List.of(new Write.EndDevice(id, at)));
          devices.computeIfPresent(id, (_, old) -> old.revoked(at));
          commit(
              devices().stream()
                  .filter(made -> made.createdBy().equals(id) && !made.id().equals(spared))
                  .<Write>map(made -> new Write.RevokeDevice(made.id(), at, spared))
                  .toList());
        }
        case Write.SuspendDevices _ -> {
          devices.replaceAll(
              (_, old) -> old.withSuspended(old.suspended() || old.revokedAt() == null));
          pairings.clear();
        }
        case Write.ReinstateDevice(var id) ->
            devices.computeIfPresent(id, (_, old) -> old.withSuspended(false));
        case Write.ReplaceToken(var id, var oldHash, var newHash) -> {
          conflictUnless(List.of(oldHash, newHash).contains(devices.get(id).tokenHash()));
          devices.put(id, devices.get(id).withTokenHash(newHash));
        }
        case Write.Jump jump -> jump(jump);
        case Write.AddPairing(var pairing) -> pairings.put(pairing.codeHash(), pairing);
        case Write.DropPairing(var hash) -> pairings.remove(hash);
        case Write.UsePairing(var hash) -> {
          if (pairings.remove(hash) == null) {
            throw new StoreException.Conflict("used");
          }
        }
        case Write.Shared _ -> throw new IllegalArgumentException("There is one host");
        case Write.PutSetting(var name, var expected, var json) -> {
          conflictUnless(Objects.equals(settings.get(name), expected));
          settings.put(name, json);
        }
        case Write.Audit(var record) -> record(record);
        case Write.Rows _ -> throw new UnsupportedOperationException("It has no feature's tables");
        case Write.Together(var parts) -> commit(parts);
      }
    }
  }

  private static void conflictUnless(boolean holds) {
    if (!holds) {
      throw new StoreException.Conflict("the store has changed");
    }
  }

  private void jump(Write.Jump jump) {
    String id = jump.sessionId();
    SessionRow row = sessions.get(id).session().row();
    SessionSummary old = row.summary();
    conflictUnless(old.lastSeq() == jump.event().firstSeq() - 1);
    var summary =
        new SessionSummary(
            id,
            old.agent(),
            old.cwd(),
            old.title(),
            old.state(),
            old.unread(),
            old.queued(),
            jump.event().lastSeq(),
            old.createdAt(),
            old.updatedAt(),
            old.raw());
    commit(
        List.of(
            new Write.Advance(
                new SessionRow(summary, jump.head(), row.processId(), row.outputOffset()),
                null,
                jump.event(),
                Map.of(),
                List.of())));
  }

  private Stream<String> idsOf(Predicate<SessionSummary> wanted) {
    return sessions.values().stream()
        .map(kept -> kept.session().row().summary())
        .filter(wanted)
        .map(SessionSummary::sessionId);
  }

  @Override
  public List<String> sessionsWithPrompts() {
    var busy = Set.of(SessionState.STARTING, SessionState.RUNNING, SessionState.REQUIRES_ACTION);
    return idsOf(session -> session.queued() > 0 || busy.contains(session.state())).toList();
  }

  @Override
  public long countEvents(String id) {
    return sessions.get(id).batches().values().stream().mapToLong(EventBatch::size).sum();
  }

  @Override
  public List<AuditRecord.Numbered> ruleChanges(String sessionId, long before, int limit) {
    return trail.reversed().stream()
        .filter(each ->
            each.id() < before
                && Objects.equals(sessionId, each.record().sessionId())
                && Set.of("policy.changed", "session.deleted").contains(each.record().action()))
        .limit(limit)
        .toList();
  }

  @Override
  public List<String> sessionsWithRulesBy(String deviceId) {
    return trail.stream()
        .map(AuditRecord.Numbered::record)
        .filter(each -> each.action().equals("policy.changed") && each.by().equals(deviceId))
        .map(AuditRecord::sessionId)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  private void record(AuditRecord record) {
    trail.add(new AuditRecord.Numbered(trail.size() + 1L, record));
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
            .filter(filter::admits)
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
                || row.summary().state() == SessionState.STARTING
                || row.summary().state() == SessionState.RUNNING)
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
  public List<EventBatch> smallBatchesAfter(String id, long after, long to) {
    return Stream.iterate(
            batchWith(id, after + 1),
            Optional::isPresent,
            last -> batchWith(id, last.orElseThrow().lastSeq() + 1))
        .map(Optional::orElseThrow)
        .takeWhile(batch -> batch.lastSeq() <= to && batch.lines().length <= SMALL_BATCH_BYTES)
        .limit(3)
        .toList();
  }

  @Override
  public OptionalLong submission(String id, String submissionId) {
    return Stream.ofNullable(sessions.get(id))
        .flatMap(kept -> Stream.ofNullable(kept.submissions().get(submissionId)))
        .mapToLong(Long::longValue)
        .findFirst();
  }

  @Override
  public List<Mark> marks(String id, long from, long before, int limit) {
    return Stream.ofNullable(sessions.get(id))
        .flatMap(kept -> kept.submissions().entrySet().stream())
        .map(entry -> new Mark(entry.getKey(), entry.getValue()))
        .filter(mark -> from <= mark.seq() && mark.seq() < before)
        .sorted(Comparator.comparingLong(Mark::seq).reversed())
        .limit(limit)
        .toList();
  }

  @Override
  public boolean isWorkedIn(String folder) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean needsPurge() {
    return false;
  }

  @Override
  public List<StoredDevice> devices() {
    return List.copyOf(devices.values());
  }

  @Override
  public List<StoredPairing> pairings() {
    return List.copyOf(pairings.values());
  }

  @Override
  public Optional<String> setting(String name) {
    return Optional.ofNullable(settings.get(name));
  }

  @Override
  public List<AuditRecord.Numbered> audit(long before, String sessionId, int limit) {
    return trail.reversed().stream()
        .filter(each ->
            each.id() < before
                && (sessionId == null || sessionId.equals(each.record().sessionId())))
        .limit(limit)
        .toList();
  }

  @Override
  public <T> List<T> read(String query, Sql.Row<T> row, Object... parameters) {
    throw new UnsupportedOperationException("It has no feature's tables");
  }

  @Override
  public String ownership() {
    return "TRUE";
  }

  @Override
  public void close() {}
}
