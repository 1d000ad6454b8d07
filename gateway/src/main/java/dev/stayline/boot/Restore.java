package dev.stayline.boot;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.sandbox.KnownBackups;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Fills a home from a backup that {@link Backups} has made. */
public final class Restore {
  private Restore() {}

  /**
   * Fills an empty home, or leaves it empty. With {@code force}, sessions and rooms that do not
   * verify are restored as they are.
   */
  public static Backups.Summary from(Path folder, Home home, boolean force) throws IOException {
    Backups.Manifest manifest = manifestOf(folder);
    LockedHome.requireReadable(new Home(folder));
    if (Trees.children(home.folder()).stream()
        .anyMatch(entry ->
            !Set.of("lock", "tmp", "lost+found").contains(entry.getFileName().toString()))) {
      throw new IOException(
          "%s is not empty. Move it away, or set STAYLINE_HOME to a new folder"
              .formatted(home.folder()));
    }
    try (LockedHome owned = LockedHome.take(home)) {
      Home draft = new Home(owned.scratch());
      try {
        for (Map.Entry<String, String> file : manifest.files().entrySet()) {
          copyChecked(folder, file.getKey(), file.getValue(), draft.folder());
        }
        StoreCheck.Findings verified = Backups.verify(draft);
        if (!force) {
          Backups.requireSound(verified, "Nothing was restored; --force restores it as it is");
        }
        PrivateFile.write(home.path(HomeEntry.RESTORED), manifest.takenAt() + "\n");
        new KnownBackups(home).add(folder.toRealPath());
        // The store last, so that a home that has one has all the rest.
        Path database = draft.path(HomeEntry.DATABASE);
        for (Path entry :
            Trees.children(draft.folder()).stream()
                .sorted(Comparator.comparing(database::equals))
                .toList()) {
          Files.move(entry, home.folder().resolve(entry.getFileName()));
        }
        Backups.sync(home.folder());
        return new Backups.Summary(home.folder().toString(), manifest.takenAt(), verified);
      } finally {
        Trees.delete(draft.folder());
      }
    }
  }

  private static Backups.Manifest manifestOf(Path folder) throws IOException {
    Backups.requireFolder(folder);
    Path file = folder.resolve(Backups.MANIFEST);
    if (!Files.isRegularFile(file)) {
      throw new IOException(
          "%s is not a folder that `stayline backup` made: it has no %s"
              .formatted(folder, Backups.MANIFEST));
    }
    try {
      JsonNode tree = Json.MAPPER.readTree(TextForm.unicodeOf(Files.readAllBytes(file)));
      if (tree.path("format").intValue(0) > Backups.FORMAT) {
        throw new IOException(
            "%s was made by a newer version of Stayline; upgrade Stayline".formatted(folder));
      }
      if (!tree.path("takenAt").isString()
          || !tree.path("files").has(HomeEntry.DATABASE.fileName())
          || !tree.path("files").has(HomeEntry.SIGNING_KEY.fileName())) {
        throw new IOException(file + " is damaged: it lacks the time, the store or the key");
      }
      var _ = Instant.parse(tree.path("takenAt").stringValue());
      return Json.MAPPER.treeToValue(tree, Backups.Manifest.class);
    } catch (JacksonException | DateTimeParseException | NotUnicodeException e) {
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
    if (!Backups.hashOf(to).equals(hash)) {
      throw new IOException(
          "%s has changed since the backup was made. Nothing was restored"
              .formatted(folder.resolve(name)));
    }
    Backups.sync(to);
  }
}
