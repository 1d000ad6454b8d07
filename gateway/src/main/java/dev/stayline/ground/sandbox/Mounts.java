package dev.stayline.ground.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Turns walls into bubblewrap's mounts. Making one blocks. */
final class Mounts {
  private static final int FIRST_DESCRIPTOR = 100;

  /** Bubblewrap reads the whole table of mounts for each one, and 150 take it 70 ms. */
  private static final int MAX_HOME_ENTRIES = 120;

  private final Walls walls;
  private final boolean rebuildsHome;
  private final SortedMap<Path, List<String>> byPath = new TreeMap<>();
  private final List<String> toOpen = new ArrayList<>();
  private final List<Path> toSeal = new ArrayList<>();

  Mounts(Walls given) throws IOException {
    walls = given.copy();
    for (Path socket : ListeningSockets.all()) {
      if (isOpenWithoutAWallOfItsOwn(socket)) {
        walls.setExactly(socket, Access.HIDDEN);
      }
    }
    Path home = walls.userHome();
    List<Path> entries =
        home.getNameCount() > 0 && walls.accessTo(home) == Access.READ && Files.isReadable(home)
            ? Trees.children(home)
            : List.of();
    rebuildsHome = !entries.isEmpty() && entries.size() <= MAX_HOME_ENTRIES;
    walls.all().forEach(this::add);
    if (rebuildsHome) {
      rebuild(home, entries);
    }
  }

  private boolean isOpenWithoutAWallOfItsOwn(Path socket) {
    return walls.accessTo(socket) != Access.HIDDEN
        && walls.nearest(socket).filter(wall -> wall.path().equals(socket)).isEmpty();
  }

  private void add(Wall wall) {
    Path path = wall.path();
    Path source = wall.source();
    Access around = walls.around(path);
    boolean inHome = rebuildsHome && walls.userHome().equals(path.getParent());
    boolean exists = Files.exists(path, NOFOLLOW_LINKS) && !Files.isSymbolicLink(path);
    if (source != null) {
      if (exists || inHome || around == Access.HIDDEN) {
        bind(wall.access(), source, path, "required");
      }
    } else if (!exists || path.startsWith("/proc")) {
      return;
    } else if (path.startsWith("/dev")) {
      byPath.put(path, List.of("--dev-bind", path.toString(), path.toString()));
    } else if (wall.access() == Access.HIDDEN) {
      if (around != Access.HIDDEN && !(inHome && walls.below(path).findAny().isEmpty())) {
        hide(path);
      }
    } else if (wall.access() == Access.WRITE
        || (around != Access.READ && !(rebuildsHome && path.equals(walls.userHome())))) {
      bind(wall.access(), path, path, around == Access.WRITE ? "optional" : "required");
    }
    if (around == Access.WRITE && byPath.containsKey(path)) {
      pinFoldersAbove(path, walls.nearest(requireNonNull(path.getParent())).orElseThrow().path());
    }
  }

  /** A folder that is a mount cannot be renamed, to make room for another with no walls in it. */
  private void pinFoldersAbove(Path path, Path writable) {
    for (Path folder = requireNonNull(path.getParent());
        !folder.equals(writable);
        folder = requireNonNull(folder.getParent())) {
      if (!byPath.containsKey(folder)) {
        bind(Access.WRITE, folder, folder, "optional");
      }
    }
  }

  /**
   * The home folder is made anew from the entries that may be seen. A secret there then stays
   * hidden even if it is created or replaced later, as {@code .git-credentials} is at each push.
   */
  private void rebuild(Path home, List<Path> entries) throws IOException {
    hide(home);
    for (Path entry : entries) {
      if (byPath.containsKey(entry) || walls.accessTo(entry) == Access.HIDDEN) {
        continue;
      }
      if (Files.isSymbolicLink(entry)) {
        byPath.put(entry, List.of("--symlink", "" + Files.readSymbolicLink(entry), "" + entry));
      } else if (Files.isDirectory(entry) || Files.isRegularFile(entry)) {
        bind(Access.READ, entry, entry, "optional");
      }
    }
  }

  private void hide(Path path) {
    if (Files.isDirectory(path)) {
      byPath.put(path, List.of("--tmpfs", path.toString()));
      toSeal.add(path);
    } else {
      byPath.put(path, List.of("--ro-bind", "/dev/null", path.toString()));
    }
  }

  private void bind(Access access, Path source, Path path, String need) {
    String descriptor = "" + (FIRST_DESCRIPTOR + toOpen.size() / 3);
    toOpen.addAll(List.of(descriptor, need, source.toString()));
    byPath.put(
        path,
        List.of(access == Access.WRITE ? "--bind-fd" : "--ro-bind-fd", descriptor, "" + path));
  }

  /** Returns what the helper must open, in its own form. */
  List<String> toOpen() {
    return toOpen;
  }

  List<String> arguments() {
    List<String> words =
        new ArrayList<>(byPath.getOrDefault(Path.of("/"), List.of("--ro-bind", "/", "/")));
    words.addAll(List.of("--dev", "/dev", "--proc", "/proc"));
    byPath.forEach((path, mount) -> words.addAll(path.getNameCount() == 0 ? List.of() : mount));
    // Last, since other mounts need places in them. A write there must fail, and not vanish.
    toSeal.forEach(path -> words.addAll(List.of("--remount-ro", path.toString())));
    return words;
  }
}
