package dev.stayline.core.policy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.Rule;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds rules against one request. Doubt counts against the agent: an allow rule has to cover all
 * of the request for certain, while a deny or ask rule has only to touch some part of it.
 */
final class Matching {
  /** No system takes a longer path. */
  private static final int MAX_PATH = 4096;

  /** How many of a command's words are looked up on disk, in case they are links. */
  private static final int MAX_LOOKUPS = 1000;

  private final ToolUse use;
  private final Path folder;
  private final Path realFolder;
  private final @Nullable ShellCommand command;
  private @Nullable ShellCommand plainCommand;
  private @Nullable Set<Path> touched;
  private @Nullable Set<Path> plainTouched;

  Matching(ToolUse use, Path folder) {
    this.use = use;
    this.folder = folder.normalize();
    this.realFolder = RealPath.of(folder).orElse(folder);
    this.command = use.command() == null ? null : new ShellCommand(use.command());
  }

  Optional<Rule.PlacedRule> first(List<Rule.PlacedRule> rules) {
    return rules.stream().filter(placed -> matches(placed.rule())).findFirst();
  }

  boolean matches(Rule rule) {
    if (rule.restricts() ? !mayBe(rule.kind()) : !isOnly(rule.kind())) {
      return false;
    }
    String words = rule.command();
    String pattern = rule.path();
    return rule.action() == Rule.Action.ALLOW
        ? (words == null || coversCommand(words)) && (pattern == null || coversPaths(pattern))
        : (words == null || mentions(words)) && (pattern == null || touches(pattern));
  }

  private boolean mayBe(@Nullable String kind) {
    return kind == null || kind.equals(use.kind()) || use.otherKinds().contains(kind);
  }

  /** A call that also asks for more access is always a person's to allow. */
  private boolean isOnly(@Nullable String kind) {
    return use.extraAccess() == null
        && (kind == null || (kind.equals(use.kind()) && use.otherKinds().isEmpty()));
  }

  /** Says whether a rule is about a command or files, and the request hides its own. */
  boolean cannotRuleOut(Rule rule) {
    if (!mayBe(rule.kind()) || command != null || (rule.command() == null && rule.path() == null)) {
      return false;
    }
    return switch (use.kind()) {
      case Rule.EXECUTE, Rule.OTHER -> !use.hasArguments();
      case "read", "edit", "delete", "move" -> rule.command() == null && use.paths().isEmpty();
      default -> false;
    };
  }

  private boolean coversCommand(String words) {
    return use.kind().equals(Rule.EXECUTE)
        && command != null
        && (command.isCoveredBy(words) || command.isCoveredBy(PastedText.plain(words)))
        && (use.folder() == null || isInside(use.folder()));
  }

  /** Says whether a path is for certain in the session's folder. */
  boolean isInside(String path) {
    return certain(path).filter(real -> real.startsWith(realFolder)).isPresent();
  }

  /** The files that a command names are no full account of those that it touches. */
  private boolean coversPaths(String pattern) {
    PathPattern allowed = new PathPattern(pattern, realFolder);
    return !use.kind().equals(Rule.EXECUTE)
        && command == null
        && !use.paths().isEmpty()
        && use.paths().stream()
            .flatMap(this::readings)
            .allMatch(path -> certain(path).filter(allowed::matches).isPresent());
  }

  /**
   * A relative path may start from the session's folder, or from the one that the request names.
   */
  private Stream<String> readings(String path) {
    return use.folder() == null || path.startsWith("/")
        ? Stream.of(path)
        : Stream.of(path, use.folder() + "/" + path);
  }

  /** Returns where a path leads, unless the agent might read it otherwise than the system does. */
  private Optional<Path> certain(String path) {
    return path.startsWith("~") || path.contains("://") || ShellCommand.climbs(path)
        ? Optional.empty()
        : parse(folder, path).flatMap(RealPath::of);
  }

  private boolean mentions(String words) {
    if (command == null) {
      return false;
    }
    if (plainCommand == null) {
      plainCommand =
          new ShellCommand(withSingleDashes(PastedText.plain(requireNonNull(use.command()))));
    }
    ShellCommand plain = plainCommand;
    return command.mentions(words)
        || PastedText.readings(words)
            // A page's example comes with its shell's prompt.
            .map(reading -> reading.replaceFirst("^[$#%>❯]\\s+(?=\\S)", ""))
            .map(reading -> withSingleDashes(reading).replaceFirst("(?<=[^*\\s])\\s*\\*+$", ""))
            .anyMatch(plain::mentions);
  }

  /** A long dash may have been one hyphen or two. */
  private static String withSingleDashes(String text) {
    return text.replaceAll("-{2,}", "-");
  }

  private boolean touches(String pattern) {
    if (touches(touched(), pattern, folder)) {
      return true;
    }
    if (plainTouched == null) {
      plainTouched = touched().stream().map(Matching::plain).collect(toSet());
    }
    Set<Path> paths = plainTouched;
    return PastedText.readings(pattern)
        .flatMap(reading -> Stream.of(reading, reading.replaceFirst("^(['\"`])(.+)\\1$", "$2")))
        .distinct()
        .anyMatch(reading -> touches(paths, reading, plain(folder)));
  }

  private static Path plain(Path path) {
    return parse(path, PastedText.plain(path.toString())).orElse(path);
  }

  private static boolean touches(Set<Path> paths, String pattern, Path base) {
    // In some locales, Java has no path for a name that is not ASCII.
    List<PathPattern> forms =
        parse(base, pattern).isEmpty() ? List.of() : PathPattern.widely(pattern, base);
    return paths.stream().anyMatch(path -> forms.stream().anyMatch(form -> form.matches(path)));
  }

  /** Returns each path and each word of the command, as it is written and as it resolves. */
  private Set<Path> touched() {
    if (touched == null) {

      List<Path> named =
          Stream.concat(
                  use.paths().stream(),
                  command == null
                      ? Stream.of()
                      : Stream.concat(command.fragments().stream(), command.words()))
              .distinct()
              .map(path ->
                  RealPath.expandHome(
                      path.replaceFirst("^file://", "").replaceFirst("^\\$HOME/", "~/")))
              .flatMap(this::readings)
              .flatMap(path -> parse(folder, path).stream())
              .toList();
      touched =
          Stream.concat(
                  named.stream().map(Path::normalize),
                  named.stream()
                      .limit(2L * use.paths().size() + MAX_LOOKUPS)
                      .flatMap(path -> RealPath.of(path).stream()))
              .collect(toSet());
    }
    return touched;
  }

  static Optional<Path> parse(Path base, String path) {
    try {
      return path.length() > MAX_PATH ? Optional.empty() : Optional.of(base.resolve(path));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }
}
