package dev.stayline.core.sandbox;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Wall;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.text.OneLine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guesses from a command's output that it has failed at a wall, and which grant would open that.
 */
public record BlockedPaths(Walls walls, boolean mounts, Path cwd, Predicate<Path> isPrivate) {
  private static final List<String> CANNOT_WRITE =
      List.of("ead-only file system", "EROFS", "esource busy", "EBUSY");
  private static final List<String> DENIED =
      List.of("ermission denied", "EACCES", "peration not permitted", "EPERM");
  private static final List<String> MISSING = List.of("o such file", "ENOENT", "annot connect");
  private static final List<String> OF_SSH = List.of("(publickey", "Host key verification failed");
  private static final List<String> ALL =
      Stream.of(CANNOT_WRITE, DENIED, MISSING, OF_SSH).flatMap(List::stream).toList();

  private static final Pattern PATH =
      Pattern.compile(
          "['\"‘`]([~./][^'\"’`\\x00]*)['\"’`]|(?:unix://)?((?:~|[\\w.-]*)/[^\\s:'\"’`,;)\\x00]+|\\.[\\w.-]+)");

  private static final int MAX_LINE = 2000;
  private static final int MAX_LINES = 20;

  /**
   * A wall that was probably met.
   *
   * @param grant null if it is the gateway's own
   */
  public record Blocked(Path path, String why, @Nullable Grant grant) {}

  /** Says quickly whether a text is worth a closer look. */
  public static boolean mayBeIn(String text) {
    return hasAny(text, ALL);
  }

  private static boolean hasAny(String text, List<String> phrases) {
    return phrases.stream().anyMatch(text::contains);
  }

  /** Blocks. */
  public Stream<Blocked> in(String output) {
    return output
        .lines()
        .filter(line -> line.length() < MAX_LINE && mayBeIn(line))
        .limit(MAX_LINES)
        .flatMap(line -> inLine(line).stream());
  }

  /** A line starts with the program that complains, and ends with what about. */
  private Optional<Blocked> inLine(String line) {
    if (hasAny(line, OF_SSH)) {
      return at("~/.ssh", false);
    }
    boolean writing = hasAny(line, CANNOT_WRITE) || (!mounts && hasAny(line, DENIED));
    return PATH
        .matcher(line)
        .results()
        .filter(found ->
            found.start() > 0 || !line.startsWith(":", found.end()) || !line.matches("\\S*/bin/.*"))
        .map(found -> requireNonNullElse(found.group(1), found.group(2)))
        .toList()
        .reversed()
        .stream()
        .flatMap(path -> at(path, writing).stream())
        .findFirst();
  }

  /** Says what keeps a path from being read or, with {@code writing}, written. Blocks. */
  public Optional<Blocked> at(String named, boolean writing) {
    if (named.chars().anyMatch(Character::isISOControl)) {
      return Optional.empty();
    }
    Path path =
        Walls.real(
            cwd.resolve(
                named.replaceFirst(
                    "^~(?=/|$)", Matcher.quoteReplacement(walls.userHome().toString()))));
    Wall wall = walls.nearest(path).orElse(null);
    Access access = walls.accessTo(path);
    if (wall != null && access == Access.HIDDEN && Files.exists(path)) {
      return hidden(path, wall);
    }
    if (!writing
        || access == Access.WRITE
        || isPrivate.test(path)
        || path.startsWith("/proc")
        || path.startsWith("/sys")) {
      return Optional.empty();
    }
    if (wall != null && wall.guarded()) {
      return Optional.of(guarded(wall.path()));
    }
    Path existing =
        Stream.iterate(path, Objects::nonNull, Path::getParent)
            .filter(Files::exists)
            .findFirst()
            .orElseThrow();
    // A whole home folder is too much to offer for one folder that is missing in it.
    Path offered =
        walls.userHome().startsWith(existing) && path.getNameCount() > existing.getNameCount() + 1
            ? existing.resolve(path.getName(existing.getNameCount()))
            : existing;
    return Optional.of(
            new Blocked(path, "is outside the agent's folder", grant(Grant.Right.WRITE, offered)))
        .filter(_ -> Files.isWritable(existing) && offered.getNameCount() > 0);
  }

  public static Blocked guarded(Path path) {
    return new Blocked(
        path, "can make programs run outside the sandbox", grant(Grant.Right.WRITE, path));
  }

  private Optional<Blocked> hidden(Path path, Wall wall) {
    if (isPrivate.test(path)) {
      return Optional.of(new Blocked(path, "is the gateway's own", null));
    }
    if (!Files.isDirectory(path) && !Files.isRegularFile(path)) {
      return Optional.of(
          new Blocked(
              path, "leads to a program outside the sandbox", grant(Grant.Right.WRITE, path)));
    }
    boolean shared = WallPlan.TEMPORARY.contains(wall.path()) || wall.path().getNameCount() == 1;
    return Optional.of(
            shared
                ? new Blocked(
                    path, "is among other programs' temporary files", grant(Grant.Right.READ, path))
                : new Blocked(
                    path, "is where secrets are kept", grant(Grant.Right.READ, wall.path())))
        .filter(_ -> shared ? !path.equals(wall.path()) : wall.source() == null);
  }

  private static Grant grant(Grant.Right right, Path path) {
    return new Grant(right, OneLine.of(path.toString()));
  }
}
