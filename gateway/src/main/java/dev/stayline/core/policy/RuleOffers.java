package dev.stayline.core.policy;

import dev.stayline.ground.acp.ToolUse;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Proposes the narrowest rules that would spare a person the same question again. */
public record RuleOffers(Policy policy, List<Rule> sessionRules, Policy.Request request) {
  /** These only read, or only pass on what they are given, whatever their arguments. */
  private static final Set<String> READERS =
      Set.of(
          "ls", "cat", "head", "tail", "wc", "grep", "pwd", "echo", "cut", "diff", "stat", "which");

  /** What these do is said by their first argument, or with {@code run} by the first two. */
  private static final Pattern WITH_SUBCOMMANDS =
      Pattern.compile(
          "git|npm|pnpm|yarn|bun|cargo|go|make|mvn|gradle|\\./gradlew|\\./mvnw|dotnet|uv|poetry|npx|just|swift|mix|bundle");

  private static final Pattern RUNS_ANOTHER = Pattern.compile("run|run-script|exec|x|dlx|tool");

  /** Returns none if no rule could allow it. */
  public List<Rule> rules() {
    ToolUse use = request.use();
    // With no rules at all, a decision has no parts.
    Decision now =
        policy.decide(with(List.of(new Rule(Rule.Action.ALLOW, "think", null, null))), request);
    if (now.restricts()) {
      return List.of();
    }
    try {
      List<Rule> offered =
          (use.command() == null ? forFiles(use) : forCommands(use.command(), now))
              .distinct()
              .toList();
      return policy.decide(with(offered), request).allows() ? offered : List.of();
    } catch (StaylineException noRuleCanSayThat) {
      return List.of();
    }
  }

  private List<Rule> with(List<Rule> more) {
    return Stream.concat(sessionRules.stream(), more.stream()).toList();
  }

  private static Stream<Rule> forCommands(String command, Decision now) {
    return (now.parts().isEmpty()
            ? Stream.of(command)
            : now.parts().stream().filter(part -> !part.passes()).map(Decision.Part::command))
        .map(each -> new Rule(Rule.Action.ALLOW, null, null, startOf(each.strip())));
  }

  private static String startOf(String command) {
    List<String> words = ShellCommand.simpleWords(command);
    int kept =
        words.isEmpty()
            ? 0
            : READERS.contains(words.getFirst())
                ? 1
                : words.size() < 2 || !WITH_SUBCOMMANDS.matcher(words.getFirst()).matches()
                    ? 0
                    : RUNS_ANOTHER.matcher(words.get(1)).matches() ? 3 : 2;
    List<String> start = words.subList(0, Math.min(kept, words.size()));
    return !start.isEmpty() && start.stream().allMatch(word -> word.matches("[\\w.][\\w./:@-]*"))
        ? String.join(" ", start)
        : command;
  }

  /** A file's folder, unless that is the session's whole folder or lies outside it. */
  private Stream<Rule> forFiles(ToolUse use) {
    Path folder = Path.of(request.cwd());
    return use.paths().stream()
        .flatMap(path -> Matching.parse(folder, path).stream())
        .map(Path::normalize)
        .map(file -> {
          Path own =
              file.startsWith(folder) && !file.equals(folder) ? folder.relativize(file) : file;
          String pattern =
              own.isAbsolute() || own.getParent() == null
                  ? own.toString()
                  : own.getParent() + "/**";
          return new Rule(Rule.Action.ALLOW, use.kind(), pattern, null);
        });
  }
}
