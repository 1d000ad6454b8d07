package dev.stayline.ground.git.snapshot;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IndexEdits;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.Status;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.ground.git.WorkingFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What lines of a status do to a tree, by raw path. A diff and a commit both go by this, so that
 * they cannot disagree.
 *
 * @param gone includes a file that was taken out of the index, and is still there but ignored
 * @param modes of the files whose mode is staged
 */
public record Staging(
    Repository repository, List<String> gone, List<String> present, Map<String, String> modes) {
  public static Staging of(Repository repository, List<Status.Line> lines) {
    List<String> gone = new ArrayList<>();
    List<String> present = new ArrayList<>();
    Map<String, String> modes = new HashMap<>();
    for (Status.Line line : lines) {
      if (line.stagedMode() != null) {
        modes.put(line.rawPath(), line.stagedMode());
      }
      if (line.letters().contains("D")
          || attributesOf(repository.fileAt(line.rawPath()))
              .filter(BasicFileAttributes::isOther)
              .isPresent()) {
        gone.add(line.rawPath());
      } else if (!line.isUntrackedRepository()) {
        present.add(line.rawPath());
      }
    }
    return new Staging(repository, gone, present, modes);
  }

  static Staging adding(Repository repository, List<String> rawPaths) {
    return new Staging(repository, List.of(), rawPaths, Map.of());
  }

  Staging addingOnly(List<String> rawPaths) {
    return new Staging(repository, gone, rawPaths, modes);
  }

  static Optional<BasicFileAttributes> attributesOf(Path file) {
    try {
      return Optional.of(Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS));
    } catch (IOException goneOrNotUtf8) {
      return Optional.empty();
    }
  }

  /** Blocks. It comes before {@link #add}, since a path can be in both lists. */
  public void remove(Git indexing) throws IOException, InterruptedException {
    IndexEdits.update(indexing, fromFolder(gone), "--force-remove", "--stdin");
  }

  public void add(Git indexing) throws IOException, InterruptedException {
    IndexEdits.update(indexing, fromFolder(present), "--add", "--remove", "--replace", "--stdin");
    for (String mode : List.of(TreeEntry.FILE, TreeEntry.EXECUTABLE)) {
      IndexEdits.update(
          indexing,
          fromFolder(present.stream().filter(path -> mode.equals(modes.get(path))).toList()),
          mode.equals(TreeEntry.FILE) ? "--chmod=-x" : "--chmod=+x",
          "--stdin");
    }
  }

  private List<String> fromFolder(List<String> rawPaths) {
    return new WorkingFiles(repository).fromFolder(rawPaths);
  }
}
