package dev.stayline.ground.store;

import dev.stayline.ground.config.StoreSettings;
import dev.stayline.ground.store.postgres.Postgres;
import dev.stayline.ground.store.postgres.PostgresStore;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.proof.SigningKey;
import java.nio.file.Path;
import java.time.Duration;

/** An empty SQLite store and an empty PostgreSQL one, for the tests of a feature's tables. */
public final class BothStores {
  /** A test's body. */
  public interface Check {
    void of(Store store) throws Exception;
  }

  private BothStores() {}

  public static void check(Path folder, Database database, Check check) throws Exception {
    try (var store = new SqliteStore(folder.resolve("db"))) {
      check.of(store);
    }
    var postgres =
        new Postgres(
            StoreSettings.parse(database.fresh()).orElseThrow(), "a", Duration.ofMinutes(5));
    var _ = postgres.prepare();
    try (var store = new PostgresStore(postgres, "a", SigningKey.generate().publicKey())) {
      var _ = store.renew(Duration.ofMinutes(5), "url", "pin");
      store.claimRooms();
      check.of(store);
    }
  }
}
