package dev.stayline.ground.git.branch;

import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A repository's local branches. Every method blocks. */
public record Branches(Repository repository) {
  public static final String LOCAL = "refs/heads/";
  public static final String REMOTE = "refs/remotes/";
  private static final int MAX_NAME_LENGTH = 40;

  /** The rules of {@code git check-ref-format --branch}. */
  private static final Pattern NO_NAME =
      Pattern.compile(
          "^(HEAD|@|)\\z|^[-/.]|[\\x00-\\x20\\x7f~^:?*\\[\\\\]|\\.\\.|@\\{|/[/.]|\\.lock(/|\\z)|[/.]\\z");

  public Optional<String> current() throws IOException, InterruptedException {
    Git.Output head = repository.reading().run("symbolic-ref", "--quiet", "HEAD");
    return Optional.of(head.line())
        .filter(ref -> head.status() == 0 && ref.startsWith(LOCAL))
        .map(ref -> ref.substring(LOCAL.length()));
  }

  public Optional<String> tipOf(String branch) throws IOException, InterruptedException {
    return isName(branch) ? repository.find(LOCAL + branch) : Optional.empty();
  }

  /** Returns the commit that a name stands for. A branch comes before a tag of the same name. */
  public String commitOf(String name) throws IOException, InterruptedException {
    Optional<String> tip = tipOf(name);
    return tip.isPresent() ? tip.get() : repository.commit(name);
  }

  public static boolean isName(String branch) {
    return !NO_NAME.matcher(branch).find();
  }

  /** Returns the name of the local branch that goes with a name, such as {@code origin/main}. */
  public String localNameOf(String name) throws IOException, InterruptedException {
    return tipOf(name).isEmpty() && isName(name) && repository.find(REMOTE + name).isPresent()
        ? name.substring(name.indexOf('/') + 1)
        : name;
  }

  /** Returns a name that no branch has, made from a title's words, if it has any. */
  public Optional<String> freeNameFor(String title) throws IOException, InterruptedException {
    String words =
        Normalizer.normalize(title, Normalizer.Form.NFC)
            .toLowerCase(Locale.ROOT)
            .replaceAll("['’]", "")
            .replaceAll("[^\\p{L}\\p{M}\\p{N}]+", "-")
            .replaceAll("^-|-$", "");
    if (words.codePointCount(0, words.length()) > MAX_NAME_LENGTH) {
      words =
          words
              .substring(0, words.offsetByCodePoints(0, MAX_NAME_LENGTH + 1))
              .replaceFirst("-[^-]*$", "");
    }
    return words.isEmpty() ? Optional.empty() : Optional.of(freeName(words));
  }

  public String freeName(String words) throws IOException, InterruptedException {
    // No branch can be below another.
    String wanted = (tipOf("stayline").isPresent() ? "stayline-" : "stayline/") + words;
    Set<String> taken =
        repository
            .reading()
            .line(
                "for-each-ref",
                "--format=%(refname)",
                LOCAL + wanted + "*",
                REMOTE + "*/" + wanted + "*")
            .lines()
            .map(ref -> ref.replaceFirst("^refs/(heads|remotes/[^/]+)/", ""))
            .collect(toSet());
    return Stream.iterate(1, number -> number + 1)
        .map(number -> number == 1 ? wanted : wanted + "-" + number)
        .filter(name -> !taken.contains(name))
        .findFirst()
        .orElseThrow();
  }

  public boolean contains(String commit, String ancestor) throws IOException, InterruptedException {
    return repository.reading().run("merge-base", "--is-ancestor", ancestor, commit).status() == 0;
  }

  /** Counts the commits that lead to one commit, and to none of the others. */
  public int countOnlyIn(String commit, List<String> others)
      throws IOException, InterruptedException {
    return Integer.parseInt(history(List.of("rev-list", "--count"), commit, others));
  }

  private String history(List<String> command, String commit, List<String> others)
      throws IOException, InterruptedException {
    return repository
        .reading()
        .line(
            Stream.of(command, List.of(commit, "--not"), others, List.of("--"))
                .flatMap(List::stream)
                .toArray(String[]::new));
  }

  /** Returns the files that a branch changes and that the sandbox keeps agents from writing. */
  public List<String> guardedChanges(String head, String baseTip)
      throws IOException, InterruptedException {
    return repository
        .updating()
        .guardedAmong(
            repository
                .reading()
                .run(
                    "diff",
                    "-z",
                    "--name-only",
                    "--no-renames",
                    "--no-ext-diff",
                    "--diff-filter=d",
                    baseTip + "..." + head,
                    "--")
                .names());
  }

  /** Returns their whole messages. */
  public String messagesOnlyIn(String commit, List<String> others)
      throws IOException, InterruptedException {
    return history(
            List.of("log", "--no-merges", "--no-show-signature", "--format=%B"), commit, others)
        .strip();
  }

  /** Returns their first lines, oldest first. */
  public List<String> subjectsOnlyIn(String commit, List<String> others)
      throws IOException, InterruptedException {
    return history(
            List.of(
                "log",
                "--no-merges",
                "--no-show-signature",
                "--reverse",
                "--max-count=100",
                "--format=%s"),
            commit,
            others)
        .lines()
        .toList();
  }

  /**
   * Returns the top of the checkout that is on a branch, if one is. It goes by git's own files,
   * since git, confined, may not see the other checkouts.
   */
  public Optional<Path> checkoutOf(String branch) throws IOException, InterruptedException {
    Path common = Path.of(repository.commonFolder());
    List<Path> gitFolders = new ArrayList<>(Trees.children(common.resolve("worktrees")));
    gitFolders.addFirst(common);
    for (Path own : gitFolders) {
      if (Stream.of("rebase-merge/head-name", "rebase-apply/head-name")
          .anyMatch(
              file -> Repositories.textOf(own.resolve(file)).strip().equals(LOCAL + branch))) {
        throw ErrorCode.GIT_FAILED.because("%s is being rebased. Finish that first", branch);
      }
      if (headOf(own, common).equals(LOCAL + branch)) {
        Optional<Path> top =
            Stream.of(
                    Repositories.pathIn(Repositories.textOf(own.resolve("gitdir")), "", own),
                    Repositories.pathIn(
                        Repositories.textOf(own.resolve("config")), "worktree\\s*=", own),
                    Stream.of(own))
                .flatMap(places -> places)
                .flatMap(place -> Repositories.around(place).stream())
                .filter(checkout -> checkout.own().equals(own))
                .map(Repositories.Checkout::top)
                .findFirst();
        boolean bare =
            own.equals(common)
                && Pattern.compile("(?im)^\\s*bare\\s*=\\s*true")
                    .matcher(Repositories.textOf(own.resolve("config")))
                    .find();
        if (top.isPresent()) {
          return top;
        } else if (!bare) {
          throw ErrorCode.GIT_FAILED.because(
              "%s is checked out in a folder that cannot be found. If that is gone, run `git worktree prune`",
              branch);
        }
      }
    }
    return Optional.empty();
  }

  private String headOf(Path own, Path common) throws IOException, InterruptedException {
    String ref = Repositories.textOf(own.resolve("HEAD")).strip().replaceFirst("^ref: ", "");
    if (!ref.equals(LOCAL + ".invalid")) {
      return ref;
    }
    // The repository keeps its refs in a reftable, which only git can read.
    Git.Output head =
        GitWorktrees.managing(repository)
            .run(
                "symbolic-ref",
                "--quiet",
                own.equals(common)
                    ? "main-worktree/HEAD"
                    : "worktrees/" + own.getFileName() + "/HEAD");
    return head.status() == 1 ? "" : head.orFail().line();
  }
}
