package dev.stayline.ground.git.branch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.disk.ProjectFiles;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Output;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Fills a new worktree: its files, Git LFS's, its submodules and the ignored files that the
 * repository asks for. Only the first must succeed. Every method blocks.
 *
 * @param source the checkout that it is made from
 */
public record NewCheckout(Repository source, Repository worktree) {
  private static final String INCLUDE_FILE = ".worktreeinclude";
  private static final int MAX_WARNING_CHARS = 2000;

  private interface Step {
    void run() throws IOException, InterruptedException;
  }

  /** Returns what has gone wrong, as sentences for the user. */
  public List<String> fill() throws IOException, InterruptedException {
    List<String> warnings = new ArrayList<>();
    checkOutFiles(warnings);
    attempt(
        "Its submodules were not all checked out",
        warnings,
        () -> Submodules.checkOut(worktree, Path.of(source.gitPath("modules"))));
    attempt(
        "The files that " + INCLUDE_FILE + " names were not all copied",
        warnings,
        this::copyIncluded);
    attempt("The repository's post-checkout hook failed", warnings, this::runHook);
    return warnings;
  }

  private static void attempt(String failure, List<String> warnings, Step step)
      throws IOException, InterruptedException {
    try {
      step.run();
    } catch (StaylineException e) {
      warnings.add(warning(failure, e.getMessage()));
    }
  }

  private static String warning(String failure, @Nullable String why) {
    return "The worktree is there, with a fault. %s: %s"
        .formatted(
            failure,
            Output.abridged(
                String.valueOf(why).replaceFirst("^git failed: ", "").strip(), MAX_WARNING_CHARS));
  }

  private void checkOutFiles(List<String> warnings) throws IOException, InterruptedException {
    Git git = worktree.updating();
    String[] reset = {"reset", "--hard", "--quiet", "--no-recurse-submodules"};
    Git.Output whole = git.run(reset);
    if (whole.status() != 0) {
      if (!whole.error().contains("lfs")) {
        whole.orFail();
      }
      git.withEnvironment(Map.of("GIT_LFS_SKIP_SMUDGE", "1")).run(reset).orFail();
      git.run("lfs", "checkout");
      warnings.add(
          warning(
              "Some files of Git LFS are only pointers. `git lfs fetch` in your own folder gets them",
              whole.error()));
    }
    // Git reads a file again if it is as new as the index, and a diff would then see it unfiltered.
    if (!worktree.reading().line("ls-files", "--", ":(attr:filter=lfs)").isEmpty()) {
      Thread.sleep(1010 - System.currentTimeMillis() % 1000);
      git.run("update-index", "-q", "--refresh", "--force-write-index");
    }
  }

  private void runHook() throws IOException, InterruptedException {
    String head = worktree.commit("HEAD");
    worktree
        .writing()
        .run(
            "hook",
            "run",
            "--ignore-missing",
            "post-checkout",
            "--",
            "0".repeat(head.length()),
            head,
            "1")
        .orFail();
  }

  /** Inside the source's walls, so that no pattern or link brings in what its agent cannot read. */
  private void copyIncluded() throws IOException, InterruptedException {
    Path target = worktree.reading().folder();
    List<String> wanted = ignoredAmong(source, included());
    List<String> safe = ignoredAmong(worktree, wanted);
    String names =
        safe.stream()
            .filter(rawPath -> Files.notExists(worktree.fileAt(rawPath), NOFOLLOW_LINKS))
            .map(rawPath -> "./" + rawPath + "\0")
            .collect(joining());
    if (!names.isEmpty()) {
      String copy = "{ tar -cf - --null -T - || kill $$; } | tar -xpf - --no-same-owner -C \"$0\"";
      source
          .reading()
          .reaching(target, Access.WRITE)
          .runOther(names.getBytes(ISO_8859_1), List.of("/bin/sh", "-c", copy, target.toString()))
          .orFail();
    }
    if (safe.size() < wanted.size()) {
      Set<String> copied = Set.copyOf(safe);
      throw ErrorCode.GIT_FAILED.because(
          "git would not ignore %s on this branch. Commit the line of .gitignore that does",
          FileNames.of(
              wanted.stream().filter(path -> !copied.contains(path)).map(source::pathOf).toList()));
    }
  }

  /** Returns the raw paths of the source's untracked files that its patterns match. */
  private List<String> included() throws IOException, InterruptedException {
    Optional<String> patterns = ProjectFiles.text(source.reading().folder().resolve(INCLUDE_FILE));
    if (patterns.isEmpty()) {
      return List.of();
    }
    try (Git.TemporaryFolder scratch = source.reading().temporaryFolder()) {
      Path file = Files.write(scratch.path().resolve("patterns"), patterns.get().lines().toList());
      Git.Output listing =
          source
              .reading()
              .reaching(scratch.path(), Access.READ)
              .run("ls-files", "-z", "--others", "--ignored", "--exclude-from=" + file)
              .orFail();
      if (listing.cut()) {
        throw ErrorCode.TOO_LARGE.because("it names too many. Let the setup command make them");
      }
      // A name that ends with a slash is another repository.
      return listing.rawNames().stream().filter(name -> !name.endsWith("/")).toList();
    }
  }

  private static List<String> ignoredAmong(Repository repository, List<String> rawPaths)
      throws IOException, InterruptedException {
    if (rawPaths.isEmpty()) {
      return rawPaths;
    }
    Git.Output ignored =
        repository
            .reading()
            .feedRaw(
                rawPaths.stream().map(path -> "./" + path).toList(),
                List.of("check-ignore", "-z", "--stdin"));
    return (ignored.status() == 1 ? ignored : ignored.orFail())
        .rawNames().stream().map(path -> path.substring(2)).toList();
  }
}
