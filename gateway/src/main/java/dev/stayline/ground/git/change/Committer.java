package dev.stayline.ground.git.change;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.disk.FileHandle;
import dev.stayline.ground.git.CommitSigning;
import dev.stayline.ground.git.Commits;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.GitFields;
import dev.stayline.ground.git.IndexEdits;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.ground.git.snapshot.Staging;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations.Commit;
import dev.stayline.protocol.operation.GitOperations.ShownFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes one commit. It is staged in an index of its own, so that it takes the chosen changes and no
 * others, and so that a commit that fails leaves the user's index as it was. Blocks.
 */
public final class Committer {
  private static final int INDEX_NOT_UPDATED = 99;

  /**
   * Commits, and brings the user's index up to the commit, which would otherwise hold the commit's
   * reverse. One process does both, since that outlives a gateway that is killed or stopped. Its
   * arguments are the parent and then the command.
   */
  private static final String COMMIT_AND_UPDATE_INDEX =
      """
      parent=$1 git=$2
      shift
      trap : TERM
      "$@"
      status=$?
      trap '' TERM
      [ $status = 0 ] || [ $status -gt 128 ] || exit $status
      unset GIT_INDEX_FILE
      "$git" diff-tree -r --no-renames --ignore-submodules=none "$parent" HEAD -- :/ |
        LC_ALL=C sed 's/^:[0-7]* \\([0-7]*\\) [0-9a-f]* \\([0-9a-f]*\\) ./\\1 \\2/' |
        "$git" -c core.hooksPath=/dev/null update-index --add --replace --index-info || exit %d
      exit $status
      """
          .formatted(INDEX_NOT_UPDATED);

  private final Repository repository;
  private final Status status;
  private final boolean merging;
  private final Path userIndex;
  private final Consumer<String> requireWritable;

  /** {@code requireWritable} is given each file that is to be committed, and may refuse. */
  public Committer(Repository repository, Consumer<String> requireWritable)
      throws IOException, InterruptedException {
    this.repository = repository;
    this.requireWritable = requireWritable;
    status = Status.of(repository, false);
    merging = repository.isMerging();
    userIndex = Path.of(repository.gitPath("index"));
  }

  /** Commits these paths, or with none the whole folder. A merge also takes all that is staged. */
  public Commit commit(String message, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    requireResolved(paths == null ? Set.of() : Set.copyOf(paths), "name it among the paths");
    List<Status.Line> chosen =
        linesAt(path ->
            paths == null
                || paths.stream()
                    .anyMatch(folder -> folder.isEmpty() || Path.of(path).startsWith(folder)));
    if (chosen.isEmpty() && !merging) {
      throw ErrorCode.GIT_FAILED.because(
          "There is nothing to commit%s", paths == null ? "" : " in those paths");
    }
    return commit(message, chosen, null);
  }

  /** Commits exactly the changes that a diff showed, or nothing. */
  public Commit commitAsShown(String message, List<ShownFile> shown)
      throws IOException, InterruptedException {
    if (shown.isEmpty() && !merging) {
      throw ErrorCode.INVALID_PARAMS.because("Choose at least one file to commit");
    }
    Set<String> paths = shown.stream().flatMap(ShownFile::paths).collect(toSet());
    requireResolved(paths, "choose it, or stage it with `git add`");
    return commit(message, linesAt(paths::contains), shown);
  }

  private List<Status.Line> linesAt(Predicate<String> wanted) {
    return status.files().stream()
        .filter(
            line -> !line.isUntrackedRepository() && wanted.test(repository.pathOf(line.rawPath())))
        .toList();
  }

  private Commit commit(String message, List<Status.Line> chosen, @Nullable List<ShownFile> shown)
      throws IOException, InterruptedException {
    requirePossible(chosen);
    boolean signsOutside = CommitSigning.isWantedAndKeysAreHidden(repository);
    String parent = repository.orEmptyTree(status.head());
    // Hooks can write in the first of these.
    try (Git.TemporaryFolder scratch = repository.writing().temporaryFolder();
        Git.TemporaryFolder objects = repository.writing().temporaryFolder()) {
      Git git = stage(chosen, scratch.path());
      if (shown != null && shown.stream().anyMatch(file -> file.hunks() != null)) {
        stageHunks(git, shown, objects.path());
      }
      String tree = git.line("write-tree");
      if (shown != null) {
        requireAsShown(shown, tree, objects.path());
      }
      List<String> command =
          new ArrayList<>(List.of("/bin/sh", "-c", COMMIT_AND_UPDATE_INDEX, "sh", parent));
      command.addAll(
          git.commandOf(
              List.of(
                  "commit",
                  "--quiet",
                  "--edit",
                  "--no-status",
                  "--no-verbose",
                  "--cleanup=whitespace",
                  "--message=" + message)));
      Git.Output made =
          git.withEnvironment(Map.of("GIT_EDITOR", lastCheck(shown == null ? null : tree)))
              .withSettings(signsOutside ? Map.of("commit.gpgSign", "false") : Map.of())
              .runOther(new byte[0], command);
      if (made.status() == INDEX_NOT_UPDATED) {
        throw indexNotUpdated(made.error().strip());
      } else if (made.status() != 0) {
        explainRefusal(git, made, shown == null ? null : tree);
      }
    }
    Commit commit = Commits.latest(repository);
    restageUnchanged(TreeChange.between(repository.reading(), parent, commit.id()), chosen);
    if (signsOutside) {
      CommitSigning.signInPlaceOf(commit.id(), repository);
      return Commits.latest(repository);
    }
    return commit;
  }

  private void requirePossible(List<Status.Line> chosen) {
    if (status.cut()) {
      throw ErrorCode.TOO_LARGE.because(
          "Too many files are changed or untracked. Is something missing from .gitignore?");
    }
    if (merging && !repository.prefix().isEmpty()) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "A merge is under way, and its commit takes in the whole repository, of which this workspace is only a part");
    }
    if (Files.exists(Path.of(userIndex + ".lock"))) {
      throw ErrorCode.GIT_FAILED.because(
          "Another git is at work in this repository; try again. If none is, delete %s.lock",
          userIndex);
    }
    chosen.forEach(line -> requireWritable.accept(repository.pathOf(line.rawPath())));
  }

  /** Starts from a copy of the user's index, whose times spare git from reading every file. */
  private Git stage(List<Status.Line> chosen, Path scratch)
      throws IOException, InterruptedException {
    Path index = scratch.resolve("index");
    Git git =
        repository
            .writing()
            .reaching(scratch, Access.WRITE)
            .withEnvironment(Map.of("GIT_INDEX_FILE", index.toString()));
    if (status.head() != null) {
      copyUserIndex(index);
      if (!merging) {
        git.run("read-tree", "--reset", "--no-recurse-submodules", status.head()).orFail();
      }
    }
    Staging staging = Staging.of(repository, chosen);
    staging.remove(git);
    staging.add(git);
    return git;
  }

  /** Takes the files of which only hunks are chosen back to HEAD, and applies those. */
  private void stageHunks(Git indexing, List<ShownFile> shown, Path objects)
      throws IOException, InterruptedException {
    if (merging) {
      throw ErrorCode.GIT_FAILED.because("A merge takes whole files");
    }
    ShownChanges changes =
        ShownChanges.require(new Snapshots(repository, objects, List.of()), shown, "committed");
    IndexEdits.put(indexing, TreeChange.sides(changes.inPart(), TreeChange::before));
    Hunks.apply(indexing, changes.patchOfHunks(false), "--cached").orFail();
  }

  /** The gateway reads this itself, so it must be an index, and not a link to one of its keys. */
  private void copyUserIndex(Path copy) throws IOException {
    if (Files.exists(userIndex, NOFOLLOW_LINKS)) {
      try (FileHandle held = FileHandle.of(userIndex)) {
        if (!held.attributes().isRegularFile() || !held.path().toRealPath().endsWith("index")) {
          throw ErrorCode.GIT_FAILED.because("%s is not a plain file", userIndex);
        }
        Files.copy(held.path(), copy, StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
  }

  /**
   * Compares with a snapshot that is taken after the staging. The staged ids cannot be compared,
   * since a diff runs no filter and does not read large files.
   */
  private void requireAsShown(List<ShownFile> shown, String tree, Path objects)
      throws IOException, InterruptedException {
    Snapshots snapshots = new Snapshots(repository, objects, List.of());
    ShownChanges changes = ShownChanges.require(snapshots, shown, "committed");
    if (!Objects.equals(changes.now().status().head(), status.head())) {
      throw headMoved();
    }
    String head = changes.head();
    Set<String> allowed = changes.all().stream().map(TreeChange::rawPath).collect(toSet());
    List<String> unchosen =
        snapshots.objects().changes(head, tree, TreeChange.WHOLE).stream()
            .map(TreeChange::rawPath)
            .filter(rawPath -> !allowed.contains(rawPath))
            .map(repository::pathOf)
            .toList();
    if (!unchosen.isEmpty()) {
      throw ErrorCode.GIT_FAILED.because(
          "Nothing was committed, since %s would have to go in too%s",
          FileNames.of(unchosen), merging ? ": a merge takes all that is staged" : "");
    }
  }

  /**
   * Returns a script for git to run as its editor, which comes after the last hook that can change
   * the commit's files. It stops the commit if HEAD has moved, or the index is no longer that tree.
   */
  private String lastCheck(@Nullable String tree) {
    String sameHead =
        "test \"$(git rev-parse --quiet --verify HEAD)\" = '%s'"
            .formatted(requireNonNullElse(status.head(), ""));
    String sameTree = tree == null ? "" : " && test \"$(git write-tree)\" = " + tree;
    // The next gateway clears the index away, and git would take that for one with no files.
    return "test -f \"$GIT_INDEX_FILE\" && " + sameHead + sameTree + " && :";
  }

  private void explainRefusal(Git git, Git.Output made, @Nullable String tree)
      throws IOException, InterruptedException {
    if (!repository.find("HEAD").equals(Optional.ofNullable(status.head()))) {
      throw headMoved();
    }
    if (tree != null && made.error().contains("problem with the editor")) {
      List<String> changed =
          git.run("diff-index", "--cached", "--name-only", "-z", tree).names().stream()
              .map(name -> repository.pathOf(GitFields.raw(name)))
              .toList();
      throw ErrorCode.VERSION_CONFLICT.because(
          "Nothing was committed, since a hook of the repository changed %s. Look at the new diff. If it does that every time, `stayline git commit --yes` lets it",
          FileNames.of(changed));
    }
    throw ErrorCode.GIT_FAILED.because(
        "%s\n%s", Commit.REFUSED, (made.line() + "\n" + made.error()).strip());
  }

  private static StaylineException headMoved() {
    return ErrorCode.VERSION_CONFLICT.because(
        "Nothing was committed, since somebody else has just committed here. Look at the new diff");
  }

  /** A file that was staged or in conflict, and is now as HEAD had it, is not among the changes. */
  private void restageUnchanged(List<TreeChange> changes, List<Status.Line> chosen)
      throws IOException, InterruptedException {
    Set<String> changed = changes.stream().map(TreeChange::rawPath).collect(toSet());
    Staging unchanged =
        Staging.of(
            repository, chosen.stream().filter(line -> !changed.contains(line.rawPath())).toList());
    try {
      unchanged.remove(repository.writing());
      unchanged.add(repository.writing());
    } catch (StaylineException e) {
      throw indexNotUpdated(e.getMessage());
    }
    // Without the files' times, a status that runs no filter would take filtered files for changed.
    repository.writing().run("update-index", "-q", "--ignore-submodules", "--refresh");
  }

  private static StaylineException indexNotUpdated(@Nullable String why) {
    return ErrorCode.GIT_FAILED.because(
        "The commit was made, but the index still has the files as they were. `git reset` fixes that. %s",
        why);
  }

  private void requireResolved(Set<String> named, String how)
      throws IOException, InterruptedException {
    for (Status.Line line : status.files().stream().filter(Status.Line::isInConflict).toList()) {
      String path = repository.pathOf(line.rawPath());
      if (!named.contains(path)) {
        throw ErrorCode.GIT_FAILED.because(
            "'%s' is in conflict. Once that is resolved, %s", path, how);
      }
      Git.Output markers =
          repository
              .reading()
              .run(
                  List.of("grep", "--quiet", "-e", "^<<<<<<< "),
                  repository.pathspecs(List.of(path)));
      if (markers.status() == 0) {
        throw ErrorCode.GIT_FAILED.because("'%s' still has conflict markers", path);
      }
    }
  }
}
