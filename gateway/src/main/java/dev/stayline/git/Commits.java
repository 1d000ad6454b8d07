package dev.stayline.git;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GitOperations.Branch;
import dev.stayline.protocol.operation.GitOperations.BranchList;
import dev.stayline.protocol.operation.GitOperations.Commit;
import dev.stayline.protocol.operation.GitOperations.CommitPage;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A repository's history, and additions to it. Every method blocks. */
public final class Commits {
  private static final int MAX_BRANCHES = 1000;
  private static final int MAX_MESSAGE = 16 * 1024;

  private Commits() {}

  public static CommitPage log(
      Repository repository, @Nullable String revision, @Nullable String path, int skip, int limit)
      throws IOException, InterruptedException {
    Optional<String> tip =
        revision == null ? repository.find("HEAD") : Optional.of(repository.commit(revision));
    if (tip.isEmpty()) {
      return new CommitPage(List.of(), false);
    }
    // With any pathspec, git leaves out merges and empty commits.
    List<String> pathspecs =
        path == null && repository.prefix().isEmpty()
            ? List.of()
            : repository.pathspecs(path == null ? null : List.of(path));
    Git.Output output =
        repository
            .reading()
            .run(
                List.of(
                    "log",
                    "-z",
                    "--no-show-signature",
                    "--no-notes",
                    "--no-follow",
                    "--encoding=UTF-8",
                    "--format=%H%x00%P%x00%an%x00%ae%x00%aI%x00%B",
                    "--skip=" + skip,
                    "--max-count=" + (limit + 1),
                    tip.get()),
                pathspecs)
            .orFail();
    List<Commit> commits = new ArrayList<>();
    for (Fields fields = output.fields(); fields.hasNext() && commits.size() <= limit; ) {
      commits.add(
          new Commit(
              fields.next(),
              Pattern.compile(" ")
                  .splitAsStream(fields.next())
                  .filter(id -> !id.isEmpty())
                  .toList(),
              fields.next(),
              fields.next(),
              fields.next(),
              shortened(fields.next())));
    }
    return new CommitPage(
        commits.stream().limit(limit).toList(), output.cut() || commits.size() > limit);
  }

  private static String shortened(String message) {
    return message.length() > MAX_MESSAGE
        ? message.substring(0, MAX_MESSAGE) + "…"
        : message.stripTrailing();
  }

  public static BranchList branches(Repository repository)
      throws IOException, InterruptedException {
    String lines =
        repository
            .reading()
            .run(
                "for-each-ref",
                "--sort=-committerdate",
                "--count=" + (MAX_BRANCHES + 1),
                "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(upstream:short)%00%(symref)",
                "refs/heads",
                "refs/remotes")
            .orFail()
            .line();
    return new BranchList(
        lines
            .lines()
            .limit(MAX_BRANCHES)
            .map(line -> line.split("\0", -1))
            .filter(ref -> ref[4].isEmpty())
            .map(ref ->
                new Branch(
                    ref[0].replaceFirst("^refs/\\w+/", ""),
                    ref[1],
                    ref[2].equals("*"),
                    ref[0].startsWith("refs/remotes/"),
                    ref[3].isEmpty() ? null : ref[3]))
            .toList(),
        lines.lines().count() > MAX_BRANCHES);
  }

  /**
   * Commits these paths, or with none the whole folder. Whatever else is staged stays so, except in
   * a merge. If the commit fails, the index is as it was.
   *
   * @param requireWritable is given each file that is to be committed, and may refuse
   */
  public static Commit commit(
      Repository repository,
      String message,
      @Nullable List<String> paths,
      Consumer<String> requireWritable)
      throws IOException, InterruptedException {
    Status status = Status.of(repository, false);
    requireResolved(repository, status, paths);
    boolean merging =
        repository.find("MERGE_HEAD").isPresent()
            || repository.find("CHERRY_PICK_HEAD").isPresent();
    List<Status.Line> chosen =
        status.files().stream()
            // An untracked repository inside this one.
            .filter(line -> !line.rawPath().endsWith("/"))
            .filter(line ->
                paths == null
                    || paths.stream()
                        .anyMatch(path ->
                            (status.pathOf(line.rawPath()) + "/")
                                .startsWith(path.isEmpty() ? "" : path + "/")))
            .toList();
    if (chosen.isEmpty() && !merging) {
      throw ErrorCode.GIT_FAILED.because(
          "There is nothing to commit%s", paths == null ? "" : " in those paths");
    }
    if (merging && !repository.prefix().isEmpty()) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "A merge is under way, and its commit takes in the whole repository, of which this workspace is only a part");
    }
    chosen.forEach(line -> requireWritable.accept(status.pathOf(line.rawPath())));
    List<String> untracked =
        chosen.stream()
            .filter(line -> line.letters().equals("??"))
            .map(Status.Line::rawPath)
            .toList();
    Git git = repository.writing();
    // Only marked, since `git commit PATHS` stages what it takes itself, and only if it succeeds.
    if (!untracked.isEmpty()) {
      onEach(git, untracked, "add", "--intent-to-add").orFail();
    }
    List<String> commit =
        List.of("commit", "--quiet", "--cleanup=whitespace", "--message=" + message);
    // By name, since a folder's pathspec fails on a submodule that is not checked out.
    Git.Output made =
        chosen.isEmpty() || (paths == null && repository.prefix().isEmpty())
            ? git.feed(
                new byte[0],
                Stream.concat(commit.stream(), Stream.of(paths == null ? "--all" : "--allow-empty"))
                    .toList())
            : onEach(
                git,
                chosen.stream().map(Status.Line::rawPath).toList(),
                Stream.concat(commit.stream(), Stream.of(merging ? "--include" : "--only"))
                    .toArray(String[]::new));
    if (made.status() != 0 && !untracked.isEmpty()) {
      onEach(git, untracked, "rm", "--cached", "--quiet", "--force");
    }
    made.orFail();
    return log(repository, null, null, 0, 1).commits().getFirst();
  }

  private static void requireResolved(
      Repository repository, Status status, @Nullable List<String> paths)
      throws IOException, InterruptedException {
    for (Status.Line line : status.files()) {
      String path = status.pathOf(line.rawPath());
      if (line.letters().equals("UU")) {
        if (paths == null || !paths.contains(path)) {
          throw ErrorCode.GIT_FAILED.because(
              "'%s' is in conflict. Once that is resolved, name it among the paths", path);
        }
        if (repository
                .reading()
                .run(
                    List.of("grep", "--quiet", "-e", "^<<<<<<< "),
                    repository.pathspecs(List.of(path)))
                .status()
            == 0) {
          throw ErrorCode.GIT_FAILED.because("'%s' still has conflict markers", path);
        }
      }
    }
  }

  private static Git.Output onEach(Git git, List<String> rawPaths, String... command)
      throws IOException, InterruptedException {
    byte[] pathspecs =
        rawPaths.stream()
            .map(path -> ":(top,literal)" + path + "\0")
            .collect(joining())
            .getBytes(StandardCharsets.ISO_8859_1);
    return git.feed(
        pathspecs,
        Stream.concat(
                Stream.of(command), Stream.of("--pathspec-from-file=-", "--pathspec-file-nul"))
            .toList());
  }
}
