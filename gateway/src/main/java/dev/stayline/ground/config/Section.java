package dev.stayline.ground.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlTable;

/**
 * One table of a TOML file. Its errors name the line and the key, and never a value, since some are
 * secrets.
 */
public final class Section {
  private static final Pattern KEY_OF_LINE =
      Pattern.compile("\\s*(?:\\[+([\\w.\\- ]+)|([\\w.\\-]+)\\s*[=:])");

  private final Path file;
  private final List<String> path;
  private final TomlTable table;
  private final int line;

  private Section(Path file, List<String> path, TomlTable table, int line) {
    this.file = file;
    this.path = path;
    this.table = table;
    this.line = line;
  }

  /** Reads a whole file. One that does not exist is empty. */
  static Section read(Path file) throws ConfigException {
    String text;
    try {
      text = TextForm.unicodeOf(Files.readAllBytes(file));
    } catch (NotUnicodeException e) {
      throw new ConfigException(
          "%s:%d: this line is not UTF-8; save the file as UTF-8".formatted(file, e.line()));
    } catch (NoSuchFileException e) {
      text = "";
    } catch (IOException e) {
      throw new ConfigException(file + ": cannot be read (" + e + ")");
    }
    return parse(file, text);
  }

  /** Reads a file's text. */
  public static Section parse(Path file, String saved) throws ConfigException {
    String text = saved.replaceAll("\r\n?", "\n");
    TomlParseResult parsed = Toml.parse(text);
    if (parsed.hasErrors()) {
      throw syntaxError(file, text, parsed.errors().getFirst());
    }
    return new Section(file, List.of(), parsed, 1);
  }

  private static ConfigException syntaxError(Path file, String text, TomlParseError error) {
    int line = error.position().line();
    String source = text.lines().skip(line - 1).findFirst().orElse("");
    Matcher key = KEY_OF_LINE.matcher(source);
    String subject = key.lookingAt() ? requireNonNullElse(key.group(1), key.group(2)) + ": " : "";
    // The parser quotes the text that it stumbled on, which may be a secret without its quotes.
    String problem =
        String.valueOf(error.getMessage())
            .replaceFirst("^Unexpected '.{2,}?', expected", "Unexpected text, expected");
    // Text pasted from a web page brings look-alikes, such as no-break spaces and curly quotes.
    int culprit = source.codePoints().skip(error.position().column() - 1).findFirst().orElse(0);
    if (culprit > 0x7f) {
      problem = "Unexpected %s; type this character again".formatted(Character.getName(culprit));
    }
    return new ConfigException(
        "%s:%d: %s%s (column %d)"
            .formatted(file, line, subject, problem, error.position().column()));
  }

  public Set<String> keys() {
    return table.keySet();
  }

  /** Refuses any other key. */
  public Section withOnly(String... known) throws ConfigException {
    for (String key : keys()) {
      if (!List.of(known).contains(key)) {
        throw error(key, "unknown key; the keys here are " + String.join(", ", known));
      }
    }
    return this;
  }

  public @Nullable Object value(String key) {
    return table.get(List.of(key));
  }

  /** Returns a table, which is empty if it is absent. */
  public Section section(String key) throws ConfigException {
    return switch (value(key)) {
      case null -> new Section(file, pathOf(key), Toml.parse(""), line);
      case TomlTable inner -> new Section(file, pathOf(key), inner, lineOf(key));
      default ->
          throw error(key, "must be a table, such as [" + Toml.joinKeyPath(pathOf(key)) + "]");
    };
  }

  /** Reads one table. */
  public interface Reader<T> {
    T read(Section table) throws ConfigException;
  }

  /** Returns the last part of this table's key. */
  public String name() {
    return path.getLast();
  }

  /** Reads the tables in this one, which are written {@code [this.NAME]}. */
  public <T> List<T> readEach(Reader<T> reader) throws ConfigException {
    List<T> all = new ArrayList<>();
    for (String name : keys()) {
      all.add(reader.read(section(name)));
    }
    return all;
  }

  /** Reads the tables that are written {@code [[key]]}. */
  public <T> List<T> readList(String key, Reader<T> reader) throws ConfigException {
    List<T> all = new ArrayList<>();
    Object value = value(key);
    if (value instanceof TomlArray array
        && array.toList().stream().allMatch(TomlTable.class::isInstance)) {
      for (int i = 0; i < array.size(); i++) {
        int at = requireNonNull(array.inputPositionOf(i)).line();
        all.add(reader.read(new Section(file, pathOf(key), array.getTable(i), at)));
      }
    } else if (value != null) {
      String name = Toml.joinKeyPath(pathOf(key));
      throw error(key, "is a list; start each entry with [[" + name + "]], in double brackets");
    }
    return all;
  }

  public @Nullable String text(String key) throws ConfigException {
    Object value = value(key);
    return value == null ? null : asText(key, value, "must be a string in quotes");
  }

  /** Returns a list of strings, which is empty if it is absent. */
  public List<String> texts(String key, String expected) throws ConfigException {
    List<String> texts = new ArrayList<>();
    Object value = value(key);
    if (value instanceof TomlArray array) {
      for (Object item : array.toList()) {
        texts.add(asText(key, item, expected));
      }
    } else if (value != null) {
      throw error(key, expected);
    }
    return texts;
  }

  private String asText(String key, Object value, String expected) throws ConfigException {
    if (value instanceof String text && !text.contains("\0")) {
      return text;
    }
    throw error(key, expected);
  }

  /** Returns a string as {@code parser} reads it, or null if the key is absent. */
  public <T> @Nullable T parsed(String key, Function<String, Optional<T>> parser, String form)
      throws ConfigException {
    String text = text(key);
    return text == null
        ? null
        : parser.apply(text).orElseThrow(() -> error(key, "must be " + form));
  }

  /** As {@link #texts}, where each must match a pattern. */
  public List<String> texts(String key, String pattern, String expected) throws ConfigException {
    List<String> texts = texts(key, expected);
    if (!texts.stream().allMatch(text -> text.matches(pattern))) {
      throw error(key, expected);
    }
    return texts;
  }

  public boolean flag(String key) throws ConfigException {
    return switch (value(key)) {
      case null -> false;
      case Boolean flag -> flag;
      default -> throw error(key, "must be true or false, without quotes");
    };
  }

  /** Returns the choice whose {@code toString} in lower case is the value, or null for no value. */
  public <T> @Nullable T oneOf(String key, List<T> choices) throws ConfigException {
    Object value = value(key);
    List<String> names =
        choices.stream().map(each -> each.toString().toLowerCase(Locale.ROOT)).toList();
    if (value != null && !names.contains(value.toString())) {
      throw error(key, "must be one of \"" + String.join("\", \"", names) + "\"");
    }
    return value == null ? null : choices.get(names.indexOf(value.toString()));
  }

  /** Reads a path, which may start with {@code ~/} and is otherwise relative to the file. */
  public Path resolve(String text) {
    return file.toAbsolutePath().resolveSibling(RealPath.expandHome(text)).normalize();
  }

  public ConfigException error(String key, String problem) {
    return error(lineOf(key), pathOf(key), problem);
  }

  /** Blames the table as a whole. */
  public ConfigException error(String problem) {
    return error(line, path, problem);
  }

  private ConfigException error(int at, List<String> subject, String problem) {
    return new ConfigException(
        "%s:%d: %s: %s".formatted(file, at, Toml.joinKeyPath(subject), problem));
  }

  private int lineOf(String key) {
    return requireNonNull(table.inputPositionOf(List.of(key))).line();
  }

  private List<String> pathOf(String key) {
    return Stream.concat(path.stream(), Stream.of(key)).toList();
  }
}
