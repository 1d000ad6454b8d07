package dev.stayline.boot;

import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.StoreSettings;
import dev.stayline.ground.store.SearchIndex;
import dev.stayline.ground.store.postgres.Postgres;
import dev.stayline.ground.store.postgres.PostgresSearchIndex;
import dev.stayline.ground.store.postgres.PostgresStore;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.ground.store.sqlite.SqliteSearchIndex;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.proof.SigningKey;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The store that the configuration names, with the key that signs what goes into it. */
record Storage(SqlStore store, SearchIndex index, SigningKey key) implements AutoCloseable {
  /**
   * Refuses to change a home's store by the way, since the next step would take its running agents
   * for strays and end them.
   *
   * @param shared null for SQLite
   */
  static Storage open(Home home, @Nullable StoreSettings shared, Config config)
      throws IOException, ConfigException {
    Optional<Membership> earlier = Membership.of(home);
    if (shared == null) {
      if (earlier.isPresent()) {
        throw Membership.lacksUrl(home);
      }
      OwnedHome.requireDatabase(home);
      if (OwnedHome.databaseOf(home).toFile().length() == 0
          && Files.deleteIfExists(OwnedHome.commitRecordOf(home))) {
        // The home starts afresh, and a new store lacks none of the old one's commits.
        Backups.sync(home.folder());
      }
      SqlStore store = new SqliteStore(OwnedHome.databaseOf(home));
      return around(
          store,
          () -> new SqliteSearchIndex(home.folder().resolve("search.db")),
          () -> KeyFile.open(home));
    }
    if (Files.exists(OwnedHome.databaseOf(home))) {
      throw new ConfigException(
          "This home has its own store. `stayline store copy` moves that into %s; to leave it behind, move %s away"
              .formatted(shared, OwnedHome.databaseOf(home)));
    }
    Postgres database =
        new Postgres(
            shared,
            earlier.map(Membership::hostId).orElseGet(Ids::next),
            Duration.ofMillis(config.limits().millis(Limit.HOST_LEASE)));
    if (earlier.isPresent()) {
      earlier.get().requireIn(database, home);
    }
    Membership member = new Membership(database.hostId(), database.prepare());
    if (earlier.isEmpty()) {
      member.keepIn(home);
    }
    SigningKey key = KeyFile.open(home);
    return around(
        new PostgresStore(database, member.nameBy(config.host()), key.publicKey()),
        () -> new PostgresSearchIndex(database),
        () -> key);
  }

  private interface KeySource {
    SigningKey open() throws IOException;
  }

  private static Storage around(SqlStore store, Supplier<SearchIndex> index, KeySource keys)
      throws IOException {
    try {
      SigningKey key = keys.open();
      return new Storage(store, index.get(), key);
    } catch (IOException | RuntimeException e) {
      store.close();
      throw e;
    }
  }

  @Override
  public void close() {
    try (store) {
      index.close();
    }
  }
}
