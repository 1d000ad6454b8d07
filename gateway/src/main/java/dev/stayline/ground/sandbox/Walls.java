package dev.stayline.ground.sandbox;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.RealPath;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What a confined program may do where. The nearest wall above a path decides, and what has none
 * can be read. One thread builds it, and methods that add a wall read symbolic links.
 */
public final class Walls {
  private final Path userHome;

  /** A folder comes before what is in it. */
  private final NavigableMap<Path, Wall> byPath = new TreeMap<>();

  public Walls(Path userHome, Collection<Wall> walls) {
    this.userHome = userHome;
    walls.forEach(this::put);
  }

  public Walls copy() {
    return new Walls(userHome, all());
  }

  public Path userHome() {
    return userHome;
  }

  public List<Wall> all() {
    return List.copyOf(byPath.values());
  }

  public static Path real(Path path) {
    return RealPath.of(path).orElse(path);
  }

  /** Sets the access to wherever a path leads. */
  public Walls set(Path path, Access access) {
    Path real = real(path);
    // People link their histories to /dev/null.
    return access == Access.HIDDEN && real.startsWith("/dev") ? this : setExactly(real, access);
  }

  /** For a path that an agent could swap for a link. If that has happened, the start fails. */
  public Walls setExactly(Path realPath, Access access) {
    return put(new Wall(realPath, access, null, false));
  }

  /** Raises the access to a path, unless it has that much already. */
  public Walls allow(Path path, Access access) {
    return accessTo(real(path)).includes(access) ? this : set(path, access);
  }

  /** Both paths are real ones. */
  public Walls replace(Path path, Path source, Access access) {
    return put(new Wall(path, access, source, false));
  }

  /** Closes a path to writing, whether or not it exists, and also what it is a link to. */
  public Walls guard(Path path) {
    Path link = real(requireNonNull(path.getParent())).resolve(path.getFileName());
    for (Path each : List.of(link, real(path))) {
      if (accessTo(each) == Access.WRITE) {
        put(new Wall(each, Access.READ, null, true));
      }
    }
    return this;
  }

  /** Takes away the walls at and below a path that this test accepts. */
  public Walls removeFrom(Path realPath, Predicate<Wall> which) {
    byPath.values().removeIf(wall -> wall.path().startsWith(realPath) && which.test(wall));
    return this;
  }

  private Walls put(Wall wall) {
    byPath.put(wall.path(), wall);
    return this;
  }

  /** Returns the wall that decides for a real path. */
  public Optional<Wall> nearest(Path realPath) {
    for (Path each = realPath; each != null; each = each.getParent()) {
      if (byPath.containsKey(each)) {
        return Optional.of(byPath.get(each));
      }
    }
    return Optional.empty();
  }

  /** What has been replaced is hidden. */
  public Access accessTo(Path realPath) {
    return nearest(realPath)
        .map(wall -> wall.source() == null ? wall.access() : Access.HIDDEN)
        .orElse(Access.READ);
  }

  /** Returns the access that a path would have without a wall of its own. */
  Access around(Path realPath) {
    Path parent = realPath.getParent();
    return parent == null ? Access.READ : accessTo(parent);
  }

  public Stream<Wall> below(Path folder) {
    // "a.b" sorts between "a" and "a/b".
    return byPath.tailMap(folder, false).values().stream()
        .takeWhile(wall -> wall.path().toString().startsWith(folder.toString()))
        .filter(wall -> wall.path().startsWith(folder));
  }
}
