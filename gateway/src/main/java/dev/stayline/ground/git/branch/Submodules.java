package dev.stayline.ground.git.branch;

import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A worktree's submodules. Every method blocks. */
final class Submodules {
  /** The commit that a submodule began with, which so counts as kept elsewhere. */
  private static final String FIRST = "refs/remotes/stayline/first";

  private static final Pattern PATH_SETTING =
      Pattern.compile("(?s)submodule\\.([^\n]+)\\.path\n(.*)");

  private Submodules() {}

  /**
   * Checks each out from the user's own copy, which needs no network and no credentials, or else
   * from its address.
   *
   * @param usersModules where git keeps those of the checkout that the worktree is made from
   */
  static void checkOut(Repository worktree, Path usersModules)
      throws IOException, InterruptedException {
    if (Files.notExists(worktree.fileAt(".gitmodules"))) {
      return;
    }
    List<String> failures = new ArrayList<>();
    Set<String> recorded = worktree.submodules().stream().map(worktree::pathOf).collect(toSet());
    for (String line :
        worktree
            .reading()
            .run("config", "-z", "--file=.gitmodules", "--get-regexp", "\\.path$")
            .names()) {
      Matcher setting = PATH_SETTING.matcher(line);
      if (setting.matches() && recorded.contains(setting.group(2))) {
        try {
          checkOutOne(worktree, setting.group(1), setting.group(2), usersModules);
        } catch (StaylineException e) {
          failures.add(String.valueOf(e.getMessage()));
        }
      }
    }
    if (!failures.isEmpty()) {
      throw ErrorCode.GIT_FAILED.because("%s", String.join("\n", failures));
    }
  }

  private static void checkOutOne(Repository worktree, String name, String path, Path usersModules)
      throws IOException, InterruptedException {
    String key = "submodule." + name + ".";
    Path copy = usersModules.resolve(name).normalize();
    Optional<String> initialised = worktree.setting(key + "url");
    String address =
        initialised.isPresent()
            ? initialised.get()
            : worktree.reading().line("config", "--file=.gitmodules", key + "url");
    boolean copied = copy.startsWith(usersModules) && Files.exists(copy.resolve("HEAD"));
    // These settings stand in for `submodule init`, which would write the repository's own.
    Git git =
        worktree.updating().withSettings(Map.of(key + "active", "true", key + "url", address));
    String[] update = {"submodule", "--quiet", "update", "--checkout", "--", ":(literal)" + path};
    boolean done =
        copied
            && git.withSettings(
                        Map.of(key + "url", copy.toString(), "protocol.file.allow", "always"))
                    .run(update)
                    .status()
                == 0;
    Git inside = git.in(worktree.reading().folder().resolve(path));
    if (copied && Files.exists(inside.folder().resolve(".git"))) {
      inside.run("remote", "set-url", "--", "origin", address).orFail();
    }
    if (!done) {
      git.run(update).orFail();
    }
    if (Files.exists(inside.folder().resolve(".git"))) {
      inside.run("update-ref", FIRST, "HEAD").orFail();
      checkOut(
          Repository.of(worktree.writing().in(inside.folder()), List.of()),
          copy.resolve("modules"));
    }
  }

  /** Returns them by their paths. */
  static Map<String, Repository> checkedOutIn(Repository outer)
      throws IOException, InterruptedException {
    Map<String, Repository> found = new TreeMap<>();
    for (String rawPath : outer.submodules()) {
      outer.inner(rawPath).ifPresent(inner -> found.put(outer.pathOf(rawPath), inner));
    }
    return found;
  }

  /** A submodule's commits go with the worktree that it is in. */
  static Optional<String> unsavedWork(Repository outer) throws IOException, InterruptedException {
    for (Map.Entry<String, Repository> each : checkedOutIn(outer).entrySet()) {
      Repository inner = each.getValue();
      if (!Status.of(inner, false).isClean()
          || Snapshots.hasHiddenEdits(inner)
          || unsavedWork(inner).isPresent()) {
        return Optional.of("its submodule %s has uncommitted changes".formatted(each.getKey()));
      }
      if (!inner
          .reading()
          .line("rev-list", "--max-count=1", "--exclude=refs/tags/*", "--all", "--not", "--remotes")
          .isEmpty()) {
        return Optional.of(
            "its submodule %s has commits that were never pushed".formatted(each.getKey()));
      }
    }
    return Optional.empty();
  }
}
