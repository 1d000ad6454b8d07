package dev.stayline.ground.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionSummary;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What every store must do. */
public abstract class StoreContract {
  protected abstract Store store();

  public static Write.Advance advance(String id, long from, long to, String processId) {
    var summary =
        new SessionSummary(
            id,
            "agent",
            "/work",
            null,
            processId == null ? SessionState.ASLEEP : SessionState.IDLE,
            false,
            0,
            to,
            "t0",
            "t" + to,
            processId != null);
    byte[] lines =
        LongStream.rangeClosed(from, to)
            .mapToObj(seq -> id + seq + "\n")
            .collect(joining())
            .getBytes(UTF_8);
    var checkpoint = from == 1 ? new Checkpoint(id.getBytes(UTF_8), new byte[0]) : null;
    return new Write.Advance(
        new SessionRow(summary, "head" + to, processId, 10 * to),
        checkpoint,
        new EventBatch(from, to, lines),
        Map.of("p" + from, from),
        List.of(new AuditRecord(Instant.EPOCH, "advanced", "d", null, null, id, "to " + to)));
  }

  @Test
  void keepsTheLatestRowAndTheLastCheckpointGiven() {
    var second = advance("a", 4, 6, "p");
    store().commit(List.of(advance("a", 1, 3, "p"), second));
    var stored = store().session("a").orElseThrow();
    assertThat(stored.row()).isEqualTo(second.row());
    assertThat(stored.checkpoint().json()).asString(UTF_8).isEqualTo("a");
    assertThat(stored.checkpoint().input()).isEmpty();
    assertThat(store().submission("a", "p4")).hasValue(4);
    assertThat(store().submission("b", "p4")).isEmpty();
  }

  @Test
  void findsTheBatchThatHoldsAnEvent() {
    store()
        .commit(
            List.of(advance("a", 1, 3, null), advance("b", 1, 9, null), advance("a", 4, 6, null)));
    assertThat(store().batchWith("a", 3).orElseThrow().lines())
        .asString(UTF_8)
        .isEqualTo("a1\na2\na3\n");
    assertThat(store().batchWith("a", 4).orElseThrow().lastSeq()).isEqualTo(6);
    assertThat(store().batchWith("a", 0)).isEmpty();
    assertThat(store().batchWith("a", 7)).isEmpty();
  }

  @Test
  void smallBatchesComeTogetherUpToALargeOneOrTheEndAskedFor() {
    store()
        .commit(
            List.of(
                advance("a", 1, 1, null),
                advance("a", 2, 3, null),
                advance("a", 4, 5, null),
                advance("a", 6, 9000, null),
                advance("a", 9001, 9001, null)));

    assertThat(store().smallBatchesAfter("a", 1, 9001))
        .extracting(EventBatch::lastSeq)
        .containsExactly(3L, 5L);
    assertThat(store().smallBatchesAfter("a", 1, 4))
        .extracting(EventBatch::lastSeq)
        .containsExactly(3L);
    assertThat(store().smallBatchesAfter("a", 5, 9001)).isEmpty();
  }

  @Test
  void listsNewestFirstInPagesThatNewSessionsDoNotShift() {
    store()
        .commit(
            List.of(advance("a", 1, 1, "p"), advance("b", 1, 1, null), advance("c", 1, 1, null)));
    var first = store().sessions(new ListSessions(null, null, null, null, null), 2);
    store().commit(List.of(advance("d", 1, 1, null)));
    var second = store().sessions(new ListSessions(first.nextCursor(), null, null, null, null), 2);
    assertThat(first.sessions()).extracting(SessionSummary::sessionId).containsExactly("c", "b");
    assertThat(second.sessions()).extracting(SessionSummary::sessionId).containsExactly("a");
    assertThat(second.nextCursor()).isNull();
    assertThat(
            store()
                .sessions(new ListSessions(null, null, SessionState.IDLE, "agent", "/work"), 9)
                .sessions())
        .hasSize(1);
    assertThat(store().activeSessions()).extracting(SessionRow::processId).containsExactly("p");
  }

  @Test
  void aDeletedSessionLeavesNothingToOneThatTakesItsId() {
    store()
        .commit(List.of(advance("a", 1, 1, null), advance("a", 2, 5, null), new Write.Delete("a")));
    assertThat(store().session("a")).isEmpty();
    store().commit(List.of(advance("a", 1, 2, null), new Write.Purge()));
    assertThat(store().batchWith("a", 2)).isPresent();
    assertThat(store().batchWith("a", 4)).isEmpty();
    assertThat(store().submission("a", "p2")).isEmpty();
    assertThat(store().needsPurge()).isFalse();
  }

  @Test
  void keepsDevicesCodesAndSettingsInTheirLatestForm() {
    Instant then = Instant.ofEpochMilli(1234);
    var device =
        new StoredDevice(
            "d",
            "phone",
            "share",
            Role.DRIVER,
            "hash",
            then,
            "local",
            "s",
            then.plusSeconds(9),
            null,
            null,
            false,
            false);
    var code = new StoredPairing("kept", Role.OBSERVER, "d", then);
    store()
        .commit(
            List.of(
                new Write.AddDevice(device),
                new Write.PutSetting("a", null, "1"),
                new Write.AddPairing(code),
                new Write.AddPairing(new StoredPairing("used", Role.OWNER, "d", then))));
    store()
        .commit(
            List.of(
                Write.together(
                    new Write.SeeDevice("d", then),
                    new Write.PutSetting("a", "1", "2"),
                    new Write.DropPairing("used"))));

    assertThat(store().devices()).containsExactly(device.seen(then));
    assertThat(store().pairings()).containsExactly(code);
    assertThat(store().setting("a")).hasValue("2");
    assertThat(store().setting("b")).isEmpty();
  }

  private void assertConflict(Write write) {
    assertThatThrownBy(() -> store().commit(List.of(write)))
        .isInstanceOf(StoreException.Conflict.class);
  }

  private static Write device(String id, String maker) {
    return new Write.AddDevice(
        new StoredDevice(
            id,
            id,
            "token",
            Role.OWNER,
            "hash " + id,
            Instant.EPOCH,
            maker,
            null,
            null,
            null,
            null,
            false,
            false));
  }

  private List<String> devices(Predicate<StoredDevice> wanted) {
    return store().devices().stream().filter(wanted).map(StoredDevice::id).sorted().toList();
  }

  @Test
  void aSettingChangesOnlyFromWhatItsWriterRead() {
    store().commit(List.of(new Write.PutSetting("a", null, "1")));
    assertConflict(new Write.PutSetting("a", null, "2"));
    assertConflict(new Write.PutSetting("a", "0", "2"));
    assertConflict(new Write.PutSetting("absent", "1", "2"));
    assertThat(store().setting("a")).hasValue("1");
  }

  @Test
  void anEditOfASettingIsMadeAgainOnWhatAnotherHostStoredMeanwhile() {
    try (var journal = new GroupCommitJournal(store())) {
      var setting =
          new StoredSetting<>(store(), journal, "n", json -> json.map(Integer::parseInt).orElse(0));
      setting
          .change(
              old -> {
                if (old == 0) {
                  journal.write(new Write.PutSetting("n", null, "10")).join();
                }
                return Optional.of(new StoredSetting.Edit<>(old + 1, List.of()));
              },
              _ -> {},
              Thread::startVirtualThread)
          .join();
      assertThat(setting.read()).isEqualTo(11);
    }
  }

  @Test
  void aRevocationTakesAllDescendantsAndNoLaterWriteUndoesIt() {
    store()
        .commit(
            List.of(
                device("a", "local"),
                device("left", "a"),
                device("grandchild", "left"),
                device("spared", "a"),
                device("spared's", "spared"),
                new Write.AddPairing(
                    new StoredPairing("c", Role.OWNER, "grandchild", Instant.EPOCH)),
                new Write.EndDevice("left", Instant.EPOCH)));
    assertThat(devices(device -> device.revokedAt() != null && !device.disowned()))
        .containsExactly("left");

    store().commit(List.of(new Write.RevokeDevice("a", Instant.EPOCH, "spared")));
    store()
        .commit(
            List.of(
                new Write.SeeDevice("a", Instant.now()),
                new Write.ReinstateDevice("a"),
                new Write.EndDevice("a", Instant.now())));
    assertThat(devices(device -> Instant.EPOCH.equals(device.revokedAt()) && device.disowned()))
        .containsExactly("a", "grandchild", "left");
    assertThat(store().pairings()).isEmpty();
    assertConflict(device("late", "grandchild"));
  }

  @Test
  void beingSeenUndoesNeitherASuspensionNorANewToken() {
    store()
        .commit(
            List.of(
                device("a", "local"),
                device("b", "local"),
                new Write.AddPairing(new StoredPairing("c", Role.OWNER, "local", Instant.EPOCH)),
                new Write.SuspendDevices(),
                new Write.ReinstateDevice("b"),
                new Write.ReplaceToken("a", "hash a", "new"),
                new Write.SeeDevice("a", Instant.EPOCH)));
    assertThat(devices(StoredDevice::suspended)).containsExactly("a");
    assertThat(devices(device -> device.tokenHash().equals("new"))).containsExactly("a");
    assertThat(store().pairings()).isEmpty();
    assertConflict(new Write.ReplaceToken("a", "hash a", "other"));
  }

  @Test
  void aJumpCoversItsNumbersAndCountsAsOneEvent() {
    long far = 1L << 50;
    var jump = new Write.Jump("a", new EventBatch(4, far, "lost\n".getBytes(UTF_8)), "after");
    store().commit(List.of(advance("a", 1, 3, null), jump));
    assertConflict(jump);
    store().commit(List.of(advance("a", far + 1, far + 2, null)));
    assertThat(store().batchWith("a", 5).orElseThrow().lastSeq()).isEqualTo(far);
    assertThat(store().countEvents("a")).isEqualTo(6);
  }

  @Test
  void aCodeIsUsedOnce() {
    store()
        .commit(
            List.of(
                new Write.AddPairing(new StoredPairing("c", Role.OWNER, "d", Instant.EPOCH)),
                new Write.UsePairing("c")));
    assertThatThrownBy(() -> store().commit(List.of(new Write.UsePairing("c"))))
        .isInstanceOf(StoreException.Conflict.class);
  }

  @Test
  void theAuditTrailPagesNewestFirstAndOutlivesItsSession() {
    var paired = new AuditRecord(Instant.EPOCH, "paired", "d", "::1", "e", null, "phone");
    store()
        .commit(
            List.of(
                advance("a", 1, 1, null),
                new Write.Audit(paired),
                advance("a", 2, 2, null),
                new Write.Delete("a")));

    var newest = store().audit(Long.MAX_VALUE, null, 2);
    assertThat(newest.getLast().record()).isEqualTo(paired);
    assertThat(store().audit(newest.getLast().id(), null, 9))
        .extracting(each -> each.record().detail())
        .containsExactly("to 1");
    assertThat(store().audit(Long.MAX_VALUE, "a", 9))
        .extracting(each -> each.record().detail())
        .containsExactly("to 2", "to 1");
  }
}
