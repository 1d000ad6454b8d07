package dev.stayline.ground.git.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IndexEdits;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.TreeChange;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An object folder of the gateway's own, and the trees in it. The objects of repositories are
 * borrowed, and nothing is added to those. One thread uses it, and every method blocks.
 */
public final class SnapshotObjects {

  private static final Map<String, String> PLAIN_INDEX =
      Map.of(
          "core.splitIndex", "false",
          "core.sparseCheckout", "false",
          "core.ignoreStat", "false",
          "index.sparse", "false",
          "core.safecrlf", "false");

  /** Changes an index that holds a tree. */
  public interface IndexEdit {
    void apply(Git indexing) throws IOException, InterruptedException;
  }

  private final Repository repository;
  private final Path folder;
  private final List<Path> earlier;
  private final Set<String> borrowed = new LinkedHashSet<>();

  /** New objects go into {@code folder}, and those in {@code earlier} can be read too. */
  SnapshotObjects(Repository repository, Path folder, List<Path> earlier)
      throws IOException, InterruptedException {
    this.repository = repository;
    this.folder = Files.createDirectories(folder);
    borrowFrom(repository);
    this.earlier = earlier.stream().filter(Files::isDirectory).toList();
    this.earlier.forEach(each -> borrowed.add(each.toString()));
  }

  void borrowFrom(Repository lender) throws IOException, InterruptedException {
    borrowed.add(lender.gitPath("objects"));
  }

  public Git git() {
    return gitIn(repository);
  }

  private Git gitIn(Repository where) {
    return borrowing(borrowingNothing(where), borrowed.stream());
  }

  private Git borrowing(Git plain, Stream<String> lenders) {
    String alternates =
        lenders
            .map(path ->
                "\"" + path.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + "\"")
            .collect(joining(":"));
    Git git = plain;
    for (Path each : earlier) {
      git = git.reaching(each, Access.READ);
    }
    return git.withEnvironment(Map.of("GIT_ALTERNATE_OBJECT_DIRECTORIES", alternates));
  }

  private Git borrowingNothing(Repository where) {
    return where
        .reading()
        .reaching(folder, Access.WRITE)
        .withEnvironment(Map.of("GIT_OBJECT_DIRECTORY", folder.toString()))
        .withSettings(PLAIN_INDEX);
  }

  /** Returns the tree that an edit makes of a tree or a commit, or with none of an empty one. */
  public String edit(Repository where, @Nullable String start, IndexEdit edit)
      throws IOException, InterruptedException {
    Git git = gitIn(where);
    try (Git.TemporaryFolder scratch = git.temporaryFolder()) {
      Git indexing = git.withIndexIn(scratch);
      if (start != null) {
        indexing.run("read-tree", "--no-recurse-submodules", start).orFail();
      }
      edit.apply(indexing);
      return indexing.line("write-tree", "--missing-ok");
    }
  }

  /** Writes working files, through the repository's filters. Its own index stays as it is. */
  void checkOut(Map<String, TreeEntry> entries) throws IOException, InterruptedException {
    Git git =
        borrowing(
            repository.updating().reaching(folder, Access.READ).withSettings(PLAIN_INDEX),
            Stream.concat(borrowed.stream(), Stream.of(folder.toString())));
    try (Git.TemporaryFolder scratch = git.temporaryFolder()) {
      Git indexing = git.withIndexIn(scratch);
      IndexEdits.put(indexing, entries);
      indexing.run("checkout-index", "--force", "--all").orFail();
    }
  }

  /** Returns what a tree has at those of these raw paths where it has anything. */
  Map<String, TreeEntry> entriesOf(String tree, Set<String> rawPaths)
      throws IOException, InterruptedException {
    Map<String, TreeEntry> found = new HashMap<>();
    for (String line :
        git()
            .select(
                List.of("ls-tree", "-r", "-z", "--full-tree", tree),
                each -> rawPaths.contains(each.substring(each.indexOf('\t') + 1)))) {
      String[] words = line.split("[ \t]", 4);
      found.put(words[3], new TreeEntry(words[0], words[2]));
    }
    return found;
  }

  /** Returns where files have moved to between two trees, by their old raw paths. */
  Map<String, String> moves(String from, String to) throws IOException, InterruptedException {
    List<String> fields =
        git()
            .run(
                List.of(
                    "diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", from, to),
                repository.pathspecs(null))
            .rawNames();
    Map<String, String> moves = new HashMap<>();
    for (int at = 0; at + 2 < fields.size(); at += 3) {
      moves.put(fields.get(at + 1), fields.get(at + 2));
    }
    return moves;
  }

  /** Returns a tree with these entries at these raw paths. */
  String with(String tree, Map<String, TreeEntry> entries)
      throws IOException, InterruptedException {
    return entries.isEmpty()
        ? tree
        : edit(repository, tree, indexing -> IndexEdits.put(indexing, entries));
  }

  /** Compares the workspace's part of two trees. */
  public List<TreeChange> changes(String from, String to) throws IOException, InterruptedException {
    return changes(from, to, repository.pathspecs(null));
  }

  public List<TreeChange> changes(String from, String to, List<String> pathspecs)
      throws IOException, InterruptedException {
    return from.equals(to) ? List.of() : changes("-r", from, to, pathspecs);
  }

  private List<TreeChange> changes(String depth, String from, String to, List<String> pathspecs)
      throws IOException, InterruptedException {
    return TreeChange.allIn(
        git()
            .run(
                List.of(
                    "diff-tree", depth, "-z", "--no-renames", "--ignore-submodules=none", from, to),
                pathspecs));
  }

  /** Returns the trees of an inner repository's two states, if both can be read. */
  public Optional<List<String>> treesOf(TreeChange change)
      throws IOException, InterruptedException {
    if (!change.isInnerRepositoryOnBothSides()) {
      return Optional.empty();
    }
    Git.Output found =
        git().run("rev-parse", change.before().id() + "^{tree}", change.after().id() + "^{tree}");
    return Optional.of(found.line().lines().toList()).filter(_ -> found.status() == 0);
  }

  byte[] read(String blob) throws IOException, InterruptedException {
    Git.Output output = git().run("cat-file", "blob", blob).orFail();
    if (output.cut()) {
      throw ErrorCode.TOO_LARGE.because("A file is too large to compare");
    }
    return output.bytes();
  }

  String write(byte[] content) throws IOException, InterruptedException {
    return git().feed(content, List.of("hash-object", "-w", "--stdin")).orFail().line();
  }

  /** Says whether an object was made from a working file, and not found in a repository. */
  boolean wasWrittenHere(String id) {
    return Files.exists(folder.resolve(id.substring(0, 2)).resolve(id.substring(2)));
  }

  /**
   * Copies in what the diff of two trees needs of the borrowed objects, so that it outlasts the
   * repository's garbage collection. Git reads nothing that is the same on both sides.
   */
  public void keepDiff(String from, String to) throws IOException, InterruptedException {
    Set<String> needed = new HashSet<>();
    collect(from, to, repository.pathspecs(null), needed);
    List<String> missing =
        borrowingNothing(repository)
            .feed(lines(needed), List.of("cat-file", "--batch-check=%(objectname)"))
            .orFail()
            .line()
            .lines()
            .filter(line -> line.endsWith(" missing"))
            .map(line -> line.substring(0, line.indexOf(' ')))
            .toList();
    if (!missing.isEmpty()) {
      Path packs = Files.createDirectories(folder.resolve("pack"));
      git()
          .feed(lines(missing), List.of("pack-objects", "--quiet", "--window=0", packs + "/pack"))
          .orFail();
    }
  }

  private void collect(String from, String to, List<String> pathspecs, Set<String> needed)
      throws IOException, InterruptedException {
    needed.addAll(List.of(from, to));
    for (TreeChange change : changes("-t", from, to, pathspecs)) {
      Optional<List<String>> inner = treesOf(change);
      if (inner.isPresent()) {
        collect(inner.get().getFirst(), inner.get().getLast(), TreeChange.WHOLE, needed);
      }
      Stream.of(change.before(), change.after())
          .filter(entry -> !entry.isAbsent() && (!entry.isRepository() || inner.isPresent()))
          .forEach(entry -> needed.add(entry.id()));
    }
  }

  static byte[] lines(Collection<String> lines) {
    return lines.stream().map(line -> line + "\n").collect(joining()).getBytes(UTF_8);
  }
}
