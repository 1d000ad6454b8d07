package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.store.sqlite.Sqlite;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A home that this process has locked. The lock goes with the process, however that ends. */
public final class LockedHome implements AutoCloseable {
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  /** A socket's path may have 104 bytes on macOS, and 108 on Linux. */
  private static final int MAX_SOCKET_PATH_BYTES = 100;

  /** The version of the home's layout: its spools, keys and small files. */
  private static final int FORMAT = 2;

  private final Home home;
  private final FileChannel lock;
  private final List<Path> sockets = new ArrayList<>();

  private LockedHome(Home home, FileChannel lock) {
    this.home = home;
    this.lock = lock;
  }

  public static LockedHome take(Home home) throws IOException {
    requireReadable(home);
    FileChannel lock;
    try {
      Files.createDirectories(home.folder());
      Files.setPosixFilePermissions(home.folder(), PRIVATE);
      lock =
          FileChannel.open(
              home.path(HomeEntry.LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    } catch (IOException e) {
      throw new IOException(
          "Cannot use %s as the home (%s). Set STAYLINE_HOME to a folder of your own"
              .formatted(home.folder(), e),
          e);
    }
    if (lock.tryLock() == null) {
      lock.close();
      throw new IOException(
          "A gateway is running on %s already. `stayline stop` stops it, and STAYLINE_HOME chooses another home"
              .formatted(home.folder()));
    }
    return new LockedHome(home, lock);
  }

  /** Refuses, before anything in it has been touched, a home that a newer version has written. */
  static void requireReadable(Home home) throws IOException {
    int found = formatOf(home);
    if (found > FORMAT) {
      throw new IOException(
          "%s has format %d, and this version of Stayline reads up to %d; upgrade Stayline"
              .formatted(home.folder(), found, FORMAT));
    }
    Sqlite.requireReadable(home.path(HomeEntry.DATABASE));
  }

  private static int formatOf(Home home) throws IOException {
    Path file = home.path(HomeEntry.FORMAT);
    String found =
        Files.exists(file) ? new String(Files.readAllBytes(file), US_ASCII).strip() : "1";
    if (!found.matches("\\d{1,9}")) {
      throw new IOException(file + " is damaged. It should hold the number of the home's format");
    }
    return Integer.parseInt(found);
  }

  /**
   * Brings the home to the present format, once its store has opened. Format 1 kept a session's
   * snapshots beside its attachments. After a kill, the next start moves those that are left.
   */
  void upgrade() throws IOException {
    if (formatOf(home) == FORMAT) {
      return;
    }
    Path snapshots = Files.createDirectories(home.path(HomeEntry.SNAPSHOTS));
    for (Path session : Trees.children(home.path(HomeEntry.SESSIONS))) {
      if (Files.isDirectory(session.resolve("objects"), LinkOption.NOFOLLOW_LINKS)) {
        Files.move(session.resolve("objects"), snapshots.resolve(session.getFileName()));
      }
    }
    Backups.sync(snapshots);
    PrivateFile.write(home.path(HomeEntry.FORMAT), FORMAT + "\n");
  }

  /**
   * SQLite would take a lost or emptied file for a new database, and the gateway would end every
   * running agent as unknown.
   */
  static void requireDatabase(Home home) throws IOException {
    Path database = home.path(HomeEntry.DATABASE);
    if (Files.exists(home.path(HomeEntry.FORMAT)) && database.toFile().length() == 0) {
      throw new IOException(
          "%s is %s, though this home has been used. Put it back, or move the home away and use `stayline restore`. To start afresh, remove %s"
              .formatted(
                  database,
                  Files.exists(database) ? "empty" : "missing",
                  home.path(HomeEntry.FORMAT)));
    }
  }

  Path spools() {
    return home.path(HomeEntry.SPOOLS);
  }

  /** Returns a folder for this run's temporary files, emptied of the last run's. */
  Path scratch() throws IOException {
    Path scratch = home.path(HomeEntry.SCRATCH);
    Trees.delete(scratch);
    return Files.createDirectories(scratch);
  }

  /** Returns a free path for a Unix socket: in the home or, if that is too long, in /tmp. */
  Path socket(String name) throws IOException {
    Path chosen = home.folder().resolve(name + ".sock");
    Files.deleteIfExists(chosen);
    if (chosen.toString().getBytes(UTF_8).length > MAX_SOCKET_PATH_BYTES) {
      chosen =
          Files.createTempDirectory(
                  Path.of("/tmp"), "stayline-", PosixFilePermissions.asFileAttribute(PRIVATE))
              .resolve("sock");
    }
    sockets.add(chosen);
    return chosen;
  }

  void announce(Home.Address address) throws IOException {
    Path draft = home.addressFile().resolveSibling("gateway.json.new");
    Files.write(draft, Json.bytes(address));
    Files.move(draft, home.addressFile(), StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void close() throws IOException {
    try (lock) {
      for (Path socket : sockets) {
        Files.deleteIfExists(socket);
        if (!socket.startsWith(home.folder())) {
          Files.delete(requireNonNull(socket.getParent()));
        }
      }
      Files.deleteIfExists(home.addressFile());
    }
  }
}
