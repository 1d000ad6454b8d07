package dev.stayline.core.sandbox;

import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What is the gateway's alone, and cannot be granted.
 *
 * @param paths its home, and its keys and configuration wherever they are
 */
public record PrivatePlaces(Home home, List<Path> paths) {
  /** The folder of agents that have no session. */
  static final String ALONE = "alone";

  /** Adds the backups as they are now. Blocks. */
  PrivatePlaces withBackups() throws IOException {
    return new PrivatePlaces(
        home,
        Stream.concat(paths.stream(), new KnownBackups(home).placesToHide().stream()).toList());
  }

  Stream<Path> real() {
    return paths.stream().map(Walls::real);
  }

  public boolean contain(Path realPath) {
    return real().anyMatch(realPath::startsWith);
  }

  /** Says whether sessions may work in a folder, as they do in their worktrees. */
  boolean admit(Path realFolder) {
    Path worktrees = Walls.real(home.path(HomeEntry.WORKTREES));
    return !contain(realFolder)
        || realFolder.equals(Walls.real(home.path(HomeEntry.SANDBOX).resolve(ALONE)))
        || (realFolder.startsWith(worktrees) && !realFolder.equals(worktrees));
  }

  /**
   * Returns the entry of the home with a program that its user has put there, if a path is in one.
   */
  Optional<Path> usersOwnEntry(Path realPath) {
    Path folder = Walls.real(home.folder());
    return Optional.of(realPath)
        .filter(path -> path.startsWith(folder) && !path.equals(folder))
        .map(path -> path.getName(folder.getNameCount()).toString())
        .filter(name ->
            Stream.of(HomeEntry.values())
                .filter(entry -> entry != HomeEntry.ADAPTERS)
                .noneMatch(entry -> name.startsWith(entry.fileName())))
        .map(folder::resolve)
        .filter(entry -> Files.isDirectory(entry) || Files.isRegularFile(entry))
        .filter(entry -> real().noneMatch(entry::equals));
  }

  /** Returns a folder of the sandbox's own, as a real path. */
  Path folder(String first, String... more) throws IOException {
    return Files.createDirectories(home.path(HomeEntry.SANDBOX).resolve(Path.of(first, more)))
        .toRealPath();
  }
}
