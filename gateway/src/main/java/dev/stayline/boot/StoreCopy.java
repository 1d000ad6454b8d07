package dev.stayline.boot;

import dev.stayline.core.access.TrustedKeys;
import dev.stayline.feature.cluster.HostSettings;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.StoreSettings;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.postgres.Postgres;
import dev.stayline.ground.store.postgres.PostgresCopy;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;

/**
 * Moves a home's SQLite store into the PostgreSQL database that its configuration names. Running
 * agents are not disturbed.
 */
public final class StoreCopy {
  /** The SQLite file is {@code kept} under another name. */
  public record Copied(String database, String host, StoreCheck.Findings verified, String kept) {}

  private StoreCopy() {}

  /** If this fails or is killed, the home is as it was, and it can be run again. */
  public static Copied of(Home home) throws IOException, ConfigException {
    Config config = Features.readConfig(home.configFile());
    StoreSettings settings = config.store();
    Path file = home.path(HomeEntry.DATABASE);
    if (settings == null) {
      throw new ConfigException(
          "First name the database in %s:\n\n[store]\nurl = \"postgresql://user@host:5432/db\""
              .formatted(home.configFile()));
    }
    if (!Files.exists(file)) {
      throw new IOException(
          "There is nothing to copy: %s has no SQLite store".formatted(home.folder()));
    }
    LockedHome.requireDatabase(home);
    try (LockedHome owned = LockedHome.take(home)) {
      Storage.unpackLibrariesInto(owned.scratch());
      Postgres database = new Postgres(settings, Ids.next(), Duration.ZERO);
      HostIdentity member = new HostIdentity(database.hostId(), database.prepare());
      String name = member.nameFrom(config.settings(HostSettings.class));
      VerifyingKey key = KeyFile.open(home).publicKey();
      StoreCheck.Findings verified;
      try (SqliteStore source = new SqliteStore(file);
          Recovery recovery = new Recovery(home, source);
          Store target = PostgresCopy.reader(database)) {
        recovery.requireNoLostCommits();
        List<VerifyingKey> keys = new TrustedKeys(home, key).all();
        PostgresCopy.into(database, source, name, keys);
        verified = StoreCheck.of(target, keys);
        Backups.requireSound(
            verified, "The home stays on SQLite once the url is taken out of its configuration");
      }
      member.saveIn(home);
      Path kept = file.resolveSibling("stayline.db.copied");
      Files.move(file, kept, StandardCopyOption.ATOMIC_MOVE);
      for (String suffix : List.of("", "-wal", "-shm")) {
        Files.deleteIfExists(home.folder().resolve(HomeEntry.SEARCH_INDEX.fileName() + suffix));
      }
      return new Copied(settings.address(), name, verified, kept.toString());
    }
  }
}
