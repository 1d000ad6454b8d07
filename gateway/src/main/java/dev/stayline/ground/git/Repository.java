package dev.stayline.ground.git;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a repository that is in one folder. Paths in and out are relative to that folder.
 * Every method blocks.
 *
 * @param writing git as its user has it, since a commit without its filters could publish what they
 *     encrypt
 * @param reading a git that runs none of the repository's code
 * @param prefix the way from the top of the repository to the folder: empty, or ending with a slash
 * @param hidden folders to leave out of everything
 */
public record Repository(Git writing, Git reading, String prefix, List<String> hidden) {
  private static final Pattern DRIVER = Pattern.compile("(?s)(filter|hook)\\.(.*)\\.\\w+");

  /** Finds the repository whose working tree holds git's folder. */
  public static Repository of(Git git, List<String> hidden)
      throws IOException, InterruptedException {
    Git passive = git.passive();
    Git.Output where = passive.run("rev-parse", "--is-inside-work-tree", "--show-prefix");
    if (where.error().contains("not a git repository") || where.line().startsWith("false")) {
      throw ErrorCode.NOT_A_REPOSITORY.because(
          "This folder is in no git repository. `git init` makes one");
    }
    where.orFail();
    return new Repository(
        git,
        passive.withSettings(driversOff(passive)),
        where.line().substring("true\n".length()),
        hidden);
  }

  /** Git has no switch for all filters, so each that is configured is overruled by name. */
  private static Map<String, String> driversOff(Git git) throws IOException, InterruptedException {
    Map<String, String> off = new HashMap<>();
    for (String name : git.run("config", "-z", "--list", "--name-only").orFail().names()) {
      Matcher driver = DRIVER.matcher(name);
      if (!driver.matches()) {
        continue;
      }
      if (driver.group(2).contains("\uFFFD")) {
        throw ErrorCode.GIT_FAILED.because(
            "This repository has a filter whose name is not UTF-8, and which therefore cannot be turned off");
      }
      String key = driver.group(1) + "." + driver.group(2) + ".";
      off.putAll(
          driver.group(1).equals("hook")
              ? Map.of(key + "enabled", "false")
              : Map.of(
                  key + "clean",
                  "",
                  key + "smudge",
                  "",
                  key + "process",
                  "",
                  key + "required",
                  "false"));
    }
    return off;
  }

  /** Returns the path from the folder of what git names from the top. */
  public String pathOf(String rawPath) {
    String path = GitFields.text(rawPath);
    return path.startsWith(prefix) ? path.substring(prefix.length()) : path;
  }

  public Path fileAt(String rawPath) {
    return reading.folder().resolve(pathOf(rawPath));
  }

  /** Returns the hidden folders that are inside a folder, by their paths from that one. */
  public List<String> hiddenIn(String folder) {
    return hidden.stream()
        .filter(path -> path.startsWith(folder + "/"))
        .map(path -> path.substring(folder.length() + 1))
        .toList();
  }

  /**
   * Opens a submodule or another repository inside this one, with its own filters turned off.
   * Returns nothing if none is checked out there.
   */
  public Optional<Repository> inner(String rawPath) throws IOException, InterruptedException {
    Path folder = fileAt(rawPath);
    if (!Files.exists(folder.resolve(".git"))
        || !folder.toRealPath().equals(reading.folder().toRealPath().resolve(pathOf(rawPath)))) {
      return Optional.empty();
    }
    return Optional.of(of(writing.in(folder), hiddenIn(pathOf(rawPath))))
        .filter(found -> found.prefix.isEmpty());
  }

  /** Returns a git that can change any of the folder's files, and runs no hook. */
  public Git updating() {
    return writing.updating();
  }

  /** Returns the folder that all worktrees of the repository share. */
  public String commonFolder() throws IOException, InterruptedException {
    return reading.line("rev-parse", "--path-format=absolute", "--git-common-dir");
  }

  public Optional<String> setting(String name) throws IOException, InterruptedException {
    Git.Output value = reading.run("config", "--get", "--", name);
    return Optional.of(value.line()).filter(_ -> value.status() == 0);
  }

  /** Returns the raw paths of the submodules. */
  public List<String> submodules() throws IOException, InterruptedException {
    return List.copyOf(StatusBlindSpots.in(this).submodules());
  }

  /** Says whether the next commit ends a merge or a cherry-pick. */
  public boolean isMerging() throws IOException, InterruptedException {
    return find("MERGE_HEAD").isPresent() || find("CHERRY_PICK_HEAD").isPresent();
  }

  /** Names these paths, or with none the whole folder, so that no character in them is special. */
  public List<String> pathspecs(@Nullable List<String> paths) {
    return Stream.concat(
            paths == null || paths.isEmpty()
                ? Stream.of(".")
                : paths.stream().map(path -> ":(literal)" + (path.isEmpty() ? "." : path)),
            hidden.stream().map(folder -> ":(exclude,literal)" + folder))
        .toList();
  }

  /** Returns a commit's id, or nothing if there is none of that name. */
  public Optional<String> find(String revision) throws IOException, InterruptedException {
    Git.Output found =
        reading.run("rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}");
    return Optional.of(found.line())
        .filter(id -> found.status() == 0 && id.matches("\\p{XDigit}+"));
  }

  public String commit(String revision) throws IOException, InterruptedException {
    return find(revision)
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no commit, branch or tag '%s'", Excerpt.of(revision, 200)));
  }

  /** Returns a commit, or the empty tree where history has not begun. */
  public String commitOrNothing(String revision) throws IOException, InterruptedException {
    return orEmptyTree(find(revision).orElse(null));
  }

  public String orEmptyTree(@Nullable String commit) throws IOException, InterruptedException {
    return commit != null ? commit : reading.line("hash-object", "-t", "tree", "--stdin");
  }

  /** Returns the absolute path of something in the repository's own folder. */
  public String gitPath(String name) throws IOException, InterruptedException {
    return reading.line("rev-parse", "--path-format=absolute", "--git-path", name);
  }
}
