package dev.stayline.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import dev.stayline.disk.Trees;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations.Diff;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records the working files as git trees, with an index and an object folder of the gateway's own.
 * The repository's objects are borrowed, and nothing is added to it. Every method blocks.
 */
public final class Snapshots {
  private static final int MAX_FILES = 20_000;
  private static final long MAX_BYTES = 256 << 20;
  private static final int MAX_LARGE_FILES = 100;

  /**
   * A larger file is recorded by its size and time alone, and so shows as a changed binary file.
   */
  private static final long MAX_FILE_BYTES = 8 << 20;

  private final Repository repository;
  private final Git git;

  /** New objects go into {@code objects}, and those in {@code earlier} can be read too. */
  public Snapshots(Repository repository, Path objects, List<Path> earlier)
      throws IOException, InterruptedException {
    this.repository = repository;
    String borrowed =
        Stream.concat(
                Stream.of(repository.gitPath("objects")),
                earlier.stream().filter(Files::isDirectory).map(Path::toString))
            .map(path ->
                "\"" + path.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + "\"")
            .collect(joining(":"));
    this.git =
        repository
            .reading()
            .withEnvironment(
                Map.of(
                    "GIT_OBJECT_DIRECTORY",
                    Files.createDirectories(objects).toString(),
                    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                    borrowed))
            .withSettings(
                Map.of(
                    "core.splitIndex",
                    "false",
                    "core.sparseCheckout",
                    "false",
                    "index.sparse",
                    "false",
                    "core.safecrlf",
                    "false"));
  }

  /** Returns the tree of HEAD with every change in the folder applied, untracked files included. */
  public String take() throws IOException, InterruptedException {
    Status status = Status.of(repository, false);
    if (status.cut() || status.files().size() > MAX_FILES) {
      throw tooMuch();
    }
    String head = status.head();
    if (status.isClean() && head != null) {
      return git.run("rev-parse", head + "^{tree}").orFail().line();
    }
    Path folder = git.temporaryFolder();
    try {
      Git indexing =
          git.withEnvironment(Map.of("GIT_INDEX_FILE", folder.resolve("index").toString()));
      if (head != null) {
        indexing.run("read-tree", "--no-recurse-submodules", head).orFail();
      }
      apply(status, indexing);
      return indexing.run("write-tree").orFail().line();
    } finally {
      Trees.delete(folder);
    }
  }

  /**
   * By hand, since {@code git add} would look into submodules, and stop at the first file that it
   * cannot read.
   */
  private void apply(Status status, Git indexing) throws IOException, InterruptedException {
    int prefixLength = repository.prefix().getBytes(UTF_8).length;
    List<String> removed = new ArrayList<>();
    List<String> added = new ArrayList<>();
    List<String> large = new ArrayList<>();
    long bytes = 0;
    for (Status.Line line : status.files()) {
      String name = line.rawPath().substring(prefixLength);
      Path file = git.folder().resolve(Fields.text(name));
      Optional<BasicFileAttributes> found = attributesOf(file);
      long size =
          found
              .filter(BasicFileAttributes::isRegularFile)
              .map(BasicFileAttributes::size)
              .orElse(0L);
      if (line.letters().contains("D") || found.filter(BasicFileAttributes::isOther).isPresent()) {
        removed.add(name);
      } else if (size > MAX_FILE_BYTES || (size > 0 && !Files.isReadable(file))) {
        byte[] standIn =
            ("\0" + size + " " + found.orElseThrow().lastModifiedTime()).getBytes(UTF_8);
        large.add(
            "100644 "
                + git.feed(standIn, List.of("hash-object", "-w", "--stdin")).orFail().line()
                + "\t"
                + line.rawPath());
      } else if (!name.endsWith("/")) { // That is a repository of its own.
        added.add(name);
        bytes += size;
      }
      if (bytes > MAX_BYTES || large.size() > MAX_LARGE_FILES) {
        throw tooMuch();
      }
    }
    update(indexing, removed, "--force-remove", "--stdin");
    update(indexing, added, "--add", "--remove", "--replace", "--stdin");
    update(indexing, large, "--add", "--replace", "--index-info");
  }

  private static Optional<BasicFileAttributes> attributesOf(Path file) {
    try {
      return Optional.of(Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS));
    } catch (IOException goneOrNotUtf8) {
      return Optional.empty();
    }
  }

  private static void update(Git indexing, List<String> rawLines, String... options)
      throws IOException, InterruptedException {
    if (!rawLines.isEmpty()) {
      indexing
          .feed(
              (String.join("\0", rawLines) + "\0").getBytes(StandardCharsets.ISO_8859_1),
              Stream.concat(Stream.of("update-index", "-z"), Stream.of(options)).toList())
          .orFail();
    }
  }

  private static StaylineException tooMuch() {
    return ErrorCode.TOO_LARGE.because(
        "More than %,d files or %d MiB are changed or untracked. Is something missing from .gitignore?",
        MAX_FILES, MAX_BYTES >> 20);
  }

  /** Compares two trees or commits. */
  public Diff compare(String from, String to, @Nullable List<String> paths, boolean patches)
      throws IOException, InterruptedException {
    return Diffs.run(
        git, List.of("diff-tree", "-r"), List.of(from, to), repository.pathspecs(paths), patches);
  }
}
