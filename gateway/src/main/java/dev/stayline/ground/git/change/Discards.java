package dev.stayline.ground.git.change;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IndexEdits;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.WorkingFiles;
import dev.stayline.ground.git.snapshot.SnapshotObjects;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GitOperations.Discarded;
import dev.stayline.protocol.operation.GitOperations.ShownFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes uncommitted changes back, and keeps what it takes. Each discard has a folder with an
 * archive of the files' exact bytes, which is complete before anything is changed. Every method
 * blocks.
 *
 * @param snapshots whose objects last as long as {@code folder} does
 */
public record Discards(Snapshots snapshots, Path folder, Consumer<String> requireWritable) {
  private static final String RECORD = "discard.json";
  private static final String ARCHIVE = "files.tar";
  private static final int MAX_KEPT = 100;

  /**
   * A stored format.
   *
   * @param before the files as a tree, as is {@code after}
   * @param archived the raw paths of those that existed, from the top of the repository
   * @param staged what the index had for them, as {@code ls-files} lists it
   */
  private record Kept(String before, String after, List<String> archived, List<String> staged) {}

  public Discarded discard(List<ShownFile> shown) throws IOException, InterruptedException {
    Repository repository = snapshots.repository();
    if (repository.isMerging()) {
      throw ErrorCode.GIT_FAILED.because("A merge is under way. Commit it or give it up first");
    }
    ShownChanges changes = ShownChanges.require(snapshots, shown, "discarded");
    List<String> paths = pathsOf(changes.all());
    paths.forEach(requireWritable);
    requireNothingInTheWay(changes.whole());
    String hunks = changes.patchOfHunks(true);
    String before = changes.now().committable();
    String after =
        snapshots
            .objects()
            .edit(
                repository,
                before,
                indexing -> {
                  IndexEdits.put(indexing, TreeChange.sides(changes.whole(), TreeChange::before));
                  Hunks.apply(indexing, hunks, "--cached", "--reverse").orFail();
                });
    String id = keep(before, after, changes);

    Git git = repository.updating();
    Hunks.apply(git, hunks, "--reverse").orFail();
    // Also those that go in part, or the next commit would take a hunk that was staged.
    IndexEdits.put(git, TreeChange.sides(changes.all(), TreeChange::before));
    delete(changes.whole().stream().filter(change -> change.before().isAbsent()).toList());
    git.feedRaw(
            files()
                .fromFolder(
                    changes.whole().stream()
                        .filter(change -> !change.before().isAbsent())
                        .map(TreeChange::rawPath)
                        .toList()),
            List.of("checkout-index", "--force", "--index", "-z", "--stdin"))
        .orFail();
    return new Discarded(id, paths);
  }

  /** Git would delete a folder where a file is to come back, and a file where a folder is. */
  private void requireNothingInTheWay(List<TreeChange> whole) {
    Repository repository = snapshots.repository();
    Set<Path> chosen =
        whole.stream().map(change -> repository.fileAt(change.rawPath())).collect(toSet());
    for (TreeChange change : whole) {
      Path file = repository.fileAt(change.rawPath());
      boolean blocked =
          change.before().isRepository()
              || Files.isDirectory(file, NOFOLLOW_LINKS)
              || Stream.iterate(
                      file.getParent(),
                      above -> above != null && !above.equals(repository.reading().folder()),
                      above -> requireNonNull(above).getParent())
                  .anyMatch(above ->
                      above != null
                          && Files.exists(above, NOFOLLOW_LINKS)
                          && !Files.isDirectory(above, NOFOLLOW_LINKS)
                          && !chosen.contains(above));
      if (blocked) {
        throw ErrorCode.GIT_FAILED.because(
            "Nothing was discarded. '%s' is a submodule, or a file and a folder have changed places there. Discard what is new there first",
            repository.pathOf(change.rawPath()));
      }
    }
  }

  private String keep(String before, String after, ShownChanges changes)
      throws IOException, InterruptedException {
    Repository repository = snapshots.repository();
    snapshots.objects().keepDiff(before, after);
    String id = "%013d-%s".formatted(System.currentTimeMillis(), Ids.next().substring(0, 4));
    Path own = Files.createDirectories(folder.resolve(id));
    List<String> existing =
        changes.all().stream()
            .map(TreeChange::rawPath)
            .filter(rawPath -> Files.exists(repository.fileAt(rawPath), NOFOLLOW_LINKS))
            .toList();
    Set<String> rawPaths = rawPathsOf(changes.all());
    List<String> staged =
        repository
            .reading()
            .select(
                List.of("ls-files", "-z", "--stage", "--full-name"),
                line -> rawPaths.contains(line.substring(line.indexOf('\t') + 1)));
    // Mode 0 takes a path out of the index, so those that it lacked stay out.
    List<String> entries =
        Stream.concat(
                rawPaths.stream().map(path -> "0 " + "0".repeat(before.length()) + "\t" + path),
                staged.stream())
            .toList();
    tar(repository.reading().reaching(own, Access.WRITE), "-cf", own, existing);
    PrivateFile.write(
        own.resolve(RECORD),
        Json.MAPPER.writeValueAsString(new Kept(before, after, existing, entries)));
    List<Path> all = Trees.children(folder);
    for (Path old : all.subList(0, Math.max(0, all.size() - MAX_KEPT))) {
      Trees.delete(old);
    }
    return id;
  }

  /** With no id, it undoes the last. */
  public Discarded undo(@Nullable String id) throws IOException, InterruptedException {
    Path own =
        Trees.children(folder).reversed().stream()
            .filter(each -> (id == null || each.endsWith(id)) && Files.exists(each.resolve(RECORD)))
            .findFirst()
            .orElseThrow(() ->
                ErrorCode.NOT_FOUND.because(
                    "There is no such discard to undo. The last %d are kept", MAX_KEPT));
    Kept kept = Json.MAPPER.readValue(Files.readAllBytes(own.resolve(RECORD)), Kept.class);
    SnapshotObjects objects = snapshots.objects();
    List<TreeChange> all = objects.changes(kept.after(), kept.before());
    // Git may have come to ignore some of them.
    String now =
        snapshots.withWorkingFiles(snapshots.take().committable(), List.copyOf(rawPathsOf(all)));
    Set<String> editedSince = rawPathsOf(objects.changes(kept.after(), now));
    Set<String> notBack = rawPathsOf(objects.changes(kept.before(), now));
    pathsOf(all).forEach(requireWritable);
    List<TreeChange> exact =
        all.stream().filter(change -> !editedSince.contains(change.rawPath())).toList();
    List<TreeChange> edited =
        all.stream()
            .filter(change ->
                editedSince.contains(change.rawPath()) && notBack.contains(change.rawPath()))
            .toList();

    Git git = snapshots.repository().updating();
    if (!edited.isEmpty()
        && Hunks.apply(git, Hunks.patch(snapshots, kept.after(), kept.before(), pathsOf(edited)))
                .status()
            != 0) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "Nothing was brought back, since later edits in %s touch the same lines. Discard those first, or take the files from %s",
          FileNames.of(pathsOf(edited)), own.resolve(ARCHIVE));
    }
    Set<String> restored = rawPathsOf(exact);
    delete(exact.stream().filter(change -> !kept.archived().contains(change.rawPath())).toList());
    tar(
        git.reaching(own, Access.READ),
        "-xpf",
        own,
        kept.archived().stream().filter(restored::contains).toList());
    // A staged content that git has collected since is lost to the index, and must not fail the
    // rest.
    git.feedRaw(
        kept.staged().stream()
            .filter(line -> restored.contains(line.substring(line.indexOf('\t') + 1)))
            .toList(),
        List.of("update-index", "-z", "--add", "--replace", "--index-info"));
    Trees.delete(own);
    return new Discarded(own.getFileName().toString(), pathsOf(all));
  }

  private void tar(Git walled, String action, Path own, List<String> rawPaths)
      throws IOException, InterruptedException {
    String archive = own.resolve(ARCHIVE).toString();
    files().run(walled, rawPaths, "tar", action, archive, "--no-same-owner", "--null", "-T", "-");
  }

  private void delete(List<TreeChange> changes) throws IOException, InterruptedException {
    files().delete(changes.stream().map(TreeChange::rawPath).toList());
  }

  private WorkingFiles files() {
    return new WorkingFiles(snapshots.repository());
  }

  private List<String> pathsOf(List<TreeChange> changes) {
    return changes.stream().map(change -> snapshots.repository().pathOf(change.rawPath())).toList();
  }

  private static Set<String> rawPathsOf(List<TreeChange> changes) {
    return changes.stream().map(TreeChange::rawPath).collect(toSet());
  }
}
