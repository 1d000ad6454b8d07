package dev.stayline.ground.git.snapshot;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.ground.git.WorkingFiles;
import dev.stayline.ground.git.snapshot.Snapshots.Snapshot;
import dev.stayline.protocol.operation.GitOperations.Omission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out what one turn changed, and adds that to its session's work. Every method blocks. */
public final class TurnRecorder {
  private static final int MAX_NAMED = 20;

  /**
   * A turn whose changes are wanted. The times are of the wall clock, and are given only where no
   * snapshot was taken at that end of the turn.
   *
   * @param before the latest snapshot's tree from before the turn
   */
  public record Turn(String before, @Nullable Long beganMillis, @Nullable Long endedMillis) {}

  /** The trees on either side of a turn, and the files that could not be put on either. */
  public record Sides(String before, String after, List<Omission> omitted) {}

  private final Snapshots snapshots;
  private final Repository repository;
  private final SnapshotObjects objects;

  public TurnRecorder(Snapshots snapshots) {
    this.snapshots = snapshots;
    this.repository = snapshots.repository();
    this.objects = snapshots.objects();
  }

  public Sides sidesOf(Turn turn, Snapshot now) throws IOException, InterruptedException {
    List<TreeChange> changes = objects.changes(turn.before(), now.tree());
    String after = snapshots.withWorkingFiles(now.tree(), takenOverByGit(changes, now.status()));
    Map<String, TreeEntry> earlier = new LinkedHashMap<>();
    List<TreeChange> uncovered = ignoredBefore(turn.before(), changes);
    uncovered.forEach(change -> earlier.put(change.rawPath(), change.after()));
    Map<String, TreeEntry> later = new LinkedHashMap<>();
    if (turn.beganMillis() != null || turn.endedMillis() != null) {
      for (TreeChange change : objects.changes(turn.before(), after)) {
        if (change.isInnerRepositoryOnBothSides()) {
          continue; // A folder's time says nothing of the files in it.
        }
        long changedMillis = changedMillis(repository.fileAt(change.rawPath()));
        if (turn.endedMillis() != null && changedMillis > turn.endedMillis()) {
          later.put(change.rawPath(), change.before());
        } else if (turn.beganMillis() != null && changedMillis < turn.beganMillis()) {
          earlier.put(change.rawPath(), change.after());
        }
      }
    }
    return new Sides(
        objects.with(turn.before(), earlier),
        objects.with(after, later),
        Stream.of(
                now.unread(),
                named(
                    uncovered.stream().map(TreeChange::rawPath).toList(),
                    "Git ignored this before the turn, and now does not. The turn's part in it, if any, is not known."),
                named(
                    later.keySet(),
                    "Changed after the turn ended, while no gateway ran. The turn's part in it, if any, is not known."))
            .flatMap(List::stream)
            .toList());
  }

  private List<Omission> named(Collection<String> rawPaths, String reason) {
    return rawPaths.size() > MAX_NAMED
        ? List.of(new Omission(".", "%,d files: %s".formatted(rawPaths.size(), reason)))
        : rawPaths.stream()
            .map(rawPath -> new Omission(repository.pathOf(rawPath), reason))
            .toList();
  }

  /** Finds the files that look new only because git has stopped ignoring them, as a secret may. */
  private List<TreeChange> ignoredBefore(String before, List<TreeChange> changes)
      throws IOException, InterruptedException {
    List<TreeChange> added = changes.stream().filter(change -> change.before().isAbsent()).toList();
    Set<String> ignored =
        RecordedIgnores.of(snapshots, before)
            .ignoredAmong(
                added.stream().map(change -> repository.pathOf(change.rawPath())).toList());
    return added.stream()
        .filter(change -> ignored.contains(repository.pathOf(change.rawPath())))
        .toList();
  }

  /**
   * Finds the files that have left the status since they were recorded: they were committed, or are
   * now ignored. Git's form of them may differ from a snapshot's though the file is the same.
   */
  private List<String> takenOverByGit(List<TreeChange> changes, Status status) {
    Set<String> inStatus = status.files().stream().map(Status.Line::rawPath).collect(toSet());
    return changes.stream()
        .filter(change ->
            change.before().isFile()
                && !inStatus.contains(change.rawPath())
                && (change.after().isAbsent() || objects.wasWrittenHere(change.before().id()))
                && new WorkingFiles(repository).isPlainFile(change.rawPath()))
        .map(TreeChange::rawPath)
        .toList();
  }

  /** By the inode's time, which a move sets too. A deleted file has the time of its folder. */
  private static long changedMillis(Path file) throws IOException {
    Path there = file;
    while (!Files.exists(there, NOFOLLOW_LINKS)) {
      there = requireNonNull(there.getParent());
    }
    Object changed =
        there.equals(file)
            ? Files.getAttribute(file, "unix:ctime", NOFOLLOW_LINKS)
            : Files.getAttribute(there, "unix:ctime");
    return ((FileTime) changed).toMillis();
  }

  /** Returns a session's work with one more turn in it. */
  public SessionWork add(SessionWork work, Sides turn) throws IOException, InterruptedException {
    if (turn.before().equals(turn.after())) {
      return work;
    }
    Baselines.Carried carried =
        new Baselines(objects)
            .carry(work.base(), work.tip(), turn.before(), repository.pathspecs(null));
    // Work that the user has stashed, moved or undone stays in the sum, unless this turn goes on
    // there.
    Map<String, TreeChange> setAside = new LinkedHashMap<>();
    carried.undone().forEach(change -> setAside.put(change.rawPath(), change));
    if (!setAside.isEmpty()) {
      objects
          .changes(turn.before(), turn.after())
          .forEach(change -> setAside.remove(change.rawPath()));
    }
    return new SessionWork(
        objects.with(carried.base(), TreeChange.sides(setAside.values(), TreeChange::before)),
        objects.with(turn.after(), TreeChange.sides(setAside.values(), TreeChange::after)),
        Authorship.listWith(objects, work, turn));
  }

  /** Makes the diff of two trees outlast the repository's garbage collection. */
  public void keep(String from, String to) throws IOException, InterruptedException {
    objects.keepDiff(from, to);
  }
}
