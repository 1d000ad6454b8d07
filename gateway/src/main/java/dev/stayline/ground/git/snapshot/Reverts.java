package dev.stayline.ground.git.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.ground.git.WorkingFiles;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations.Omission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes recorded changes out of the working files, and keeps whatever else has been done to them. A
 * {@link #plan} changes no file. One thread uses it for one plan, and every method blocks.
 */
public final class Reverts {
  /** A change from one snapshot's tree to another's. */
  public record Step(String before, String after) {}

  /**
   * The folder as it is and as it would be.
   *
   * @param paths where those two differ
   * @param conflicts where somebody has changed the same lines since
   * @param omitted what cannot be taken back
   */
  public record Plan(
      String before,
      String after,
      List<String> paths,
      List<String> conflicts,
      List<Omission> omitted) {}

  private final Snapshots snapshots;
  private final SnapshotObjects objects;
  private final Repository repository;
  private final WorkingFiles files;
  private final Set<String> conflicts = new TreeSet<>();
  private final List<Omission> omitted = new ArrayList<>();

  /** The files as the steps so far have left them, by raw path. */
  private final Map<String, TreeEntry> state = new HashMap<>();

  private final Set<String> touched = new HashSet<>();
  private String now = "";

  /** Where the content of a file that is to be deleted goes. */
  private final Map<String, String> movedBack = new HashMap<>();

  public Reverts(Snapshots snapshots) {
    this.snapshots = snapshots;
    objects = snapshots.objects();
    repository = snapshots.repository();
    files = new WorkingFiles(repository);
  }

  /**
   * With {@code overwrite}, a conflict is settled for the earlier version, and else for the
   * present.
   */
  public Plan plan(List<Step> newestFirst, boolean overwrite)
      throws IOException, InterruptedException {
    List<Map.Entry<Step, List<TreeChange>>> steps = new ArrayList<>();
    Map<String, TreeEntry> expected = new HashMap<>();
    for (Step step : newestFirst) {
      steps.add(Map.entry(step, changesOf(step)));
      steps
          .getLast()
          .getValue()
          .forEach(each -> expected.putIfAbsent(each.rawPath(), each.after()));
    }
    look(expected);
    Map<String, TreeEntry> present = new HashMap<>(state);
    LineMerge lines = new LineMerge(objects, overwrite);
    for (Map.Entry<Step, List<TreeChange>> step : steps) {
      revert(step.getKey(), step.getValue(), lines, present);
    }
    List<TreeChange> changes = new ArrayList<>();
    for (String path : new TreeSet<>(touched)) {
      TreeEntry wanted = requireNonNull(state.get(path));
      TreeEntry there = present.getOrDefault(path, wanted.absent());
      if (!there.equals(wanted)) {
        changes.add(new TreeChange(path, there, wanted));
      }
    }
    List<TreeChange> possible = unobstructed(restorable(changes));
    Set<String> failing = new HashSet<>(TreeChange.sides(changes, TreeChange::after).keySet());
    possible.forEach(change -> failing.remove(change.rawPath()));
    if (possible.removeIf(
        change ->
            change.after().isAbsent()
                && leadsTo(failing, change.rawPath())
                && omit(change, "It has been edited, and cannot be moved back."))) {
      possible = unobstructed(possible);
    }
    return new Plan(
        now,
        objects.with(now, TreeChange.sides(possible, TreeChange::after)),
        possible.stream().map(change -> repository.pathOf(change.rawPath())).toList(),
        List.copyOf(conflicts),
        omitted.stream().distinct().toList());
  }

  private boolean leadsTo(Set<String> rawPaths, String moved) {
    return Stream.iterate(movedBack.get(moved), Objects::nonNull, movedBack::get)
        .limit(movedBack.size())
        .anyMatch(rawPaths::contains);
  }

  private List<TreeChange> changesOf(Step step) throws IOException, InterruptedException {
    try {
      List<TreeChange> changes = new ArrayList<>(objects.changes(step.before(), step.after()));
      changes.removeIf(change ->
          (change.before().isRepository() || change.after().isRepository())
              && omit(change, "It is a repository of its own, and stays as it is."));
      return changes;
    } catch (StaylineException gone) {
      omitted.add(new Omission(".", "The record of a turn's changes is not on this machine."));
      return List.of();
    }
  }

  private boolean omit(TreeChange change, String reason) {
    return omitted.add(new Omission(repository.pathOf(change.rawPath()), reason));
  }

  /** Git may have come to ignore a file, or have it in another form since it was committed. */
  private void look(Map<String, TreeEntry> expected) throws IOException, InterruptedException {
    String tree = snapshots.take().tree();
    state.putAll(objects.entriesOf(tree, expected.keySet()));
    List<String> unlike =
        expected.keySet().stream()
            .filter(path -> !requireNonNull(expected.get(path)).equals(state.get(path)))
            .filter(path ->
                files.isOwn(path)
                    && !Files.isDirectory(repository.fileAt(path), LinkOption.NOFOLLOW_LINKS))
            .toList();
    now = snapshots.withWorkingFiles(tree, unlike);
    if (!now.equals(tree)) {
      state.putAll(objects.entriesOf(now, Set.copyOf(unlike)));
    }
  }

  private void revert(
      Step step, List<TreeChange> changes, LineMerge lines, Map<String, TreeEntry> present)
      throws IOException, InterruptedException {
    Map<String, TreeChange> byPath =
        changes.stream().collect(Collectors.toMap(TreeChange::rawPath, change -> change));
    List<TreeChange> edited = new ArrayList<>();
    for (TreeChange change : changes) {
      TreeEntry there = at(change);
      if (there.equals(change.after())) {
        set(change.rawPath(), change.before());
      } else if (!there.equals(change.before())) {
        edited.add(change);
      }
    }
    Map<String, String> movedInStep =
        edited.stream().anyMatch(change -> change.before().isAbsent())
            ? objects.moves(step.before(), step.after())
            : Map.of();
    Map<String, String> movedSince =
        edited.stream().anyMatch(change -> at(change).isAbsent())
            ? objects.moves(step.after(), objects.with(now, stateOf(touched)))
            : Map.of();
    for (TreeChange change : edited) {
      String path = change.rawPath();
      TreeChange origin =
          movedInStep.entrySet().stream()
              .filter(move -> move.getValue().equals(path))
              .flatMap(move -> Stream.ofNullable(byPath.get(move.getKey())))
              .filter(old -> !edited.contains(old) && old.before().isFile() && at(change).isFile())
              .findFirst()
              .orElse(null);
      String destination = at(change).isAbsent() ? movedSince.get(path) : null;
      if (origin != null) {
        // The step moved it, so the later edit goes back with it.
        merge(origin.rawPath(), lines.revert(origin.before(), change.after(), at(change)));
        set(path, change.before());
        movedBack.put(path, origin.rawPath());
      } else if (destination != null && change.before().isFile()) {
        if (!touched.contains(destination)) {
          present.putAll(objects.entriesOf(now, Set.of(destination)));
          state.put(destination, requireNonNull(present.get(destination)));
        }
        merge(
            destination,
            lines.revert(change.before(), change.after(), requireNonNull(state.get(destination))));
      } else {
        merge(path, lines.revert(change.before(), change.after(), at(change)));
      }
    }
  }

  private Map<String, TreeEntry> stateOf(Set<String> rawPaths) {
    return rawPaths.stream()
        .collect(Collectors.toMap(path -> path, path -> requireNonNull(state.get(path))));
  }

  private TreeEntry at(TreeChange change) {
    return state.getOrDefault(change.rawPath(), change.after().absent());
  }

  private void set(String rawPath, TreeEntry entry) {
    state.put(rawPath, entry);
    touched.add(rawPath);
  }

  private void merge(String rawPath, LineMerge.Result result) {
    set(rawPath, result.entry());
    if (!result.clean()) {
      conflicts.add(repository.pathOf(rawPath));
    }
  }

  /**
   * Nothing is written that is not recorded, and nothing is lost that could not be brought back.
   */
  private List<TreeChange> restorable(List<TreeChange> changes)
      throws IOException, InterruptedException {
    Set<String> unusable =
        snapshots.unusableAmong(
            changes.stream()
                .flatMap(change -> Stream.of(change.before(), change.after()))
                .filter(entry -> !entry.isAbsent())
                .map(TreeEntry::id)
                .collect(toSet()));
    List<TreeChange> rest = new ArrayList<>(changes);
    rest.removeIf(change ->
        (unusable.contains(change.before().id()) || unusable.contains(change.after().id()))
            && omit(change, "It is too large to have been recorded, or its record is gone."));
    return rest;
  }

  /** Git would delete a folder where a file is to come, and a file where a folder is. */
  private List<TreeChange> unobstructed(List<TreeChange> changes) throws IOException {
    Set<Path> going =
        changes.stream()
            .filter(change -> change.after().isAbsent())
            .map(change -> repository.fileAt(change.rawPath()))
            .collect(toSet());
    List<TreeChange> free = new ArrayList<>();
    for (TreeChange change : changes) {
      if (!change.before().isAbsent()
          || going.containsAll(files.obstaclesTo(repository.fileAt(change.rawPath())))) {
        free.add(change);
      } else {
        omit(change, "Another file or a folder is in its place, and stays.");
      }
    }
    return free;
  }

  /**
   * Changes the working files from one tree to another, and returns those that it has left because
   * they are like neither. It is safe to repeat after it was cut short.
   */
  public List<String> apply(Step step) throws IOException, InterruptedException {
    List<TreeChange> changes = changesOf(step);
    look(TreeChange.sides(changes, TreeChange::before));
    List<TreeChange> due = new ArrayList<>();
    for (TreeChange change : changes) {
      TreeEntry there = at(change);
      // Git deletes a file, makes it anew and then fills it.
      boolean cutShort =
          !change.after().isAbsent()
              && (there.isAbsent() || repository.fileAt(change.rawPath()).toFile().length() == 0);
      if (there.equals(change.after())) {
        continue;
      }
      if (there.equals(change.before()) || cutShort) {
        due.add(new TreeChange(change.rawPath(), there, change.after()));
      } else {
        omit(change, "It has changed meanwhile.");
      }
    }
    Map<Boolean, List<TreeChange>> deleted =
        unobstructed(restorable(due)).stream()
            .collect(Collectors.partitioningBy(change -> change.after().isAbsent()));
    files.delete(requireNonNull(deleted.get(true)).stream().map(TreeChange::rawPath).toList());
    objects.checkOut(TreeChange.sides(requireNonNull(deleted.get(false)), TreeChange::after));
    return omitted.stream().map(Omission::path).toList();
  }
}
