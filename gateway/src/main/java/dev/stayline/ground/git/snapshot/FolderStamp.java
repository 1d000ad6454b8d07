package dev.stayline.ground.git.snapshot;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The times at which all that a snapshot was made from last changed. While none has moved, the
 * snapshot still holds, and no git need run. They are the inodes' times, which no program can set.
 * Immutable, and every method blocks.
 */
public final class FolderStamp {
  public static final int MAX_PATHS = 100_000;
  private static final int MAX_IN_UNTRACKED_FOLDER = 5000;
  private static final long ABSENT = -1;
  private static final int PATHS_A_THREAD = 1000;
  private static final int MAX_THREADS = 8;

  /**
   * How far a file's time can lag: by a tick of the kernel, or by more where it has no fractions.
   */
  private static final Duration TICK = Duration.ofMillis(20);

  private static final Duration COARSE_TICK = Duration.ofSeconds(2);
  private static final List<String> RULE_FILES = List.of(".gitignore", ".gitattributes");
  private static final List<String> GITS_OWN =
      List.of(
          "HEAD",
          "index",
          "config",
          "config.worktree",
          "packed-refs",
          "reftable/tables.list",
          "info/exclude",
          "info/attributes");

  private final Path[] paths;
  private final long[] changed;

  private final List<Path> folders;

  /** False if something changed while the snapshot was being taken. */
  private final boolean trusted;

  private FolderStamp(Set<Path> sources, Set<Path> folders, Instant began) throws IOException {
    this.folders = List.copyOf(folders);
    paths = sources.toArray(Path[]::new);
    changed = new long[paths.length];
    for (int i = 0; i < paths.length; i++) {
      changed[i] = changedNanos(paths[i]);
    }
    trusted = isOlderThan(began);
  }

  /** Stamps a snapshot, unless the folder is too large or has repositories inside it. */
  public static Optional<FolderStamp> of(
      Repository repository, Snapshots.Snapshot snapshot, Instant began)
      throws IOException, InterruptedException {
    Set<Path> sources = new LinkedHashSet<>();
    Set<Path> folders = new HashSet<>();
    if (!snapshot.unread().isEmpty() || !addWorkingFiles(repository, sources, folders)) {
      return Optional.empty();
    }
    for (Path setting : settingsOf(repository, snapshot.status())) {
      sources.add(setting);
      if (setting.endsWith("HEAD")) {
        folders.add(setting.getParent());
      }
      if (Files.exists(setting)) {
        sources.add(setting.toRealPath());
      }
    }
    return Optional.of(new FolderStamp(sources, folders, began));
  }

  /** A folder's time tells of files that come and go in it. Says whether all could be listed. */
  private static boolean addWorkingFiles(
      Repository repository, Set<Path> sources, Set<Path> folders)
      throws IOException, InterruptedException {
    Path root = rootOf(repository);
    Git.Output listing =
        repository
            .reading()
            .run(
                List.of(
                    "ls-files", "-z", "--cached", "--others", "--directory", "--exclude-standard"),
                repository.pathspecs(null))
            .orFail();
    folders.add(root);
    for (String name : listing.names()) {
      Path path = root.resolve(name).normalize();
      if (name.contains("\uFFFD") || sources.size() > MAX_PATHS / 2) {
        return false;
      }
      if (name.endsWith("/")) {
        // Git does not name the folders in it that are empty, or hold only what it ignores.
        try (Stream<Path> inside = Files.walk(path)) {
          List<Path> all = inside.limit(MAX_IN_UNTRACKED_FOLDER).toList();
          if (all.size() == MAX_IN_UNTRACKED_FOLDER
              || all.stream().anyMatch(each -> each.endsWith(".git"))) {
            return false;
          }
          sources.addAll(all);
          all.stream()
              .filter(each -> Files.isDirectory(each, NOFOLLOW_LINKS))
              .forEach(folders::add);
        }
      } else if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
        return false; // A submodule.
      }
      sources.add(path);
      Path above = path.getParent();
      while (above != null && above.startsWith(root) && folders.add(above)) {
        above = above.getParent();
      }
    }
    sources.addAll(folders);
    // Such a file may ignore itself.
    folders.stream()
        .flatMap(folder -> RULE_FILES.stream().map(folder::resolve))
        .filter(Files::exists)
        .forEach(sources::add);
    return !listing.cut() && sources.size() < MAX_PATHS;
  }

  /** Returns the files outside the folder that decide what git makes of it, present or not. */
  private static List<Path> settingsOf(Repository repository, Status status)
      throws IOException, InterruptedException {
    Git git = repository.reading();
    List<String> query = new ArrayList<>(List.of("rev-parse", "--path-format=absolute"));
    Stream.concat(
            GITS_OWN.stream(),
            Stream.ofNullable(status.branchName()).map(name -> "refs/heads/" + name))
        .forEach(name -> query.addAll(List.of("--git-path", name)));
    List<String> names = new ArrayList<>(git.line(query.toArray(String[]::new)).lines().toList());
    for (String field : git.run("config", "-z", "--list", "--show-origin").orFail().names()) {
      if (field.startsWith("file:/") || field.matches("(?s)core\\.(excludes|attributes)file\n.*")) {
        names.add(field.substring(field.indexOf(field.startsWith("file:") ? ':' : '\n') + 1));
      }
    }
    String named = System.getenv().getOrDefault("XDG_CONFIG_HOME", "");
    String config = named.isEmpty() ? "~/.config" : named;
    names.add("~/.gitconfig");
    Stream.of("config", "ignore", "attributes").forEach(name -> names.add(config + "/git/" + name));
    for (int up = 1;
        up <= repository.prefix().chars().filter(letter -> letter == '/').count();
        up++) {
      for (String name : RULE_FILES) {
        names.add("../".repeat(up) + name);
      }
    }

    Path root = rootOf(repository);
    return names.stream().map(name -> root.resolve(RealPath.expandHome(name))).toList();
  }

  /** Git may be given the folder by a descriptor, which is closed long before this is asked. */
  private static Path rootOf(Repository repository) throws IOException {
    return repository.reading().folder().toRealPath();
  }

  private boolean isOlderThan(Instant moment) {
    return Arrays.stream(changed)
        .mapToObj(nanos -> Instant.EPOCH.plusNanos(nanos))
        .allMatch(time ->
            time.plus(time.equals(time.truncatedTo(ChronoUnit.SECONDS)) ? COARSE_TICK : TICK)
                .isBefore(moment));
  }

  private static long changedNanos(Path path) throws IOException {
    try {
      return ((FileTime) Files.getAttribute(path, "unix:ctime", NOFOLLOW_LINKS))
          .to(TimeUnit.NANOSECONDS);
    } catch (NoSuchFileException e) {
      return ABSENT;
    }
  }

  /** Returns the folders in which an edit or a commit would show. */
  public List<Path> folders() {
    return folders;
  }

  public int size() {
    return paths.length;
  }

  /**
   * Says whether the folder is as it was. The kernel takes most of the time, so a large one has
   * several threads.
   */
  public boolean holds() {
    int parts =
        Math.clamp(
            paths.length / PATHS_A_THREAD,
            1,
            Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors()));
    AtomicBoolean moved = new AtomicBoolean(!trusted);
    try (ExecutorService helpers =
        Executors.newThreadPerTaskExecutor(
            Thread.ofPlatform().name("files-stamp").daemon().factory())) {
      IntStream.range(1, parts).forEach(part -> helpers.execute(() -> compare(part, parts, moved)));
      compare(0, parts, moved);
    }
    return !moved.get();
  }

  private void compare(int part, int parts, AtomicBoolean moved) {
    int next = paths.length * part / parts;
    int end = paths.length * (part + 1) / parts;
    try {
      while (next < end && !moved.get() && changedNanos(paths[next]) == changed[next]) {
        next++;
      }
    } catch (IOException unknown) {
      // Git will say what is wrong.
    } finally {
      if (next < end) {
        moved.set(true);
      }
    }
  }
}
