package dev.stayline.ground.git.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IndexEdits;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.StatusBlindSpots;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.GitOperations.Omission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Records the working files as git trees, with an index and an object folder of the gateway's own.
 * One thread uses it, and every method blocks.
 */
public final class Snapshots {
  private static final int MAX_FILES = 20_000;
  private static final long MAX_BYTES = 256 << 20;
  private static final int MAX_LARGE_FILES = 100;
  private static final int MAX_MARKED_FILES = 1000;
  private static final int MAX_INNER_REPOSITORIES = 32;

  /**
   * A larger file is recorded by its size and time alone, and so shows as a changed binary file.
   */
  private static final long MAX_FILE_BYTES = 8 << 20;

  /** Such a record, after its id. */
  private static final Pattern STAND_IN =
      Pattern.compile("(?m)^(\\p{XDigit}{40,64})\\n\\x00\\d+ \\d{4}-[\\d-]+T[\\d:.]+Z$");

  /**
   * The working files at one moment.
   *
   * @param committable the tree of HEAD with every change applied that a commit could take
   * @param tree that, and the work that {@code git status} does not show. An inner repository with
   *     uncommitted work has the id of its own snapshot in place of a commit's
   * @param unread the places that could not be looked at
   */
  public record Snapshot(String committable, String tree, Status status, List<Omission> unread) {
    public EventData.TurnFiles files() {
      return new EventData.TurnFiles(tree, status.head());
    }
  }

  private final Repository repository;
  private final SnapshotObjects objects;
  private int innerRepositories;

  /** New objects go into {@code folder}, and those in {@code earlier} can be read too. */
  public Snapshots(Repository repository, Path folder, List<Path> earlier)
      throws IOException, InterruptedException {
    this.repository = repository;
    this.objects = new SnapshotObjects(repository, folder, earlier);
  }

  public Repository repository() {
    return repository;
  }

  public SnapshotObjects objects() {
    return objects;
  }

  public Snapshot take() throws IOException, InterruptedException {
    innerRepositories = 0;
    return take(repository);
  }

  /** Returns a file's content by its id, if git has it and it is no larger than this. */
  public Optional<byte[]> content(String id, int maxBytes)
      throws IOException, InterruptedException {
    Git.Output blob = objects.git().run("cat-file", "blob", id);
    if (blob.bytes().length > maxBytes) {
      throw ErrorCode.TOO_LARGE.because("This file has more than %d MiB", maxBytes >> 20);
    }
    return Optional.of(blob.bytes()).filter(_ -> blob.status() == 0);
  }

  /** Returns the id that a file of this content has at a path. */
  public String idOf(String path, byte[] content) throws IOException, InterruptedException {
    return objects
        .git()
        .feed(content, List.of("hash-object", "--stdin", "--path=" + path))
        .orFail()
        .line();
  }

  /** Says whether files that are marked assume-unchanged or skip-worktree have been edited. */
  public static boolean hasHiddenEdits(Repository repository)
      throws IOException, InterruptedException {
    if (StatusBlindSpots.in(repository).marked().isEmpty()) {
      return false;
    }
    try (Git.TemporaryFolder objects = repository.reading().temporaryFolder()) {
      Snapshot now = new Snapshots(repository, objects.path(), List.of()).take();
      return !now.tree().equals(now.committable()) || !now.unread().isEmpty();
    }
  }

  private Snapshot take(Repository where) throws IOException, InterruptedException {
    Status status = Status.of(where, false);
    if (status.cut() || status.files().size() > MAX_FILES) {
      throw tooMuch();
    }
    String committable =
        status.isClean() && status.head() != null
            ? where.reading().line("rev-parse", status.head() + "^{tree}")
            : objects.edit(where, status.head(), indexing -> apply(where, status, indexing));

    StatusBlindSpots blindSpots = StatusBlindSpots.in(where);
    List<Omission> unread = new ArrayList<>();
    Map<String, TreeEntry> inner = new LinkedHashMap<>();
    for (String rawPath : status.innerRepositories(blindSpots)) {
      stateOf(where, rawPath, blindSpots.submodules().contains(rawPath), unread)
          .filter(id -> id.length() == committable.length()) // Else it hashes in another way.
          .ifPresent(id -> inner.put(rawPath, new TreeEntry(TreeEntry.REPOSITORY, id)));
    }
    List<String> marked =
        blindSpots.marked().size() > MAX_MARKED_FILES ? List.of() : blindSpots.marked();
    if (marked.size() < blindSpots.marked().size()) {
      unread.add(new Omission(".", "Too many files are marked assume-unchanged to look at them."));
    }
    String tree =
        inner.isEmpty() && marked.isEmpty()
            ? committable
            : objects.edit(
                where,
                committable,
                indexing -> {
                  addWorkingFiles(Staging.adding(where, marked), indexing);
                  IndexEdits.put(indexing, inner);
                });
    return new Snapshot(committable, tree, status, unread);
  }

  /** Returns those of these blobs that hold no file: git has lost them, or they are stand-ins. */
  Set<String> unusableAmong(Set<String> blobs) throws IOException, InterruptedException {
    Set<String> unusable = new HashSet<>();
    List<String> small = new ArrayList<>();
    for (String line : batch(blobs, "--batch-check=%(objectname) %(objectsize)").lines().toList()) {
      String[] words = line.split(" ", 2);
      if (words[1].equals("missing")) {
        unusable.add(words[0]);
      } else if (words[1].matches("[2-5]\\d")) {
        small.add(words[0]);
      }
    }
    STAND_IN
        .matcher(batch(small, "--batch=%(objectname)"))
        .results()
        .forEach(found -> unusable.add(found.group(1)));
    return unusable;
  }

  private String batch(Collection<String> ids, String option)
      throws IOException, InterruptedException {
    return ids.isEmpty()
        ? ""
        : objects
            .git()
            .feed(SnapshotObjects.lines(ids), List.of("cat-file", option))
            .orFail()
            .line();
  }

  /** Returns the id that stands for an inner repository, unless the outer tree has it already. */
  private Optional<String> stateOf(
      Repository outer, String rawPath, boolean submodule, List<Omission> unread)
      throws IOException, InterruptedException {
    String path = outer.pathOf(rawPath);
    try {
      Repository inner = outer.inner(rawPath).orElse(null);
      if (inner == null) {
        return Optional.empty();
      }
      if (++innerRepositories > MAX_INNER_REPOSITORIES) {
        throw ErrorCode.TOO_LARGE.because("Only the first %d are read", MAX_INNER_REPOSITORIES);
      }
      objects.borrowFrom(inner);
      Snapshot found = take(inner);
      found
          .unread()
          .forEach(each -> unread.add(new Omission(path + "/" + each.path(), each.reason())));
      String head = found.status().head();
      if (head == null || !found.status().isClean() || !found.tree().equals(found.committable())) {
        return Optional.of(found.tree());
      }
      return submodule ? Optional.empty() : Optional.of(head);
    } catch (StaylineException e) {
      unread.add(new Omission(path, "This inner repository was not looked at. " + e.getMessage()));
      return Optional.empty();
    }
  }

  /** Returns a tree with the files at these raw paths as they are now, even if git ignores them. */
  public String withWorkingFiles(String tree, List<String> rawPaths)
      throws IOException, InterruptedException {
    return rawPaths.isEmpty()
        ? tree
        : objects.edit(
            repository,
            tree,
            indexing -> addWorkingFiles(Staging.adding(repository, rawPaths), indexing));
  }

  private void apply(Repository where, Status status, Git indexing)
      throws IOException, InterruptedException {
    Staging staging = Staging.of(where, status.files());
    staging.remove(indexing);
    addWorkingFiles(staging, indexing);
  }

  /**
   * By hand, since {@code git add} would look into submodules, and stop at the first file that it
   * cannot read.
   */
  private void addWorkingFiles(Staging staging, Git indexing)
      throws IOException, InterruptedException {
    List<String> readable = new ArrayList<>();
    Map<String, TreeEntry> standIns = new LinkedHashMap<>();
    long bytes = 0;
    for (String rawPath : staging.present()) {
      Path file = staging.repository().fileAt(rawPath);
      BasicFileAttributes found =
          Staging.attributesOf(file).filter(BasicFileAttributes::isRegularFile).orElse(null);
      long size = found == null ? 0 : found.size();
      if (found != null && (size > MAX_FILE_BYTES || (size > 0 && !Files.isReadable(file)))) {
        standIns.put(
            rawPath,
            new TreeEntry(
                Files.isExecutable(file) ? TreeEntry.EXECUTABLE : TreeEntry.FILE,
                objects.write(("\0" + size + " " + found.lastModifiedTime()).getBytes(UTF_8))));
      } else {
        readable.add(rawPath);
        bytes += size;
      }
      if (bytes > MAX_BYTES || standIns.size() > MAX_LARGE_FILES) {
        throw tooMuch();
      }
    }
    staging.addingOnly(readable).add(indexing);
    IndexEdits.put(indexing, standIns);
  }

  private static StaylineException tooMuch() {
    return ErrorCode.TOO_LARGE.because(
        "More than %,d files or %d MiB are changed or untracked. Is something missing from .gitignore?",
        MAX_FILES, MAX_BYTES >> 20);
  }
}
