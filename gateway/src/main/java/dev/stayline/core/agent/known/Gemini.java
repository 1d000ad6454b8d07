package dev.stayline.core.agent.known;

import static java.util.stream.Collectors.joining;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gemini CLI. Under ACP it runs no hooks, so it is given a policy file that makes it ask about any
 * call whose arguments have a rule's words.
 */
final class Gemini implements KnownAgent {
  private static final Map<String, List<String>> TOOLS =
      Map.of(
          "read", List.of("read_file", "read_many_files"),
          "edit", List.of("write_file", "replace"),
          "search", List.of("glob", "grep_search", "list_directory", "google_web_search"),
          "execute", List.of("run_shell_command"),
          "fetch", List.of("web_fetch"),
          "other", List.of("mcp_*"));

  /** If it has a policy here, it ignores one that it is given. */
  private static final List<String> SYSTEM_POLICIES =
      List.of("/etc/gemini-cli/policies", "/Library/Application Support/GeminiCli/policies");

  @Override
  public String name() {
    return "gemini";
  }

  @Override
  public Pattern program() {
    return KnownAgent.programOrPackage("gemini", "@google/gemini-cli");
  }

  @Override
  public boolean callsItself(String name) {
    return name.equals("gemini-cli");
  }

  @Override
  public Optional<AgentKind> kind() {
    return Optional.of(
        AgentKind.known(
            name(),
            "Gemini CLI",
            "gemini --acp",
            "npm install -g @google/gemini-cli",
            "run `gemini` once"));
  }

  @Override
  public List<Api> apis() {
    return List.of(Api.GEMINI);
  }

  @Override
  public void useBridge(BridgeWiring wiring) throws IOException {
    GeminiLogin.chooseApiKey(wiring);
  }

  /** Returns an entry of the policy file for each rule. */
  @Override
  public Set<String> needs(List<Rule> restrictions) {
    return restrictions.stream()
        .flatMap(rule -> entryFor(rule).stream())
        .collect(Collectors.toSet());
  }

  private static Optional<String> entryFor(Rule rule) {
    String kind = rule.command() != null ? Rule.EXECUTE : rule.kind();
    List<String> tools = kind == null ? List.of("*") : TOOLS.getOrDefault(kind, List.of());
    String pattern =
        rule.command() != null
            ? wordsOf(rule.command()).stream()
                .limit(3)
                .map(Gemini::howeverQuoted)
                .collect(joining(".*"))
            : rule.path() == null ? "" : lastNameOf(rule.path());
    // With no pattern at all, it would still run what it takes for a safe command.
    return Optional.of(
            "[[rule]]\ntoolName = %s\nargsPattern = %s\ndecision = \"ask_user\"\npriority = 999\n"
                .formatted(Json.tree(tools), Json.tree(pattern.isEmpty() ? "." : pattern)))
        .filter(_ -> !tools.isEmpty());
  }

  /** A path may be given from any folder, so only its last plain part is sure to be there. */
  private static String lastNameOf(String path) {
    List<String> words = wordsOf(path);
    return words.isEmpty()
        ? ""
        : (path.contains("." + words.getLast()) ? "\\.[\"'\\\\]*" : "")
            + howeverQuoted(words.getLast());
  }

  private static List<String> wordsOf(String text) {
    return Pattern.compile("[A-Za-z0-9]+").matcher(text).results().map(MatchResult::group).toList();
  }

  private static String howeverQuoted(String word) {
    return String.join("[\"'\\\\]*", word.split(""));
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {
    plan.files.put("policy.toml", String.join("\n", needs));
    plan.arguments.addAll(
        List.of("--admin-policy", plan.hook.folder().resolve("policy.toml").toString()));
  }

  @Override
  public Optional<String> obstacle(boolean wrapped) {
    if (wrapped) {
      return Optional.of(
          "it is started through another program, so it cannot be given a policy file");
    }
    return SYSTEM_POLICIES.stream()
        .filter(folder ->
            Stream.ofNullable(new File(folder).list())
                .flatMap(Stream::of)
                .anyMatch(name -> name.endsWith(".toml")))
        .findFirst()
        .map("it has policies in %s, and then takes no other"::formatted);
  }
}
