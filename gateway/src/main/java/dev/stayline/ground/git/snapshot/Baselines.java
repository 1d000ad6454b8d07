package dev.stayline.ground.git.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.TreeEntry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Carries the edits that others made between two turns into the tree that a session's work is
 * compared with, so that they do not show as the session's. Blocks.
 */
final class Baselines {
  /** Each costs six runs of git. Past this many, a file keeps the others' lines in its diff. */
  private static final int MAX_FILES_BY_LINE = 100;

  private static final Pattern HUNK =
      Pattern.compile("(?md)^@@ -(\\d+)(?:,(\\d+))? \\+(\\d+)(?:,(\\d+))? @@");

  private final SnapshotObjects objects;
  private int filesByLine;

  Baselines(SnapshotObjects objects) {
    this.objects = objects;
  }

  /**
   * A new base.
   *
   * @param undone the changes of which nothing is left
   */
  record Carried(String base, List<TreeChange> undone) {}

  /**
   * Makes {@code now} without the work that led from {@code base} to {@code tip}. Of those two
   * trees it reads only where they differ, which is all that is kept of them.
   */
  Carried carry(String base, String tip, String now, List<String> pathspecs)
      throws IOException, InterruptedException {
    if (now.equals(tip)) {
      return new Carried(base, List.of());
    }
    List<TreeChange> work = objects.changes(base, tip, pathspecs);
    String asLeft = objects.with(now, TreeChange.sides(work, TreeChange::after));
    Map<String, TreeEntry> editedSince =
        TreeChange.sides(objects.changes(asLeft, now, pathspecs), TreeChange::after);
    Map<String, TreeEntry> withoutWork = new LinkedHashMap<>();
    List<TreeChange> undone = new ArrayList<>();
    for (TreeChange change : work) {
      TreeEntry edited = editedSince.get(change.rawPath());
      TreeEntry carried = edited == null ? change.before() : carry(change, edited);
      withoutWork.put(change.rawPath(), carried);
      if (carried.equals(edited)) {
        undone.add(change);
      }
    }
    return new Carried(objects.with(now, withoutWork), undone);
  }

  /** Carries an edit of a file that the session has changed too. */
  private TreeEntry carry(TreeChange work, TreeEntry edited)
      throws IOException, InterruptedException {
    TreeEntry base = work.before();
    if (edited.equals(base) || edited.isAbsent() || work.after().isAbsent()) {
      return edited; // Nothing is left of the session's change.
    }
    if (edited.isRepository() && objects.treesOf(work).isPresent()) {
      return carryInto(work, edited);
    }
    if (!edited.isFile()
        || !work.after().isFile()
        || !(base.isFile() || base.isAbsent())
        || ++filesByLine > MAX_FILES_BY_LINE) {
      return base;
    }
    String baseId = base.isAbsent() ? objects.write(new byte[0]) : base.id();
    List<LineAuthors.Hunk> all = hunks(baseId, edited.id());
    if (all.isEmpty() && !baseId.equals(edited.id())) {
      return base; // It is binary, or large.
    }
    String lines =
        LineAuthors.baseWithEdits(
            new String(objects.read(baseId), ISO_8859_1),
            new String(objects.read(edited.id()), ISO_8859_1),
            hunks(baseId, work.after().id()),
            hunks(work.after().id(), edited.id()),
            all);
    if (base.isAbsent() && lines.isEmpty()) {
      return base;
    }
    boolean modeIsWork = !base.isAbsent() && !base.mode().equals(work.after().mode());
    return new TreeEntry(
        modeIsWork ? base.mode() : edited.mode(), objects.write(lines.getBytes(ISO_8859_1)));
  }

  private TreeEntry carryInto(TreeChange work, TreeEntry edited)
      throws IOException, InterruptedException {
    return objects.treesOf(new TreeChange(work.rawPath(), edited, edited)).isEmpty()
        ? work.before()
        : new TreeEntry(
            TreeEntry.REPOSITORY,
            carry(work.before().id(), work.after().id(), edited.id(), TreeChange.WHOLE).base());
  }

  private List<LineAuthors.Hunk> hunks(String fromBlob, String toBlob)
      throws IOException, InterruptedException {
    Git.Output patch =
        objects
            .git()
            .withSettings(Map.of("core.bigFileThreshold", "4m"))
            .run(
                "diff",
                "--no-color",
                "--no-ext-diff",
                "--no-textconv",
                "--no-relative",
                "--unified=0",
                "--inter-hunk-context=0",
                fromBlob,
                toBlob)
            .orFail();
    return HUNK.matcher(patch.fields().rest())
        .results()
        .map(hunk -> new LineAuthors.Hunk(range(hunk, 1), range(hunk, 3)))
        .toList();
  }

  /** Git counts from one, and names an empty range by the line before it. */
  private static LineAuthors.Range range(MatchResult hunk, int group) {
    int count = Integer.parseInt(requireNonNullElse(hunk.group(group + 1), "1"));
    int start = Integer.parseInt(hunk.group(group)) - (count == 0 ? 0 : 1);
    return new LineAuthors.Range(start, start + count);
  }
}
