package dev.stayline.ground.git.branch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.ground.git.WorkingFiles;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Moves a branch on in the folder where somebody has it checked out, and leaves their uncommitted
 * work as it is. One git does all of it, and that outlives the gateway. If that git is killed too,
 * {@link #settle} finishes its work. Every method blocks.
 */
public record FastForward(Repository checkout, String branch, String from, String to) {
  private static final Duration WAIT_FOR_GIT = Duration.ofMinutes(5);

  /** Refuses if anything is in the way, and returns the paths that would change. */
  public List<String> check() throws IOException, InterruptedException {
    Path folder = checkout.reading().folder();
    if (checkout.isMerging() || Files.exists(indexLock())) {
      throw ErrorCode.GIT_FAILED.because(
          "Nothing was merged, since a merge or another git is under way in %s. If none is, delete %s",
          folder, indexLock());
    }
    List<TreeChange> changes = TreeChange.between(checkout.reading(), from, to);
    Set<Path> changing =
        changes.stream().map(change -> checkout.fileAt(change.rawPath())).collect(toSet());
    Set<Path> inTheWay = new TreeSet<>();
    Merging.freshStatus(checkout).paths().stream()
        .map(folder::resolve)
        .filter(changing::contains)
        .forEach(inTheWay::add);
    for (TreeChange change : changes) {
      if (change.before().isAbsent()) {
        new WorkingFiles(checkout)
            .obstaclesTo(checkout.fileAt(change.rawPath())).stream()
                .filter(file ->
                    !changing.contains(file) || file.equals(checkout.fileAt(change.rawPath())))
                .filter(_ -> !change.after().isRepository())
                .forEach(inTheWay::add);
      }
    }
    if (!inTheWay.isEmpty()) {
      throw ErrorCode.WORKTREE_DIRTY.because(
          "Nothing was merged, since it would overwrite your uncommitted work in %s: %s. Commit, stash or move that first",
          folder,
          FileNames.of(inTheWay.stream().map(file -> folder.relativize(file).toString()).toList()));
    }
    return changes.stream().map(change -> checkout.pathOf(change.rawPath())).toList();
  }

  public void run() throws IOException, InterruptedException {
    if (!new Branches(checkout).current().equals(Optional.of(branch))
        || !checkout.commit("HEAD").equals(from)) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "Nothing was merged, since %s has just moved. Try again", branch);
    }
    checkout
        .updating()
        .run(
            "merge",
            "--quiet",
            "--ff-only",
            "--no-squash",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-verify-signatures",
            to)
        .orFail();
  }

  /**
   * Brings a move that was cut short to its end if it had changed a file, and says whether the
   * branch has moved. A file that has been edited since stays as it is.
   *
   * @param began when the move began, if its git may have been killed and so have left its locks
   */
  public boolean settle(@Nullable Instant began) throws IOException, InterruptedException {
    awaitEarlierGit();
    Branches branches = new Branches(checkout);
    String tip = branches.tipOf(branch).orElse(from);
    if (!tip.equals(from) || !branches.current().equals(Optional.of(branch))) {
      return branches.contains(tip, to);
    }
    // A lock from any other time is somebody else's.
    for (Path lock :
        List.of(
            indexLock(),
            Path.of(checkout.gitPath("HEAD") + ".lock"),
            Path.of(checkout.gitPath(Branches.LOCAL + branch) + ".lock"))) {
      Instant made = Instant.ofEpochMilli(lock.toFile().lastModified());
      if (began != null
          && made.isAfter(began.minusSeconds(1))
          && made.isBefore(began.plusSeconds(10))) {
        Files.deleteIfExists(lock);
      }
    }
    List<TreeChange> changes = TreeChange.between(checkout.reading(), from, to);
    Map<String, TreeEntry> present = presentAt(changes);
    if (changes.stream()
        .noneMatch(change ->
            isCutShort(change, present)
                || (!change.after().isRepository()
                    && change.after().equals(present.get(change.rawPath()))))) {
      return false;
    }
    finish(
        changes,
        changes.stream()
            .filter(change -> !present.containsKey(change.rawPath()) || isCutShort(change, present))
            .toList());
    return true;
  }

  /** Git deletes a file, makes it anew and then fills it. */
  private boolean isCutShort(TreeChange change, Map<String, TreeEntry> present) {
    return present.containsKey(change.rawPath())
        && checkout.fileAt(change.rawPath()).toFile().length() == 0;
  }

  /**
   * Returns what is in the folder at those of the changes' paths that are no longer as they were.
   */
  private Map<String, TreeEntry> presentAt(List<TreeChange> changes)
      throws IOException, InterruptedException {
    try (Git.TemporaryFolder scratch = checkout.writing().temporaryFolder()) {
      Git git = checkout.updating().withIndexIn(scratch);
      git.run("read-tree", "--no-recurse-submodules", from).orFail();
      List<String> files =
          changes.stream()
              .filter(change -> !change.before().isRepository() && !change.after().isRepository())
              .map(TreeChange::rawPath)
              .toList();
      Predicate<String> isThere =
          path ->
              Files.isRegularFile(checkout.fileAt(path))
                  || Files.isSymbolicLink(checkout.fileAt(path));
      git.feedRaw(
              files.stream().filter(isThere.negate()).toList(),
              List.of("update-index", "-z", "--force-remove", "--stdin"))
          .orFail();
      git.feedRaw(
              files.stream().filter(isThere).toList(),
              List.of("update-index", "-z", "--add", "--replace", "--stdin"))
          .orFail();
      return TreeChange.between(git, from, git.line("write-tree")).stream()
          .collect(toMap(TreeChange::rawPath, TreeChange::after));
    }
  }

  private void finish(List<TreeChange> all, List<TreeChange> undone)
      throws IOException, InterruptedException {
    Git git = checkout.updating();
    String deleted =
        undone.stream()
            .filter(change ->
                change.after().isAbsent()
                    && !Files.isDirectory(checkout.fileAt(change.rawPath()), NOFOLLOW_LINKS))
            .map(change -> "./" + change.rawPath() + "\0")
            .collect(joining());
    git.runOther(deleted.getBytes(ISO_8859_1), List.of("xargs", "-0", "rm", "-f")).orFail();
    TreeChange.putAfter(git, all);
    git.feedRaw(
            undone.stream()
                .filter(change -> !change.after().isAbsent())
                .map(TreeChange::rawPath)
                .toList(),
            List.of("checkout-index", "--force", "-z", "--stdin"))
        .orFail();
    git.run("update-ref", "-m", "merge: finished after an interruption", "HEAD", to, from).orFail();
    var _ = Merging.freshStatus(checkout);
  }

  private void awaitEarlierGit() throws InterruptedException {
    for (ProcessHandle git :
        ProcessHandle.allProcesses()
            .filter(process ->
                process
                    .info()
                    .commandLine()
                    .filter(line -> line.contains("--ff-only") && line.endsWith(to))
                    .isPresent())
            .toList()) {
      try {
        git.onExit().get(WAIT_FOR_GIT.toSeconds(), TimeUnit.SECONDS);
      } catch (ExecutionException | TimeoutException e) {
        throw ErrorCode.TIMEOUT.because(
            "An earlier merge is still running, as process %d", git.pid());
      }
    }
  }

  private Path indexLock() throws IOException, InterruptedException {
    return Path.of(checkout.gitPath("index") + ".lock");
  }
}
