package dev.stayline.protocol;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One approval rule. It applies to a request that meets all of its conditions.
 *
 * @param kind one of ACP's tool kinds
 * @param path a pattern, relative to the session's folder unless it starts with / or ~/
 * @param command the words that a command starts with
 * @param repository the folder of the only repository, with its worktrees, in which it holds
 */
public record Rule(
    Action action,
    @Nullable String kind,
    @Nullable String path,
    @Nullable String command,
    @Nullable String repository) {
  public static final String EXECUTE = "execute";
  public static final String OTHER = "other";
  public static final List<String> KINDS =
      List.of(
          "read",
          "edit",
          "delete",
          "move",
          "search",
          EXECUTE,
          "think",
          "fetch",
          "switch_mode",
          OTHER);

  private static final int MAX_LENGTH = 1000;

  /** What a rule does with a request. */
  public enum Action {
    ALLOW,
    DENY,
    ASK;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Where a rule was set. */
  public enum Scope {
    CONFIG,
    GATEWAY,
    SESSION;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A rule with its place, counted from 1, in its scope's list. */
  public record PlacedRule(Scope scope, int position, Rule rule) {
    @Override
    public String toString() {
      return "%s rule %d: %s".formatted(scope, position, rule);
    }
  }

  public Rule(
      Action action, @Nullable String kind, @Nullable String path, @Nullable String command) {
    this(action, kind, path, command, null);
  }

  public Rule {
    if (repository != null
        && (!repository.startsWith("/")
            || repository.length() > MAX_LENGTH
            || repository.contains("\0"))) {
      throw ErrorCode.INVALID_PARAMS.because("A rule's 'repository' is an absolute path");
    }
    if (kind != null && !KINDS.contains(kind)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A rule's 'kind' is one of %s", String.join(", ", KINDS));
    }
    if (Stream.of(path, command)
        .anyMatch(text ->
            text != null
                && (text.isBlank() || text.length() > MAX_LENGTH || text.contains("\0")))) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A rule's 'path' and 'command' have 1 to %d characters", MAX_LENGTH);
    }
    if (path != null && ("/" + path + "/").contains("/../")) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A rule's 'path' cannot have '..'; give an absolute path");
    }
    if (path != null && path.matches("(?s).*(\\?|\\{.*,.*}).*")) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A rule's 'path' has only the wildcards * and **; write a rule for each alternative");
    }
    if (command != null && command.strip().endsWith("*")) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A rule's 'command' needs no *: it matches every command that starts with its words");
    }
    if (command != null && kind != null && !kind.equals(EXECUTE)) {
      throw ErrorCode.INVALID_PARAMS.because("A rule with a 'command' is about the kind execute");
    }
    if (action == Action.ALLOW && path != null && (command != null || EXECUTE.equals(kind))) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A command cannot be allowed by 'path', since nobody can tell which files it will touch");
    }
  }

  /** Says whether it is a deny or an ask rule. */
  public boolean restricts() {
    return action != Action.ALLOW;
  }

  public Rule onlyFor(@Nullable String itsRepository) {
    return new Rule(action, kind, path, command, itsRepository);
  }

  public static String describe(List<Rule> rules) {
    return rules.isEmpty() ? "no rules" : rules.stream().map(Rule::toString).collect(joining("; "));
  }

  /** Says whether a rule was in the list that {@link #describe} gave this text for. */
  public static boolean isInDescription(Rule rule, String description) {
    return ("; " + description + "; ").contains("; " + rule + "; ");
  }

  @Override
  public String toString() {
    String conditions =
        (kind == null ? "" : " " + kind)
            + (command == null ? "" : " `" + command + "`")
            + (path == null ? "" : " in " + path);
    return action
        + (conditions.isEmpty() ? " everything" : conditions)
        + (repository == null ? "" : " for " + repository);
  }
}
