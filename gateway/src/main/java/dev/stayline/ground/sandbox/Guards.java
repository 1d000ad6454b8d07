package dev.stayline.ground.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.OneLine;
import java.io.File;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Keeps a running sandbox's walls up to date. A mount needs a file that exists, and goes when that
 * is replaced from outside. So a guarded file that appears while the agent works is set aside, and
 * any other wall that has changed is built again. One thread uses it, and every method blocks.
 */
public final class Guards {
  private static final Logger LOG = System.getLogger(Guards.class.getName());
  private static final String ABSENT = "";
  private static final String LINK = "link ";

  /** Something that the user must be told. */
  public sealed interface Finding {
    Path path();

    /** Returns it as sentences for the user. */
    default String describe() {
      String runs = "while the agent worked, and can make programs run outside the sandbox.";
      return OneLine.of(
          switch (this) {
            case Moved(Path path, Path to) ->
                "%s appeared %s It has been renamed to %s. If it is yours, or came with a branch, rename it back between turns."
                    .formatted(path, runs, to.getFileName());
            case Changed(Path path) ->
                "%s has changed %s This sandbox cannot prevent that, so look at it unless the change is yours."
                    .formatted(path, runs);
            case Appeared(Path path) ->
                "%s has appeared between turns, and can make programs run outside the sandbox. It is taken to be yours. If it is not, delete it."
                    .formatted(path);
            case NewRepository(Path path) -> "%s is a new repository.".formatted(path);
            case Open(Path path) ->
                "%s has been replaced, and is open to the agent until it is started again for its next prompt."
                    .formatted(path);
          });
    }
  }

  public record Moved(Path path, Path to) implements Finding {}

  /** It has changed while the agent worked, in a sandbox that cannot prevent that. */
  public record Changed(Path path) implements Finding {}

  /** It is new since the agent last worked, though that agent's process has been there. */
  public record Appeared(Path path) implements Finding {}

  /** A git folder that has no walls, and gets them only with a new process. */
  public record NewRepository(Path path) implements Finding {}

  /** Its wall could not be built again, and needs a new process. */
  public record Open(Path path) implements Finding {}

  /**
   * What is kept in a file beside the process, for the next gateway. A stored format.
   *
   * @param marks for each path that is watched, what was there at the last look
   */
  private record Kept(
      SandboxKind kind,
      Path userHome,
      List<Wall> walls,
      @Nullable Path folder,
      Map<String, String> marks) {}

  private final Path file;
  private final Kept kept;
  private final Walls walls;

  private Guards(Path file, Kept kept) {
    this.file = file;
    this.kept = kept;
    walls = new Walls(kept.userHome(), kept.walls());
  }

  /** Notes how things are just before a process starts. */
  public static void begin(Path file, Confined confined) throws IOException {
    Walls walls = confined.walls();
    Guards guards =
        new Guards(
            file,
            new Kept(
                confined.confiner().kind(),
                walls.userHome(),
                walls.all(),
                confined.folder(),
                new TreeMap<>()));
    guards
        .watched()
        .forEach(wall -> guards.kept.marks().put("" + wall.path(), guards.markOf(wall)));
    guards.repositories().forEach(git -> guards.kept.marks().put("" + git, git.toString()));
    guards.save();
  }

  /** Returns nothing for a process that is not confined, or whose file is lost. */
  public static Optional<Guards> read(Path file) {
    try {
      return Optional.of(
          new Guards(file, Json.MAPPER.readValue(Files.readAllBytes(file), Kept.class)));
    } catch (IOException | JacksonException none) {
      return Optional.empty();
    }
  }

  public Walls walls() {
    return walls;
  }

  public boolean mounts() {
    return kept.kind() == SandboxKind.BUBBLEWRAP;
  }

  private List<Wall> watched() throws IOException {
    List<Wall> watched = new ArrayList<>();
    for (Wall wall : walls.all()) {
      if (isGuard(wall)
          || (mounts()
              && wall.access() == Access.HIDDEN
              && walls.around(wall.path()) != Access.HIDDEN)) {
        watched.add(wall);
      }
    }
    // Those in a writable folder may be the agent's own.
    for (Path socket : mounts() ? ListeningSockets.all() : List.<Path>of()) {
      if (walls.accessTo(socket) == Access.READ) {
        watched.add(new Wall(socket, Access.HIDDEN, null, false));
      }
    }
    return watched;
  }

  /** A secret's place in a writable folder, such as {@code .ssh}, must not be filled either. */
  private boolean isGuard(Wall wall) {
    return wall.guarded()
        || (wall.access() == Access.HIDDEN && walls.around(wall.path()) == Access.WRITE);
  }

  private List<Path> repositories() {
    Path folder = kept.folder();
    return (folder == null ? List.<Repositories.Checkout>of() : Repositories.within(folder))
        .stream()
            .map(Repositories.Checkout::common)
            .filter(git -> walls.accessTo(git) == Access.WRITE)
            .filter(git -> walls.nearest(git).filter(wall -> wall.path().equals(git)).isEmpty())
            .toList();
  }

  /** An inode can be used again at once, so its birth is part of it. */
  private String markOf(Wall wall) {
    if (!Files.exists(wall.path(), NOFOLLOW_LINKS)) {
      return ABSENT;
    }
    try {
      BasicFileAttributes now =
          Files.readAttributes(wall.path(), BasicFileAttributes.class, NOFOLLOW_LINKS);
      String mark = (now.isSymbolicLink() ? LINK : "") + now.fileKey() + now.creationTime();
      return mounts() || wall.path().endsWith("worktrees")
          ? mark
          : mark + lastChangeIn(wall.path());
    } catch (IOException goneMeanwhile) {
      return ABSENT;
    }
  }

  private static long lastChangeIn(Path path) {
    return Stream.concat(
            Stream.of(path.toFile()),
            Stream.ofNullable(path.toFile().listFiles()).flatMap(Stream::of))
        .mapToLong(File::lastModified)
        .sum();
  }

  /**
   * Looks at what has changed since the last look.
   *
   * @param atWork whether the agent has had a turn or a command under way since then
   * @param thorough whether to look for new repositories too, which takes some milliseconds
   * @param rebuild builds these walls in the running sandbox, and says whether that has worked
   */
  public List<Finding> sweep(boolean atWork, boolean thorough, Predicate<List<Wall>> rebuild) {
    List<Finding> findings = new ArrayList<>();
    Map<String, String> before = Map.copyOf(kept.marks());
    List<Wall> stale = new ArrayList<>();
    try {
      for (Wall wall : watched()) {
        String was = before.getOrDefault(wall.path().toString(), ABSENT);
        String now = markOf(wall);
        kept.marks().put(wall.path().toString(), now);
        if (now.equals(was) || now.equals(ABSENT)) {
          continue;
        }
        boolean planted = isGuard(wall) && isPlanted(wall, was, now);
        // No user makes one in a repository's own folder.
        boolean neverTheUsers = wall.path().endsWith("commondir");
        if (planted && !atWork && !neverTheUsers && !isEmpty(wall.path().toFile())) {
          findings.add(new Appeared(wall.path()));
        }
        if (planted && (atWork || neverTheUsers)) {
          kept.marks().put(wall.path().toString(), ABSENT);
          // An agent's own sandbox makes empty ones to mount on.
          if (now.startsWith(LINK) || !isEmpty(wall.path().toFile())) {
            findings.add(setAside(wall.path()));
          }
        } else if (mounts() && !now.startsWith(LINK)) {
          stale.add(wall);
        } else if (atWork && wall.guarded() && !wall.path().endsWith("worktrees")) {
          findings.add(new Changed(wall.path()));
        }
      }
      for (Path git : thorough ? repositories() : List.<Path>of()) {
        if (before.containsKey(git.toString())) {
          continue;
        }
        if (atWork) {
          Quarantine.disarm(git).forEach((from, to) -> findings.add(new Moved(from, to)));
        } else {
          findings.add(new NewRepository(git));
        }
      }
      if (!kept.marks().equals(before)) {
        save();
      }
    } catch (IOException e) {
      LOG.log(Level.WARNING, "A sandbox could not be looked over: {0}", e.toString());
    }
    if (!stale.isEmpty() && !rebuild.test(stale)) {
      findings.add(new Open(stale.getFirst().path()));
    }
    return findings;
  }

  /** Git makes and removes the folder of its worktrees whenever anybody adds or removes one. */
  private static boolean isPlanted(Wall wall, String was, String now) {
    return now.startsWith(LINK)
        || was.startsWith(LINK)
        || (was.equals(ABSENT) && !wall.path().endsWith("worktrees"));
  }

  private static boolean isEmpty(File file) {
    String[] names = file.list();
    return names == null ? file.isFile() && file.length() == 0 : names.length == 0;
  }

  private static Finding setAside(Path path) {
    try {
      return new Moved(path, Quarantine.rename(path));
    } catch (IOException e) {
      return new Changed(path);
    }
  }

  private void save() throws IOException {
    Files.move(
        Files.write(file.resolveSibling(file.getFileName() + ".new"), Json.bytes(kept)),
        file,
        StandardCopyOption.ATOMIC_MOVE);
  }
}
