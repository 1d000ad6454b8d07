package dev.stayline.core.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Ids;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Where this home's backups are. They hold its keys, so no agent may read them. Blocks. */
public record KnownBackups(Home home) {
  /** A backup is made under such a name, beside its place. */
  public static final String DRAFT_PREFIX = ".stayline-backup-";

  /** The folder need not be there yet. Backups that have gone are forgotten. */
  public void add(Path realFolder) throws IOException {
    Path links = Files.createDirectories(home.path(HomeEntry.BACKUPS));
    Instant longAgo = Instant.now().minus(Duration.ofDays(1));
    for (Path link : Trees.children(links)) {
      Path target = Files.readSymbolicLink(link);
      // It may still be under way, or its disk may only be away.
      if (Files.getLastModifiedTime(link, NOFOLLOW_LINKS).toInstant().isBefore(longAgo)
          && Files.notExists(target)
          && Files.exists(requireNonNull(target.getParent()))) {
        Files.deleteIfExists(link);
      }
    }
    Files.createSymbolicLink(links.resolve(Ids.next()), realFolder);
  }

  /**
   * A folder with nothing but backups is hidden whole, which also keeps the next one from agents
   * that are running by then.
   */
  List<Path> placesToHide() throws IOException {
    Set<Path> backups = new TreeSet<>();
    for (Path link : Trees.children(home.path(HomeEntry.BACKUPS))) {
      if (Files.isDirectory(link)) {
        backups.add(Walls.real(link));
      }
    }
    Set<Path> places = new TreeSet<>();
    for (Path backup : backups) {
      Path parent = requireNonNull(backup.getParent());
      boolean onlyBackups =
          Files.isReadable(parent)
              && Trees.children(parent).stream()
                  .allMatch(each ->
                      backups.contains(each)
                          || each.getFileName().toString().startsWith(DRAFT_PREFIX));
      places.add(onlyBackups && !WallPlan.TEMPORARY.contains(parent) ? parent : backup);
    }
    return List.copyOf(places);
  }
}
