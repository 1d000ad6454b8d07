package dev.stayline.ground.git;

import dev.stayline.protocol.operation.GitOperations.Branch;
import dev.stayline.protocol.operation.GitOperations.BranchList;
import dev.stayline.protocol.operation.GitOperations.Commit;
import dev.stayline.protocol.operation.GitOperations.CommitPage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A repository's history. Every method blocks. */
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
    return page(repository, tip.get(), pathspecs, skip, limit);
  }

  private static CommitPage page(
      Repository repository, String tip, List<String> pathspecs, int skip, int limit)
      throws IOException, InterruptedException {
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
                    tip),
                pathspecs)
            .orFail();
    List<Commit> commits = new ArrayList<>();
    for (GitFields fields = output.fields(); fields.hasNext() && commits.size() <= limit; ) {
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

  /** Returns HEAD, even if it changed nothing in the workspace's part of the repository. */
  public static Commit latest(Repository repository) throws IOException, InterruptedException {
    return page(repository, repository.commit("HEAD"), List.of(), 0, 1).commits().getFirst();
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
            .line(
                "for-each-ref",
                "--sort=-committerdate",
                "--count=" + (MAX_BRANCHES + 1),
                "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(upstream:short)%00%(symref)",
                "refs/heads",
                "refs/remotes");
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
}
