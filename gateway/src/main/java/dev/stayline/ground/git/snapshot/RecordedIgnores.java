package dev.stayline.ground.git.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IgnoreRules;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.sandbox.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The {@code .gitignore} files of some commits or snapshots. They say what was meant to stay
 * private then, whatever has become of them on disk. Blocks.
 *
 * @param prefix the way from the top of the repository to the workspace's folder
 */
public record RecordedIgnores(Git git, String prefix, List<String> trees) {
  private static final String FILE = ".gitignore";

  /** Of those revisions that exist. */
  public static RecordedIgnores of(Repository repository, String... revisions)
      throws IOException, InterruptedException {
    List<String> commits = new ArrayList<>();
    for (String revision : revisions) {
      repository.find(revision).ifPresent(commits::add);
    }
    return new RecordedIgnores(repository.reading(), repository.prefix(), commits);
  }

  public static RecordedIgnores of(Snapshots snapshots, String... trees) {
    return new RecordedIgnores(
        snapshots.objects().git(), snapshots.repository().prefix(), List.of(trees));
  }

  /** Returns those of the paths, from the workspace's folder, that any of the trees ignores. */
  public Set<String> ignoredAmong(Collection<String> paths)
      throws IOException, InterruptedException {
    List<String> fromTop = paths.stream().map(path -> prefix + path).toList();
    Set<String> wanted = new HashSet<>(Set.of(FILE));
    for (String path : fromTop) {
      for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
        wanted.add(path.substring(0, slash + 1) + FILE);
      }
    }
    Set<Map<String, String>> distinct = new HashSet<>();
    for (String tree : paths.isEmpty() ? List.<String>of() : trees) {
      distinct.add(rulesIn(tree, wanted));
    }
    Set<String> ignored = new HashSet<>();
    for (Map<String, String> rules : distinct) {
      check(rules, fromTop).forEach(path -> ignored.add(path.substring(prefix.length())));
    }
    return ignored;
  }

  /** Returns blobs' ids by path. A snapshot keeps only what differs, so some may be gone. */
  private Map<String, String> rulesIn(String tree, Set<String> wanted)
      throws IOException, InterruptedException {
    List<String> paths = wanted.stream().filter(path -> !path.contains("\n")).toList();
    List<String> answers =
        git.feed(
                SnapshotObjects.lines(paths.stream().map(path -> tree + ":" + path).toList()),
                List.of("cat-file", "--batch-check=%(objecttype) %(objectname)"))
            .orFail()
            .line()
            .lines()
            .toList();
    return IntStream.range(0, Math.min(paths.size(), answers.size()))
        .filter(i -> answers.get(i).startsWith("blob "))
        .boxed()
        .collect(toMap(paths::get, i -> answers.get(i).substring("blob ".length())));
  }

  private Set<String> check(Map<String, String> rules, List<String> paths)
      throws IOException, InterruptedException {
    if (rules.isEmpty()) {
      return Set.of();
    }
    try (Git.TemporaryFolder copy = git.temporaryFolder()) {
      for (Map.Entry<String, String> rule : rules.entrySet()) {
        Path file = copy.path().resolve(rule.getKey()).normalize();
        if (file.startsWith(copy.path())) {
          Files.createDirectories(requireNonNull(file.getParent()));
          Files.write(file, git.run("cat-file", "blob", rule.getValue()).orFail().bytes());
        }
      }
      return IgnoreRules.ignoredAmong(
          git.in(copy.path()).reaching(copy.path(), Access.READ), false, paths);
    }
  }
}
