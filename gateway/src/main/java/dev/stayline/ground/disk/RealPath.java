package dev.stayline.ground.disk;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.Home;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/** Where a path really leads. */
public final class RealPath {
  private static final int MAX_LINKS = 40;

  private RealPath() {}

  /**
   * Follows every symbolic link in an absolute path, whether or not its target exists, as a write
   * would. Blocks.
   *
   * @return nothing if the links form a loop, or cannot be read
   */
  public static Optional<Path> of(Path absolute) {
    Deque<Path> ahead = new ArrayDeque<>();
    absolute.forEach(ahead::add);
    Path root = requireNonNull(absolute.getRoot());
    Path reached = root;
    for (int links = 0; !ahead.isEmpty(); ) {
      Path next = reached.resolve(ahead.removeFirst()).normalize();
      if (!Files.isSymbolicLink(next)) {
        reached = next;
        continue;
      }
      try {
        Path target = Files.readSymbolicLink(next);
        for (int i = target.getNameCount() - 1; i >= 0; i--) {
          ahead.addFirst(target.getName(i));
        }
        reached = target.isAbsolute() ? root : reached;
      } catch (IOException e) {
        return Optional.empty();
      }
      if (++links > MAX_LINKS) {
        return Optional.empty();
      }
    }
    return Optional.of(reached);
  }

  /** Replaces a leading {@code ~} with this user's home folder. */
  public static String expandHome(String path) {
    return path.equals("~") || path.startsWith("~/")
        ? Home.userFolder(System.getenv()) + path.substring(1)
        : path;
  }
}
