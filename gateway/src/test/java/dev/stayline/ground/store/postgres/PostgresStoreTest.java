package dev.stayline.ground.store.postgres;

import static dev.stayline.ground.store.StoreContract.advance;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.boot.Rig;
import dev.stayline.ground.config.StoreSettings;
import dev.stayline.ground.store.Database;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.SqlStoreContract;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreChange;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Sql;
import dev.stayline.protocol.proof.SigningKey;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class PostgresStoreTest extends SqlStoreContract {
  @RegisterExtension static final Database DATABASE = new Database();

  private static final Duration LONG = Duration.ofMinutes(9);

  private final List<Store> opened = new ArrayList<>();
  private StoreSettings settings;
  private PostgresStore store;

  @BeforeEach
  void open() {
    settings = StoreSettings.parse(DATABASE.fresh()).orElseThrow();
    store = host("a");
    store.claimRooms();
  }

  private PostgresStore host(String name) {
    return host(name, LONG);
  }

  private PostgresStore host(String name, Duration lease) {
    var database = new Postgres(settings, name, lease);
    database.prepare();
    var host = new PostgresStore(database, name, SigningKey.generate().publicKey());
    opened.add(host);
    assertThat(host.renew(LONG, "url", "pin")).isTrue();
    return host;
  }

  @AfterEach
  void close() {
    opened.forEach(Store::close);
  }

  @Override
  protected Store store() {
    return store;
  }

  @Test
  void theTablesAreNotUpgradedUnderAnotherHostThatRuns() {
    DATABASE.sql("UPDATE stayline SET format = format - 1");
    assertThatThrownBy(() -> host("b")).hasMessageContaining("an earlier version still runs on a.");
  }

  @Test
  void aRunningHostWritesNothingMoreOnceTheDatabaseHasLostItsCommits() {
    store.commit(List.of(new Write.Probe()));
    store.commit(List.of(new Write.Probe()));
    DATABASE.sql("DELETE FROM changes WHERE n = 2; UPDATE hosts SET commits = 1");

    assertThatThrownBy(() -> store.commit(List.of(new Write.Probe())))
        .hasMessageContaining("gone back to an earlier state");
    assertThat(store.renew(LONG, "url", "pin")).isFalse();
  }

  private static void refused(Store host, Write write) {
    assertThatThrownBy(() -> host.commit(List.of(write)))
        .isInstanceOf(StoreException.Conflict.class);
  }

  private static List<StoreChange> changesOf(SharedStore host) {
    List<StoreChange> changes = new ArrayList<>();
    host.readChanges(changes::addAll);
    return changes;
  }

  @Test
  void aSessionPassesToAnotherHostOnlyOnceTheLeaseHasLapsedAndThenTheOldOneIsFenced() {
    var other = host("b");
    store.commit(List.of(advance("s", 1, 1, "p")));
    refused(other, advance("s", 2, 2, "p"));
    refused(other, advance("s", 1, 1, null));
    refused(other, new Write.TakeOver("s"));
    assertThat(other.activeSessions()).isEmpty();

    assertThat(store.renew(Duration.ZERO, "url", "pin")).isTrue();
    assertThat(other.session("s").orElseThrow().summary().unreachable()).isTrue();
    other.commit(List.of(new Write.TakeOver("s")));

    assertThat(store.renew(LONG, "url", "pin")).isTrue();
    refused(store, advance("s", 2, 2, "p"));
    refused(store, new Write.Delete("s"));
    other.commit(List.of(advance("s", 2, 2, null), new Write.Delete("s")));
    refused(store, advance("s", 2, 2, "p"));
    assertThat(store.session("s")).isEmpty();
  }

  @Test
  void aHostThatFreezesWithALockHoldsUpNoOtherAndLosesTheLockWithItsLease() throws Exception {
    var other = host("b", Duration.ofSeconds(2));
    store.commit(List.of(advance("s", 1, 1, null)));
    try (Sql frozen = new Postgres(settings, "a", LONG).connect()) {
      frozen.script("BEGIN; UPDATE sessions SET unread = 1");
      refused(other, new Write.TakeOver("s"));
      other.commit(List.of(new Write.SetDraining("a", true)));

      assertThat(store.renew(Duration.ZERO, "url", "pin")).isTrue();
      Rig.eventually()
          .ignoreException(StoreException.Conflict.class)
          .until(() -> {
            boolean renewed = other.renew(LONG, "url", "pin");
            other.commit(List.of(new Write.TakeOver("s")));
            return renewed;
          });
      assertThatThrownBy(() -> frozen.script("COMMIT")).isInstanceOf(SQLException.class);
    }
  }

  @Test
  void onlyTheKeeperWritesRoomsAndAnotherBecomesItOnlyOnceTheLeaseHasLapsed() {
    var other = host("b");
    var write = new Write.Rows("rooms", sql -> sql.update("DELETE FROM rooms"));
    other.claimRooms();
    refused(other, write);
    assertThat(store.renew(Duration.ZERO, "url", "pin")).isTrue();
    other.claimRooms();
    other.commit(List.of(write));
    refused(store, write);
  }

  @Test
  void aLaterRunOfAHostFencesTheEarlier() {
    store.commit(List.of(advance("s", 1, 1, null)));
    var later = host("a");
    assertThat(store.renew(LONG, "url", "pin")).isFalse();
    assertThatThrownBy(() -> store.commit(List.of(advance("s", 2, 2, null))))
        .hasMessageContaining("identity");
    later.commit(List.of(advance("s", 2, 2, null)));
  }

  @Test
  void otherHostsReadEveryChangeWithoutBeingRungAndKnowIfTheyHaveMissedAny() {
    var other = host("b");
    store.commit(List.of(advance("s", 1, 3, "p")));
    store.commit(List.of(advance("s", 4, 4, "p"), new Write.PutSetting("n", null, "1")));
    store.commit(List.of(new Write.Delete("s")));
    assertThatThrownBy(() ->
            other.readChanges(_ -> {
              throw new IllegalStateException();
            }))
        .isInstanceOf(IllegalStateException.class);

    assertThat(changesOf(other))
        .containsExactly(
            new StoreChange.Appended("s", 1, 3),
            new StoreChange.SessionChanged("s"),
            new StoreChange.Appended("s", 4, 4),
            new StoreChange.CachedStateChanged(),
            new StoreChange.Deleted("s"));
    assertThat(changesOf(other)).isEmpty();
    assertThat(changesOf(store)).isEmpty();

    store.commit(List.of(new Write.Probe()));
    store.commit(List.of(new Write.Probe()));
    DATABASE.sql("DELETE FROM changes WHERE n < 5");
    assertThat(changesOf(other)).containsExactly(new StoreChange.Missed());
  }

  @Test
  void connectionsThatTheServerHasEndedAreReplacedUnnoticed() {
    store.commit(List.of(advance("s", 1, 1, null)));
    assertThat(store.session("s")).isPresent();
    DATABASE.sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'stayline a'");
    store.commit(List.of(advance("s", 2, 2, null)));
    assertThat(store.session("s").orElseThrow().row().summary().lastSeq()).isEqualTo(2);
  }

  @Test
  void commitsAreSyncedWhateverTheDatabasesDefault() throws Exception {
    DATABASE.sql(
        "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database()); END $$");
    try (Sql sql = new Postgres(settings, "a", LONG).connect()) {
      assertThat(sql.query("SHOW synchronous_commit", row -> row.getString(1)))
          .containsExactly("on");
    }
  }

  @Test
  void aNewerFormatAWrongPasswordAndATakenNameAreRefusedByName() {
    assertThatThrownBy(() ->
            new PostgresStore(
                new Postgres(settings, "b", LONG), "a", SigningKey.generate().publicKey()))
        .hasMessageContaining("another running host is named 'a'");
    var wrong =
        new StoreSettings(settings.address(), Map.of("user", "stayline", "password", "hunter2"));
    assertThatThrownBy(() -> new Postgres(wrong, "a", LONG).prepare())
        .hasMessageContaining("password authentication failed")
        .hasMessageNotContaining("hunter2");
    DATABASE.sql("UPDATE stayline SET format = format + 1");
    assertThatThrownBy(() -> host("c")).hasMessageContaining("upgrade Stayline");
    assertThat(DATABASE.sql("SELECT count(*) FROM hosts")).isEqualTo("1");
  }
}
