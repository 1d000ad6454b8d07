package dev.stayline.ground.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.FileHandle;
import dev.stayline.ground.disk.RealPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds git's folders without asking git, and without trusting a pointer that an agent could have
 * written. Every method blocks.
 */
public final class Repositories {
  private static final int MAX_ENTRIES = 2000;
  private static final int MAX_TEXT_BYTES = 256 * 1024;

  private Repositories() {}

  /**
   * A checkout.
   *
   * @param own the git folder with its index and HEAD
   * @param common the one with its objects and configuration, which differs for a worktree
   */
  public record Checkout(Path top, Path own, Path common) {}

  /** Returns the checkout that a real path is in. */
  public static Optional<Checkout> around(Path folder) {
    return Stream.iterate(folder, Objects::nonNull, Path::getParent)
        .filter(top -> Files.exists(top.resolve(".git"), NOFOLLOW_LINKS))
        .findFirst()
        .flatMap(Repositories::at);
  }

  private static Optional<Checkout> at(Path top) {
    Path dotGit = top.resolve(".git");
    if (Files.isDirectory(dotGit, NOFOLLOW_LINKS)) {
      return Optional.of(new Checkout(top, dotGit, dotGit));
    }
    // A pointer counts only if the folder that it names points back.
    return pathIn(textOf(dotGit), "gitdir:", top)
        .findFirst()
        .flatMap(own -> {
          Path all = own.getParent();
          if (all != null
              && all.endsWith("worktrees")
              && Files.isDirectory(all.resolveSibling("objects"))
              && Files.isRegularFile(all.resolveSibling("HEAD"))
              && pathIn(textOf(own.resolve("gitdir")), "", own).anyMatch(dotGit::equals)) {
            return Optional.of(new Checkout(top, own, requireNonNull(all.getParent())));
          }
          boolean submodule =
              own.toString().matches("(?s).*/(\\.git|[^/]*\\.git/worktrees/[^/]+)/modules/.+")
                  && pathIn(textOf(own.resolve("config")), "worktree\\s*=", own)
                      .anyMatch(top::equals);
          return Optional.of(new Checkout(top, own, own)).filter(_ -> submodule);
        });
  }

  /** Returns where the paths lead that follow a pattern at the start of a line. */
  public static Stream<Path> pathIn(String text, String start, Path base) {
    return Pattern.compile("(?im)^[ \\t]*" + start + "[ \\t]*\"?([^\"\\x00\\r\\n]*[^\"\\x00\\s])")
        .matcher(text)
        .results()
        .map(line -> Walls.real(base.resolve(RealPath.expandHome(line.group(1)))));
  }

  /** Returns the start of a plain file, and nothing of anything else. */
  public static String textOf(Path file) {
    if (!Files.isRegularFile(file)) {
      return "";
    }
    try (FileHandle held = FileHandle.of(Walls.real(file))) {
      return new String(held.readStart(MAX_TEXT_BYTES), UTF_8);
    } catch (IOException unreadable) {
      return "";
    }
  }

  /** Returns the checkouts at a folder and up to two folders down, as far as a quick look shows. */
  public static List<Checkout> within(Path folder) {
    List<Path> first = foldersIn(List.of(folder));
    return Stream.of(List.of(folder), first, foldersIn(first))
        .flatMap(List::stream)
        .filter(top -> top.resolve(".git").toFile().exists())
        .flatMap(top -> at(top).stream())
        .toList();
  }

  private static List<Path> foldersIn(List<Path> folders) {
    return folders.stream()
        .flatMap(folder ->
            Stream.ofNullable(folder.toFile().list())
                .flatMap(Stream::of)
                .filter(name -> !name.startsWith(".") && !name.equals("node_modules"))
                .map(folder::resolve))
        .limit(MAX_ENTRIES)
        .filter(entry -> Files.isDirectory(entry, NOFOLLOW_LINKS))
        .toList();
  }
}
