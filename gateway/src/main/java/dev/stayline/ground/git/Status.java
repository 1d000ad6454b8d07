package dev.stayline.ground.git;

import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations.Change;
import dev.stayline.protocol.operation.GitOperations.GitStatus;
import dev.stayline.protocol.operation.GitOperations.StatusEntry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code git status} says of a folder.
 *
 * @param files with raw names, from the top of the repository
 * @param cut whether there were more files than git's output is allowed to hold
 */
public record Status(Map<String, String> branch, List<Status.Line> files, boolean cut) {
  /**
   * The letters are git's: for the index and then the working tree, or {@code ??}, or {@code UU}
   * for any conflict.
   *
   * @param stagedMode a file's new mode, if that is staged. Under {@code core.fileMode=false} only
   *     the index has it
   */
  public record Line(
      String letters,
      boolean submodule,
      String rawPath,
      @Nullable String rawOldPath,
      @Nullable String stagedMode) {
    Line(String letters, boolean submodule, String rawPath, @Nullable String rawOldPath) {
      this(letters, submodule, rawPath, rawOldPath, null);
    }

    /** Reads {@code 1 XY SUB HEAD_MODE INDEX_MODE FILE_MODE ID ID PATH}. */
    static Line ordinary(String line) {
      String[] words = line.split(" ", 9);
      boolean modeIsStaged =
          words[4].equals(words[5])
              && words[3].equals(TreeEntry.EXECUTABLE) != words[4].equals(TreeEntry.EXECUTABLE)
              && new TreeEntry(words[4], "").isFile();
      return new Line(
          words[1], line.charAt(5) == 'S', words[8], null, modeIsStaged ? words[4] : null);
    }

    public boolean isStaged() {
      return !letters.startsWith(".") && !letters.equals("??");
    }

    /** Git names every other untracked file by itself. */
    public boolean isUntrackedRepository() {
      return rawPath.endsWith("/");
    }

    public boolean isInConflict() {
      return letters.equals("UU");
    }
  }

  /**
   * A submodule counts only by its commit, since looking inside would run git under that one's
   * configuration.
   */
  public static Status of(Repository repository, boolean renames)
      throws IOException, InterruptedException {
    Git.Output output =
        repository
            .reading()
            .run(
                List.of(
                    "status",
                    "--porcelain=v2",
                    "-z",
                    "--branch",
                    "--untracked-files=all",
                    "--ignore-submodules=dirty",
                    renames ? "--find-renames" : "--no-renames",
                    renames ? "--ahead-behind" : "--no-ahead-behind"),
                repository.pathspecs(null))
            .orFail();
    Map<String, String> branch = new HashMap<>();
    List<Line> files = new ArrayList<>();
    for (GitFields fields = output.fields(); fields.hasNext(); ) {
      String line = fields.nextRaw();
      switch (line.charAt(0)) {
        case '#' -> branch.put(line.split(" ", 3)[1], GitFields.text(line.split(" ", 3)[2]));
        case '?' -> files.add(new Line("??", false, line.substring(2), null));
        case '1' -> files.add(Line.ordinary(line));
        case '2' ->
            files.add(
                new Line(
                    line.substring(2, 4),
                    line.charAt(5) == 'S',
                    line.split(" ", 10)[9],
                    fields.nextRaw()));
        case 'u' -> files.add(new Line("UU", line.charAt(5) == 'S', line.split(" ", 11)[10], null));
        default -> {}
      }
    }
    return new Status(branch, files, output.cut());
  }

  public @Nullable String head() {
    String id = branch.get("branch.oid");
    return "(initial)".equals(id) ? null : id;
  }

  public @Nullable String branchName() {
    String name = branch.get("branch.head");
    return "(detached)".equals(name) ? null : name;
  }

  /** Returns the changed and the untracked paths, from the top of the repository. */
  public List<String> paths() {
    return files.stream().map(line -> GitFields.text(line.rawPath())).toList();
  }

  public List<String> conflicts() {
    return files.stream()
        .filter(Line::isInConflict)
        .map(line -> GitFields.text(line.rawPath()))
        .toList();
  }

  public boolean isClean() {
    return files.isEmpty();
  }

  /** Returns the raw paths of the submodules, and of the repositories that are not tracked. */
  public List<String> innerRepositories(StatusBlindSpots blindSpots) {
    return Stream.concat(
            blindSpots.submodules().stream(),
            files.stream()
                .filter(Line::isUntrackedRepository)
                .map(line -> line.rawPath().substring(0, line.rawPath().length() - 1)))
        .toList();
  }

  /** Adds a line for each submodule with uncommitted work, which is read with its filters off. */
  private Status withWorkInSubmodules(Repository repository)
      throws IOException, InterruptedException {
    List<Line> all = new ArrayList<>(files);
    for (String rawPath : StatusBlindSpots.in(repository).submodules()) {
      if (files.stream().noneMatch(line -> line.rawPath().equals(rawPath))
          && mayHaveWork(repository, rawPath)) {
        all.add(new Line(".M", true, rawPath, null));
      }
    }
    return new Status(branch, all, cut);
  }

  private static boolean mayHaveWork(Repository outer, String rawPath)
      throws IOException, InterruptedException {
    try {
      Repository inner = outer.inner(rawPath).orElse(null);
      return inner != null && !of(inner, false).withWorkInSubmodules(inner).isClean();
    } catch (StaylineException unreadable) {
      return true;
    }
  }

  public static GitStatus describe(Repository repository, int limit)
      throws IOException, InterruptedException {
    return of(repository, true).withWorkInSubmodules(repository).describe(limit, repository);
  }

  private GitStatus describe(int limit, Repository repository)
      throws IOException, InterruptedException {
    String[] distance = branch.getOrDefault("branch.ab", "+0 -0").split(" ", 2);
    return new GitStatus(
        branchName(),
        head(),
        branch.get("branch.upstream"),
        Integer.parseInt(distance[0]),
        -Integer.parseInt(distance[1]),
        files.stream()
            .limit(limit)
            .map(line ->
                new StatusEntry(
                    repository.pathOf(line.rawPath()),
                    line.rawOldPath() == null ? null : repository.pathOf(line.rawOldPath()),
                    line.letters().matches("\\?\\?|UU") ? null : changeOf(line.letters().charAt(0)),
                    changeOf(line.letters().charAt(1)),
                    line.submodule()))
            .toList(),
        cut || files.size() > limit,
        repository.isMerging());
  }

  static @Nullable Change changeOf(char letter) {
    return switch (letter) {
      case 'A', 'C' -> Change.ADDED;
      case 'M' -> Change.MODIFIED;
      case 'D' -> Change.DELETED;
      case 'R' -> Change.RENAMED;
      case 'T' -> Change.RETYPED;
      case 'U' -> Change.CONFLICTED;
      case '?' -> Change.UNTRACKED;
      default -> null;
    };
  }
}
