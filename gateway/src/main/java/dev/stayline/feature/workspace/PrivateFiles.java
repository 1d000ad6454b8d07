package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IgnoreRules;
import dev.stayline.ground.git.snapshot.RecordedIgnores;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.GitStatus;
import dev.stayline.protocol.operation.GitOperations.Omission;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files of a workspace that an observer may not see: whatever git's ignore rules cover and,
 * outside a repository, dotfiles. If git cannot say, the call fails. Every method blocks.
 *
 * @param root leads to the workspace's folder, also for git
 * @param recorded the rules of commits and snapshots, which count beside those on disk
 */
record PrivateFiles(Path root, boolean inRepository, Git git, List<RecordedIgnores> recorded) {
  /** A folder with rules of its own, by its path from the root. */
  private record Rules(Path folder, boolean ofRepository) {}

  /** Returns those of the paths that are private. They are from the root, and need not exist. */
  Set<String> among(Collection<String> paths) throws IOException, InterruptedException {
    Set<String> hidden = new HashSet<>();
    // A name that is not UTF-8 cannot be put to git as it is.
    paths.stream().filter(path -> path.contains("\uFFFD")).forEach(hidden::add);
    for (RecordedIgnores rules : recorded) {
      hidden.addAll(rules.ignoredAmong(paths.stream().filter(path -> !path.isEmpty()).toList()));
    }
    Map<Rules, Map<String, String>> questions = new HashMap<>();
    Map<Path, Optional<Rules>> rulesByFolder = new HashMap<>();
    Map<Path, Boolean> links = new HashMap<>();
    for (String path : paths) {
      List<Rules> applying = new ArrayList<>();
      boolean underGit = false;
      Path folder = Path.of("");
      for (Path name : Path.of(path)) {
        // A diff may name a file whose folder has since become a link, and git refuses to judge it.
        if (links.computeIfAbsent(folder, this::isLink)) {
          hidden.add(path);
          break;
        }
        Optional<Rules> rules = rulesByFolder.computeIfAbsent(folder, this::rulesOf);
        if (rules.isPresent() && (applying.isEmpty() || rules.get().ofRepository())) {
          applying.add(rules.get());
          underGit |= rules.get().ofRepository();
        }
        if (!underGit && name.toString().startsWith(".")) {
          hidden.add(path);
          break;
        }
        folder = folder.resolve(name);
      }
      if (!hidden.contains(path) && !path.isEmpty()) {
        applying.forEach(rules ->
            questions
                .computeIfAbsent(rules, _ -> new HashMap<>())
                .put(rules.folder().relativize(Path.of(path)).toString(), path));
      }
    }
    for (Map.Entry<Rules, Map<String, String>> question : questions.entrySet()) {
      Rules rules = question.getKey();
      IgnoreRules.ignoredAmong(
              git.in(root.resolve(rules.folder())),
              rules.ofRepository(),
              question.getValue().keySet())
          .forEach(ignored -> hidden.add(requireNonNull(question.getValue().get(ignored))));
    }
    return hidden;
  }

  private boolean isLink(Path folder) {
    return !folder.toString().isEmpty() && Files.isSymbolicLink(root.resolve(folder));
  }

  private Optional<Rules> rulesOf(Path folder) {
    boolean repository =
        (inRepository && folder.toString().isEmpty())
            || Files.exists(root.resolve(folder).resolve(".git"));
    return repository || Files.exists(root.resolve(folder).resolve(".gitignore"))
        ? Optional.of(new Rules(folder, repository))
        : Optional.empty();
  }

  /**
   * Says whether a folder has an entry of exactly this name. Some file systems also take a name in
   * another case or Unicode form, which an ignore rule would not match.
   */
  static boolean isSpelledAsStored(Path folder, String name) throws IOException {
    try (DirectoryStream<Path> same =
        Files.newDirectoryStream(folder, entry -> entry.getFileName().toString().equals(name))) {
      return same.iterator().hasNext();
    }
  }

  /** Takes the private files out of a diff, and says that there were some. */
  Diff withoutPrivate(Diff diff) throws IOException, InterruptedException {
    Set<String> hidden =
        among(
            Stream.concat(
                    diff.files().stream().flatMap(file -> both(file.path(), file.oldPath())),
                    diff.omitted().stream().map(Omission::path).filter(path -> !path.equals(".")))
                .toList());
    return hidden.isEmpty()
        ? diff
        : new Diff(
                diff.files().stream()
                    .filter(file -> both(file.path(), file.oldPath()).noneMatch(hidden::contains))
                    .toList(),
                diff.truncated(),
                diff.omitted().stream().filter(each -> !hidden.contains(each.path())).toList())
            .omitting(
                List.of(new Omission(".", "Files that git ignores are not shown to observers.")));
  }

  GitStatus withoutPrivate(GitStatus status) throws IOException, InterruptedException {
    Set<String> hidden =
        among(
            status.entries().stream().flatMap(each -> both(each.path(), each.oldPath())).toList());
    return new GitStatus(
        status.branch(),
        status.head(),
        status.upstream(),
        status.ahead(),
        status.behind(),
        status.entries().stream()
            .filter(each -> both(each.path(), each.oldPath()).noneMatch(hidden::contains))
            .toList(),
        status.truncated(),
        status.merging());
  }

  private static Stream<String> both(String path, @Nullable String oldPath) {
    return Stream.concat(Stream.of(path), Stream.ofNullable(oldPath));
  }
}
