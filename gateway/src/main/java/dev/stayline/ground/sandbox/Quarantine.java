package dev.stayline.ground.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.FileHandle;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Renames what an agent has planted, so that it does not run and nothing is lost. Blocks. */
final class Quarantine {
  private static final String SUFFIX = ".set-aside";

  private static final Pattern SECTION = Pattern.compile("\\s*\\[(\\w+)( \"[\\w ./:@-]*\")?]\\s*");
  private static final Pattern SETTING = Pattern.compile("\\s*(\\w+)\\s*=[^\\\\]*");

  /** The settings of git that can neither name a program nor bring in other lines. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(?i)core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode"
              + "|symlinks|autocrlf|sparsecheckout\\w*)|extensions\\.(objectformat|refstorage|worktreeconfig)"
              + "|remote\\.(url|fetch|promisor|partialclonefilter|tagopt)|branch\\.(remote|merge|rebase)"
              + "|submodule\\.(url|active)|user\\.(name|email)|(commit|tag)\\.gpgsign|pull\\.rebase|gc\\.auto"
              + "|init\\.defaultbranch|lfs\\.repositoryformatversion");

  private Quarantine() {}

  /** Renames a file or a folder, and returns its new path. No link above it is followed. */
  static Path rename(Path path) throws IOException {
    try (FileHandle folder = holdFolderOf(path)) {
      String name = path.getFileName().toString();
      String free =
          Stream.iterate(1, number -> number + 1)
              .map(number -> name + SUFFIX + (number == 1 ? "" : "-" + number))
              .filter(each -> Files.notExists(folder.path().resolve(each), NOFOLLOW_LINKS))
              .findFirst()
              .orElseThrow();
      try {
        Files.move(folder.path().resolve(name), folder.path().resolve(free));
      } catch (AccessDeniedException closedByTheAgent) {
        var _ = folder.path().toFile().setWritable(true);
        Files.move(folder.path().resolve(name), folder.path().resolve(free));
      }
      return path.resolveSibling(free);
    }
  }

  private static FileHandle holdFolderOf(Path path) throws IOException {
    Path parent = requireNonNull(path.getParent());
    FileHandle folder = FileHandle.of(parent);
    if (!folder.attributes().isDirectory() || !folder.path().toRealPath().equals(parent)) {
      folder.close();
      throw new IOException(parent + " has become a link");
    }
    // An agent may have closed it, so that nothing in it can be looked for.
    var _ = folder.path().toFile().setExecutable(true);
    return folder;
  }

  /**
   * Takes the hooks, and the settings that could run a program, out of a repository that an agent
   * has made. Returns the new paths by the old.
   */
  static Map<Path, Path> disarm(Path gitFolder) throws IOException {
    Map<Path, Path> moved = new TreeMap<>();
    Path hooks = gitFolder.resolve("hooks");
    if (Stream.ofNullable(hooks.toFile().list())
        .flatMap(Stream::of)
        .anyMatch(name -> !name.endsWith(".sample"))) {
      moved.put(hooks, rename(hooks));
    }
    for (Path pointer :
        List.of(gitFolder.resolve("commondir"), gitFolder.resolve("config.worktree"))) {
      if (Files.exists(pointer, NOFOLLOW_LINKS)) {
        moved.put(pointer, rename(pointer));
      }
    }
    Path config = gitFolder.resolve("config");
    String text = Repositories.textOf(config);
    List<String> harmless = harmlessLinesOf(text);
    if (harmless.size() < text.lines().count()
        || config.toFile().length() > text.getBytes(UTF_8).length) {
      moved.put(config, rename(config));
      try (FileHandle folder = holdFolderOf(config)) {
        Files.write(folder.path().resolve("config"), harmless, StandardOpenOption.CREATE_NEW);
      }
    }
    return moved;
  }

  /** Whatever follows a line that is not understood may be in any section, up to the next. */
  private static List<String> harmlessLinesOf(String config) {
    List<String> harmless = new ArrayList<>();
    String section = "";
    for (String line : config.lines().toList()) {
      Matcher header = SECTION.matcher(line);
      Matcher setting = SETTING.matcher(line);
      if (header.matches()) {
        section = header.group(1);
        harmless.add(line);
      } else if (setting.matches()) {
        if (HARMLESS.matcher(section + "." + setting.group(1)).matches()) {
          harmless.add(line);
        }
      } else if (line.matches("\\s*([#;].*)?")) {
        harmless.add(line);
      } else {
        section = "";
      }
    }
    return harmless;
  }
}
