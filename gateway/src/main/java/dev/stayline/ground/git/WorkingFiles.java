package dev.stayline.ground.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Works on a checkout's files by their raw paths. What changes them runs inside git's walls, since
 * an agent can turn any folder on the way into a link. Every method blocks.
 */
public record WorkingFiles(Repository repository) {
  public void delete(List<String> rawPaths) throws IOException, InterruptedException {
    run(
        repository.updating(),
        rawPaths,
        "xargs",
        "-0",
        "/bin/sh",
        "-c",
        "rm -f \"$@\" || exit; for file; do rmdir -p \"${file%/*}\" 2>/dev/null; done; true",
        "sh");
  }

  /** Gives a program these files on its standard input, unless there are none. */
  public void run(Git walled, List<String> rawPaths, String... command)
      throws IOException, InterruptedException {
    if (!rawPaths.isEmpty()) {
      String names =
          fromFolder(rawPaths).stream().map(path -> "./" + path + "\0").collect(joining());
      walled.runOther(names.getBytes(ISO_8859_1), List.of(command)).orFail();
    }
  }

  public List<String> fromFolder(List<String> rawPaths) {
    int prefixLength = GitFields.raw(repository.prefix()).length();
    return rawPaths.stream().map(rawPath -> rawPath.substring(prefixLength)).toList();
  }

  /** Says whether something is there, in no inner repository and behind no link. */
  public boolean isOwn(String rawPath) {
    Path folder = repository.reading().folder();
    Path file = repository.fileAt(rawPath);
    return Files.exists(file, NOFOLLOW_LINKS)
        && Stream.iterate(file.getParent(), above -> !above.equals(folder), Path::getParent)
            .noneMatch(above -> Files.isSymbolicLink(above) || Files.exists(above.resolve(".git")));
  }

  public boolean isPlainFile(String rawPath) {
    return Files.isRegularFile(repository.fileAt(rawPath), NOFOLLOW_LINKS) && isOwn(rawPath);
  }

  /** Returns the files at, above or below a place where one is to come. Git may ignore them. */
  public List<Path> obstaclesTo(Path file) throws IOException {
    for (Path above = file;
        above != null && !above.equals(repository.reading().folder());
        above = above.getParent()) {
      if (Files.exists(above, NOFOLLOW_LINKS) && !Files.isDirectory(above, NOFOLLOW_LINKS)) {
        return List.of(above);
      }
    }
    if (!Files.exists(file)) {
      return List.of();
    }
    try (Stream<Path> below = Files.walk(file)) {
      return below.filter(each -> !Files.isDirectory(each, NOFOLLOW_LINKS)).toList();
    }
  }
}
