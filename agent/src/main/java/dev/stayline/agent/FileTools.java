package dev.stayline.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.text.Excerpt;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the tools do to files, once a use has been approved. */
final class FileTools {
  private FileTools() {}

  private static final long MAX_FILE_BYTES = 4 << 20;
  private static final int MAX_LINE_CHARS = 300;

  /**
   * Returns nothing for what is not a regular file of UTF-8 text, of a size that can be handled.
   */
  private static Optional<String> textIn(Path file) throws IOException {
    try {
      return Files.isRegularFile(file) && Files.size(file) <= MAX_FILE_BYTES
          ? Optional.of(Files.readString(file)).filter(text -> text.indexOf('\0') < 0)
          : Optional.empty();
    } catch (CharacterCodingException | AccessDeniedException e) {
      return Optional.empty();
    }
  }

  private static String textOf(Path file) throws IOException {
    return textIn(file)
        .orElseThrow(() ->
            new IllegalArgumentException(
                file
                    + (Files.exists(file)
                        ? " is not a readable UTF-8 text file of at most 4 MiB; use bash"
                        : " does not exist")));
  }

  static Tools.Result read(Path file, int firstLine) throws IOException {
    List<String> lines = textOf(file).lines().toList();
    StringBuilder out = new StringBuilder();
    int next = firstLine - 1;
    while (next < lines.size()
        && (out.isEmpty() || out.length() + lines.get(next).length() < Tools.MAX_OUTPUT_CHARS)) {
      String line = lines.get(next++);
      out.append(
              line.length() > Tools.MAX_OUTPUT_CHARS
                  ? line.substring(0, Tools.MAX_OUTPUT_CHARS) + " [this line goes on]"
                  : line)
          .append('\n');
    }
    return new Tools.Result(
        true,
        out
            + (next < lines.size()
                ? "[It goes on at offset %d, of %d lines]".formatted(next + 1, lines.size())
                : out.isEmpty() ? "[No lines]" : ""),
        null);
  }

  static Tools.Result search(Pattern pattern, Path start, Path folder)
      throws IOException, InterruptedException {
    StringBuilder out = new StringBuilder();
    Deque<Path> left = new ArrayDeque<>(List.of(start.toRealPath()));
    while (!left.isEmpty() && out.length() < Tools.MAX_OUTPUT_CHARS) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      Path next = left.pop();
      if (Files.isDirectory(next) && Files.isReadable(next)) {
        try (Stream<Path> children = Files.list(next)) {
          children
              .filter(child ->
                  !Files.isSymbolicLink(child)
                      && !child.getFileName().toString().matches("\\..*|node_modules"))
              .sorted(Comparator.reverseOrder())
              .forEach(left::push);
        }
      }
      List<String> lines = textIn(next).orElse("").lines().toList();
      for (int i = 0; i < lines.size() && out.length() < Tools.MAX_OUTPUT_CHARS; i++) {
        if (matches(pattern, lines.get(i))) {
          out.append(
              "%s:%d: %s\n"
                  .formatted(
                      folder.relativize(next), i + 1, Excerpt.of(lines.get(i), MAX_LINE_CHARS)));
        }
      }
    }
    return new Tools.Result(
        true,
        out.isEmpty()
            ? "No matches, outside hidden files and node_modules."
            : out
                + (out.length() >= Tools.MAX_OUTPUT_CHARS
                    ? "[There are more. Narrow the search]"
                    : ""),
        null);
  }

  private static boolean matches(Pattern pattern, String line) {
    try {
      return pattern.matcher(line).find();
    } catch (StackOverflowError e) {
      throw new IllegalArgumentException(
          "this pattern is too much for a very long line; repeat a class such as .* and not a group");
    }
  }

  static Tools.Result edit(Path file, String old, String now) throws IOException {
    String text = textOf(file);
    // The model is shown lines without their carriage returns.
    UnaryOperator<String> fitted =
        part ->
            text.contains("\r\n") && !text.replace("\r\n", "").contains("\n")
                ? part.replaceAll("\r?\n", "\r\n")
                : part;
    String sought = fitted.apply(old);
    int at = text.indexOf(sought);
    if (old.isEmpty() || at < 0 || text.indexOf(sought, at + 1) >= 0) {
      throw new IllegalArgumentException(
          at < 0
              ? "old_string is not in the file"
              : "old_string occurs more than once; give more of what is around it");
    }
    save(file, text.substring(0, at) + fitted.apply(now) + text.substring(at + sought.length()));
    return new Tools.Result(true, "Edited.", Tools.diff(file, old, now));
  }

  static Tools.Result write(Path file, String content) throws IOException {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new IllegalArgumentException(file + " is not a regular file");
    }
    String before = textIn(file).orElse(null);
    Files.createDirectories(requireNonNull(file.getParent()));
    save(file, content);
    return new Tools.Result(true, "Written.", Tools.diff(file, before, content));
  }

  /**
   * A stream, since the interruption that is a cancel would close a channel and leave the file
   * empty.
   */
  private static void save(Path file, String text) throws IOException {
    try (OutputStream out = new FileOutputStream(file.toFile())) {
      out.write(text.getBytes(UTF_8));
    }
  }
}
