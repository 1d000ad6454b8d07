package dev.stayline.boot;

import dev.stayline.feature.cluster.HostSettings;
import dev.stayline.feature.history.PostgresSearchIndex;
import dev.stayline.feature.history.SearchIndex;
import dev.stayline.feature.history.SqliteSearchIndex;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.StoreSettings;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.postgres.Postgres;
import dev.stayline.ground.store.postgres.PostgresCopy;
import dev.stayline.ground.store.postgres.PostgresStore;
import dev.stayline.ground.store.sql.Packs;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.ground.store.sqlite.Sqlite;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.proof.SigningKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/** The store that the configuration names, with the key that signs what goes into it. */
record Storage(SqlStore store, SearchIndex index, SigningKey key) implements AutoCloseable {
  /**
   * Refuses a configuration that names another store than the home has used. The new store would
   * not know the running agents, and the gateway would end them.
   *
   * @param shared null for SQLite
   */
  static Storage open(Home home, @Nullable StoreSettings shared, Config config)
      throws IOException, ConfigException {
    Optional<HostIdentity> earlier = HostIdentity.of(home);
    if (shared == null) {
      if (earlier.isPresent()) {
        throw HostIdentity.lacksUrl(home);
      }
      LockedHome.requireDatabase(home);
      if (home.path(HomeEntry.DATABASE).toFile().length() == 0
          && Files.deleteIfExists(home.path(HomeEntry.COMMITS))) {
        // The home starts afresh, and a new store lacks none of the old one's commits.
        Backups.sync(home.folder());
      }
      SqlStore store = new SqliteStore(home.path(HomeEntry.DATABASE));
      return closingOnFailure(
          store,
          () -> new SqliteSearchIndex(home.path(HomeEntry.SEARCH_INDEX)),
          () -> KeyFile.open(home));
    }
    if (Files.exists(home.path(HomeEntry.DATABASE))) {
      throw new ConfigException(
          "This home has its own store. `stayline store copy` moves that into %s; to leave it behind, move %s away"
              .formatted(shared, home.path(HomeEntry.DATABASE)));
    }
    Postgres database =
        new Postgres(
            shared,
            earlier.map(HostIdentity::hostId).orElseGet(Ids::next),
            Duration.ofMillis(config.limits().millis(Limit.HOST_LEASE)));
    if (earlier.isPresent()) {
      earlier.get().requireIn(database, home);
    }
    HostIdentity member = new HostIdentity(database.hostId(), database.prepare());
    if (earlier.isEmpty()) {
      member.saveIn(home);
    }
    SigningKey key = KeyFile.open(home);
    return closingOnFailure(
        new PostgresStore(
            database, member.nameFrom(config.settings(HostSettings.class)), key.publicKey()),
        () -> new PostgresSearchIndex(database),
        () -> key);
  }

  /** Into the home, since programs may not be able to run from the system's temporary folder. */
  static void unpackLibrariesInto(Path scratch) {
    Sqlite.unpackDriverInto(scratch);
    Packs.loadLibraryThrough(scratch);
  }

  /** Reads a setting without starting a gateway. It takes no lock, and changes nothing. */
  static Optional<String> readSetting(Home home, Config config, String name) {
    StoreSettings shared = config.store();
    if (shared != null && Files.exists(home.path(HomeEntry.HOST_IDENTITY))) {
      try (Store store = PostgresCopy.reader(new Postgres(shared, Ids.next(), Duration.ZERO))) {
        return store.setting(name);
      }
    }
    return Sqlite.readSetting(home.path(HomeEntry.DATABASE), name);
  }

  private static Storage closingOnFailure(
      SqlStore store, Supplier<SearchIndex> index, IOSupplier<SigningKey> keys) throws IOException {
    try {
      SigningKey key = keys.get();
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
