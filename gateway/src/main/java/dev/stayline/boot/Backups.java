package dev.stayline.boot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.access.TrustedKeys;
import dev.stayline.core.sandbox.KnownBackups;
import dev.stayline.core.terminal.Terminals;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.StoreSettings;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.process.RunningSandbox;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.postgres.Postgres;
import dev.stayline.ground.store.postgres.PostgresCopy;
import dev.stayline.ground.store.sqlite.Sqlite;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Makes backups. One is a folder with a SQLite store as of one moment, the home's keys and
 * settings, the files kept for sessions, and a list of all these with their hashes.
 */
public final class Backups {
  static final int FORMAT = 1;
  static final String MANIFEST = "backup.json";
  private static final int FAULTS_TOLD = 10;

  /** A stored format. {@code files} has the SHA-256 of each path. */
  record Manifest(int format, String version, String takenAt, Map<String, String> files) {}

  public record Summary(String folder, String takenAt, StoreCheck.Findings verified) {}

  private Backups() {}

  /**
   * Takes no lock, and holds up no gateway. A backup of a damaged store is kept, and its faults are
   * in the result.
   */
  public static Summary take(Home home, Path folder) throws IOException, ConfigException {
    requireFolder(home.folder());
    LockedHome.requireReadable(home);
    Optional<HostIdentity> member = HostIdentity.of(home);
    if (member.isEmpty()) {
      LockedHome.requireDatabase(home);
    }
    if (member.isEmpty() && !Files.exists(home.path(HomeEntry.DATABASE))) {
      throw new IOException("There is nothing to back up: no gateway has run on " + home.folder());
    }
    Path target = RealPath.of(folder.toAbsolutePath()).orElse(folder.toAbsolutePath());
    if (Files.exists(target) && (!Files.isDirectory(target) || !Trees.children(target).isEmpty())) {
      throw new IOException(target + " exists already. Name a new folder");
    }
    List<HomeEntry> kept =
        Stream.of(HomeEntry.values()).filter(entry -> entry.is(HomeEntry.Trait.BACKED_UP)).toList();
    if (kept.stream().map(home::path).anyMatch(target::startsWith)) {
      throw new IOException(target + " is among what is backed up. Name another folder");
    }
    Home draft;
    try {
      Path parent = Files.createDirectories(requireNonNull(target.getParent()));
      draft = new Home(Files.createTempDirectory(parent, KnownBackups.DRAFT_PREFIX));
    } catch (FileSystemException e) {
      throw new IOException(
          "Cannot make %s: %s is not a folder in which this user can write"
              .formatted(target, target.getParent()),
          e);
    }
    try {
      String takenAt = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
      new KnownBackups(home).add(draft.folder());
      new KnownBackups(home).add(target);
      requireHidden(home, draft.folder());
      // The store first, so that every file that it names is there.
      List<VerifyingKey> hostKeys = List.of();
      if (member.isEmpty()) {
        Sqlite.snapshot(home.path(HomeEntry.DATABASE), draft.path(HomeEntry.DATABASE));
      } else {
        hostKeys = snapshotOfShared(home, member.get(), draft);
      }
      for (HomeEntry entry : kept) {
        copyLive(home.path(entry), draft.path(entry));
      }
      new TrustedKeys(draft, KeyFile.open(draft).publicKey()).learn(hostKeys);
      StoreCheck.Findings verified = verify(draft);
      Manifest manifest =
          new Manifest(FORMAT, Release.VERSION, takenAt, syncAndHash(draft.folder()));
      PrivateFile.write(
          draft.folder().resolve(MANIFEST), Json.tree(manifest).toPrettyString() + "\n");
      // Again, for an agent that was just starting.
      requireHidden(home, draft.folder());
      Files.move(draft.folder(), target, StandardCopyOption.ATOMIC_MOVE);
      sync(requireNonNull(target.getParent()));
      return new Summary(target.toString(), takenAt, verified);
    } finally {
      Trees.delete(draft.folder());
    }
  }

  /**
   * A wall that is added to a running sandbox would not do: a process inside can open the folder
   * first, or keep a view of its parent from before.
   */
  private static void requireHidden(Home home, Path realFolder) throws IOException {
    List<RunningSandbox> running =
        Stream.concat(
                Supervisor.sandboxesIn(home.path(HomeEntry.SPOOLS)).stream(),
                Terminals.sandboxesIn(home).stream())
            .toList();
    if (RunningSandbox.anyCanRead(realFolder, running)) {
      throw new IOException(
          """
          No backup was made: it holds the gateway's keys, and a running agent or terminal can read %s.
          Name a new folder in %s, which is always hidden from them.
          Or first end them, with `stayline sleep` and `stayline terminal --close`. Once is enough for a folder that holds only backups.\
          """
              .formatted(realFolder.getParent(), home.folder()));
    }
  }

  static void requireFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder) || !Files.isReadable(folder) || !Files.isExecutable(folder)) {
      throw new IOException(
          folder + (Files.isDirectory(folder) ? " belongs to another user" : " is not a folder"));
    }
  }

  private static List<VerifyingKey> snapshotOfShared(Home home, HostIdentity member, Home draft)
      throws ConfigException {
    StoreSettings settings = Features.readConfig(home.configFile()).store();
    if (settings == null) {
      throw HostIdentity.lacksUrl(home);
    }
    Postgres database = new Postgres(settings, member.hostId(), Duration.ZERO);
    member.requireIn(database, home);
    try (SqliteStore copy = new SqliteStore(draft.path(HomeEntry.DATABASE))) {
      return PostgresCopy.outOf(database, copy);
    }
  }

  /** What vanishes meanwhile belonged to a session that has been deleted, or was temporary. */
  private static void copyLive(Path from, Path to) throws IOException {
    try {
      if (Files.isDirectory(from)) {
        Files.createDirectory(to);
        for (Path child : Trees.children(from)) {
          if (!Files.isSymbolicLink(child)) {
            copyLive(child, to.resolve(child.getFileName()));
          }
        }
      } else if (Files.isRegularFile(from)) {
        Files.copy(from, to);
      }
    } catch (NoSuchFileException vanished) {
      Files.deleteIfExists(to);
    }
  }

  private static Map<String, String> syncAndHash(Path folder) throws IOException {
    Map<String, String> hashes = new TreeMap<>();
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path path : all.toList()) {
        sync(path);
        if (Files.isRegularFile(path)) {
          hashes.put(folder.relativize(path).toString(), hashOf(path));
        }
      }
    }
    return hashes;
  }

  static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  static String hashOf(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Chain.hash(in);
    }
  }

  static StoreCheck.Findings verify(Home home) throws IOException {
    try (Store store = new SqliteStore(home.path(HomeEntry.DATABASE))) {
      return StoreCheck.of(store, home);
    }
  }

  /** Refuses findings that have faults. */
  public static void requireSound(StoreCheck.Findings findings, String advice) throws IOException {
    if (!findings.faults().isEmpty()) {
      boolean ofKeys = findings.faults().stream().anyMatch(fault -> fault.contains("another key"));
      throw new IOException(
          "%d sessions or rooms do not verify:\n  %s\n%s%s"
              .formatted(
                  findings.faults().size(),
                  findings.faults().stream().limit(FAULTS_TOLD).collect(joining("\n  ")),
                  ofKeys
                      ? "If the home has had another key, add its public key to hosts.pub there. "
                      : "",
                  advice));
    }
  }
}
