package dev.stayline.gateway;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.config.ConfigException;
import dev.stayline.config.ConfigFile;
import dev.stayline.config.StoreSettings;
import dev.stayline.disk.PrivateFile;
import dev.stayline.disk.RealPath;
import dev.stayline.disk.Trees;
import dev.stayline.proof.KeyFile;
import dev.stayline.proof.StoreCheck;
import dev.stayline.proof.TrustedKeys;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.Utf8;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.store.Store;
import dev.stayline.store.postgres.Copies;
import dev.stayline.store.postgres.Postgres;
import dev.stayline.store.sqlite.Sqlite;
import dev.stayline.store.sqlite.SqliteStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Makes and restores backups. One is a folder with a SQLite store as of one moment, the home's keys
 * and settings, the files kept for sessions, and a list of all these with their hashes.
 */
public final class Backups {
  private static final int FORMAT = 1;
  private static final String MANIFEST = "backup.json";
  private static final int FAULTS_TOLD = 10;

  /** The rest of a home belongs to its running processes and its machine, or is made again. */
  private static final List<String> KEPT =
      List.of(
          "format",
          "stayline.toml",
          "signing.key",
          "signing.pub",
          "hosts.pub",
          "push.key",
          "tls.pem",
          "providers.json",
          "profiles.json",
          "remotes.json",
          "sessions");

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
    OwnedHome.requireReadable(home);
    Optional<Membership> member = Membership.of(home);
    if (member.isEmpty() && !Files.exists(OwnedHome.databaseOf(home))) {
      throw new IOException("There is nothing to back up: no gateway has run on " + home.folder());
    }
    Path target = RealPath.of(folder.toAbsolutePath()).orElse(folder.toAbsolutePath());
    if (Files.exists(target) && (!Files.isDirectory(target) || !Trees.children(target).isEmpty())) {
      throw new IOException(target + " exists already. Name a new folder");
    }
    if (target.startsWith(home.sessions())) {
      throw new IOException(target + " is among what is backed up. Name another folder");
    }
    Home draft;
    try {
      draft =
          new Home(
              Files.createTempDirectory(
                  Files.createDirectories(requireNonNull(target.getParent())),
                  ".stayline-backup-"));
    } catch (FileSystemException e) {
      throw new IOException(
          "Cannot make %s: %s is not a folder in which this user can write"
              .formatted(target, target.getParent()),
          e);
    }
    try {
      String takenAt = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
      // The store first, so that every file that it names is there.
      List<VerifyingKey> hostKeys =
          member.isEmpty()
              ? snapshotOfOwn(home, draft)
              : snapshotOfShared(home, member.get(), draft);
      for (String name : KEPT) {
        copyLive(home.folder().resolve(name), draft.folder().resolve(name));
      }
      new TrustedKeys(draft, KeyFile.open(draft).publicKey()).learn(hostKeys);
      StoreCheck.Findings verified = verify(draft);
      PrivateFile.write(
          draft.folder().resolve(MANIFEST),
          Json.MAPPER
                  .writerWithDefaultPrettyPrinter()
                  .writeValueAsString(
                      new Manifest(FORMAT, Release.VERSION, takenAt, syncAndHash(draft.folder())))
              + "\n");
      Files.move(draft.folder(), target, StandardCopyOption.ATOMIC_MOVE);
      sync(requireNonNull(target.getParent()));
      return new Summary(target.toString(), takenAt, verified);
    } finally {
      Trees.delete(draft.folder());
    }
  }

  private static void requireFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder) || !Files.isReadable(folder) || !Files.isExecutable(folder)) {
      throw new IOException(
          folder + (Files.isDirectory(folder) ? " belongs to another user" : " is not a folder"));
    }
  }

  private static List<VerifyingKey> snapshotOfOwn(Home home, Home draft) {
    Sqlite.snapshot(OwnedHome.databaseOf(home), OwnedHome.databaseOf(draft));
    return List.of();
  }

  private static List<VerifyingKey> snapshotOfShared(Home home, Membership member, Home draft)
      throws ConfigException {
    StoreSettings settings = ConfigFile.read(home.configFile()).store();
    if (settings == null) {
      throw Membership.lacksUrl(home);
    }
    Postgres database = new Postgres(settings, member.hostId(), Duration.ZERO);
    member.requireIn(database, home);
    try (SqliteStore copy = new SqliteStore(OwnedHome.databaseOf(draft))) {
      return Copies.outOf(database, copy);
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

  private static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  private static String hashOf(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Chain.hash(in);
    }
  }

  private static StoreCheck.Findings verify(Home home) throws IOException {
    try (Store store = new SqliteStore(OwnedHome.databaseOf(home))) {
      return StoreCheck.of(store, new TrustedKeys(home, KeyFile.open(home).publicKey()).all());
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

  /**
   * Fills an empty home, or leaves it empty. With {@code force}, sessions and rooms that do not
   * verify are restored as they are.
   */
  public static Summary restore(Path folder, Home home, boolean force) throws IOException {
    Manifest manifest = manifestOf(folder);
    OwnedHome.requireReadable(new Home(folder));
    if (Trees.children(home.folder()).stream()
        .anyMatch(entry ->
            !Set.of("lock", "tmp", "lost+found").contains(entry.getFileName().toString()))) {
      throw new IOException(
          "%s is not empty. Move it away, or set STAYLINE_HOME to a new folder"
              .formatted(home.folder()));
    }
    try (OwnedHome owned = OwnedHome.take(home)) {
      Home draft = new Home(owned.scratch());
      try {
        for (Map.Entry<String, String> file : manifest.files().entrySet()) {
          copyChecked(folder, file.getKey(), file.getValue(), draft.folder());
        }
        StoreCheck.Findings verified = verify(draft);
        if (!force) {
          requireSound(verified, "Nothing was restored; --force restores it as it is");
        }
        PrivateFile.write(OwnedHome.restoredMarkOf(home), manifest.takenAt() + "\n");
        // The store last, so that a home that has one has all the rest.
        Path database = OwnedHome.databaseOf(draft);
        for (Path entry :
            Trees.children(draft.folder()).stream()
                .sorted(Comparator.comparing(database::equals))
                .toList()) {
          Files.move(entry, home.folder().resolve(entry.getFileName()));
        }
        sync(home.folder());
        return new Summary(home.folder().toString(), manifest.takenAt(), verified);
      } finally {
        Trees.delete(draft.folder());
      }
    }
  }

  private static Manifest manifestOf(Path folder) throws IOException {
    requireFolder(folder);
    Path file = folder.resolve(MANIFEST);
    if (!Files.isRegularFile(file)) {
      throw new IOException(
          "%s is not a folder that `stayline backup` made: it has no %s"
              .formatted(folder, MANIFEST));
    }
    try {
      JsonNode tree = Json.MAPPER.readTree(Utf8.decodeFile(Files.readAllBytes(file)));
      if (tree.path("format").intValue(0) > FORMAT) {
        throw new IOException(
            "%s was made by a newer version of Stayline; upgrade Stayline".formatted(folder));
      }
      if (!tree.path("takenAt").isString()
          || !tree.path("files").has("stayline.db")
          || !tree.path("files").has("signing.key")) {
        throw new IOException(file + " is damaged: it lacks the time, the store or the key");
      }
      var _ = Instant.parse(tree.path("takenAt").stringValue());
      return Json.MAPPER.treeToValue(tree, Manifest.class);
    } catch (JacksonException | DateTimeParseException | Utf8.NotTextException e) {
      throw new IOException(
          file + " is damaged: it is not the JSON that `stayline backup` writes", e);
    }
  }

  private static void copyChecked(Path folder, String name, String hash, Path draft)
      throws IOException {
    Path to = draft.resolve(name.replace('\0', '/')).normalize();
    if (!to.startsWith(draft)
        || name.contains("\0")
        || !Files.isRegularFile(folder.resolve(name))) {
      throw new IOException("The backup lacks %s. Nothing was restored".formatted(name));
    }
    Files.createDirectories(requireNonNull(to.getParent()));
    Files.copy(folder.resolve(name), to);
    Files.setPosixFilePermissions(to, PosixFilePermissions.fromString("rw-------"));
    if (!hashOf(to).equals(hash)) {
      throw new IOException(
          "%s has changed since the backup was made. Nothing was restored"
              .formatted(folder.resolve(name)));
    }
    sync(to);
  }
}
