package dev.stayline.ground.git.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Patches;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.protocol.operation.GitOperations.ChangedBy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says which uncommitted changes a session's turns made, from the steps that each file took. */
public final class Authorship {
  /** For a folder that is no session's. */
  public static final Authorship UNKNOWN = new Authorship(Map.of());

  private static final int RECENT_TURNS = 200;

  /** By the path from the workspace's folder, oldest first. */
  private final Map<String, List<TreeChange>> steps;

  /** The contents that turns removed and had not written. One that appears elsewhere was moved. */
  private final Set<String> othersFilesRemoved = new HashSet<>();

  private Authorship(Map<String, List<TreeChange>> steps) {
    this.steps = steps;
    for (List<TreeChange> ofOneFile : steps.values()) {
      TreeEntry left = null;
      for (TreeChange step : ofOneFile) {
        if (step.after().isAbsent() && !step.before().equals(left)) {
          othersFilesRemoved.add(step.before().id());
        }
        left = step.after();
      }
    }
  }

  /** Blocks. */
  public static Authorship of(Snapshots snapshots, SessionWork work)
      throws IOException, InterruptedException {
    Repository repository = snapshots.repository();
    Git.Output output =
        snapshots
            .objects()
            .git()
            .feed(
                SnapshotObjects.lines(turnsOf(snapshots.objects(), work)),
                Stream.concat(
                        Stream.of("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--"),
                        repository.pathspecs(null).stream())
                    .toList());
    return new Authorship(
        TreeChange.allIn(output).stream()
            .collect(groupingBy(step -> repository.pathOf(step.rawPath()))));
  }

  /** Stores the list of a session's recent turns with one more, and returns its id. Blocks. */
  static String listWith(SnapshotObjects objects, SessionWork work, TurnRecorder.Sides turn)
      throws IOException, InterruptedException {
    List<String> turns = new ArrayList<>(turnsOf(objects, work));
    turns.add(turn.before() + " " + turn.after());
    return objects.write(
        SnapshotObjects.lines(
            turns.subList(Math.max(0, turns.size() - RECENT_TURNS), turns.size())));
  }

  private static List<String> turnsOf(SnapshotObjects objects, SessionWork work)
      throws IOException, InterruptedException {
    return work.turns() == null
        ? List.of()
        : new String(objects.read(work.turns()), UTF_8).lines().toList();
  }

  /** Returns null if no turn had a part in a file's change since HEAD. */
  public @Nullable ChangedBy of(Patches.File file) {
    String oldPath = file.diff().oldPath();
    if (oldPath == null) {
      ChangedBy by = of(file.diff().path(), file.before(), file.after());
      return by != null && file.before().isAbsent() && beganAsAnothersFile(file.diff().path())
          ? ChangedBy.AGENT_AND_OTHERS
          : by;
    }
    ChangedBy removal = of(oldPath, file.before(), file.before().absent());
    ChangedBy addition = of(file.diff().path(), file.after().absent(), file.after());
    return removal == addition ? addition : ChangedBy.AGENT_AND_OTHERS;
  }

  private boolean beganAsAnothersFile(String path) {
    return steps.getOrDefault(path, List.of()).stream()
        .anyMatch(
            step -> step.before().isAbsent() && othersFilesRemoved.contains(step.after().id()));
  }

  private @Nullable ChangedBy of(String path, TreeEntry committed, TreeEntry now) {
    Set<TreeEntry> byTurnsAlone = new HashSet<>(Set.of(committed));
    // A turn may bring one of these back, as from a stash.
    Set<TreeEntry> withOthersEdits = new HashSet<>();
    boolean touchedSinceCommit = false;
    for (TreeChange step : steps.getOrDefault(path, List.of())) {
      if (!byTurnsAlone.contains(step.before())) {
        withOthersEdits.addAll(List.of(step.before(), step.after()));
      } else if (!withOthersEdits.contains(step.after())) {
        byTurnsAlone.add(step.after());
      }
      touchedSinceCommit = !step.after().equals(committed);
    }
    if (!touchedSinceCommit) {
      return null;
    }
    return byTurnsAlone.contains(now) ? ChangedBy.AGENT : ChangedBy.AGENT_AND_OTHERS;
  }
}
