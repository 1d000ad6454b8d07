package dev.stayline.core.agent.known;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.core.agent.NpmPackage;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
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

  /** How far a folder is searched for links, nearest first, before each prompt. */
  private static final int MAX_FILES = 50_000;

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
            new NpmPackage("@google/gemini-cli", "0.72.0", false, null),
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

  @Override
  public void listOwnFiles(OwnFiles own) {
    // On a provider it has a second home, with links into the first.
    for (Path home : List.of(own.home(), own.folder("GEMINI_CLI_HOME", own.home()))) {
      Path folder = home.resolve(".gemini");
      own.writes(
          folder,
          "settings.json",
          "trustedFolders.json",
          "trusted_hooks.json",
          ".env",
          "GEMINI.md",
          "extensions/",
          "commands/",
          "policies/",
          "hooks/",
          "agents/",
          "skills/");
    }
    own.generatesCodeIn(
        own.home().resolve(".gemini/tmp/bin"), own.home().resolve(".gemini/history"));
    own.logsInWith("(GEMINI|GOOGLE)_API_KEY");
    if (own.variable("GOOGLE_GENAI_USE_VERTEXAI").isPresent()) {
      logInToGoogleCloud(own);
    }
  }

  static void logInToGoogleCloud(OwnFiles own) {
    own.reads(own.folder("GOOGLE_APPLICATION_CREDENTIALS", own.configFolder().resolve("gcloud")));
  }

  /** Returns an entry of the policy file for each rule, and for each link to what a rule names. */
  @Override
  public Set<String> needs(List<Rule> restrictions, Path folder) {
    Map<String, Path> links =
        restrictions.stream().anyMatch(rule -> rule.path() != null) ? linksIn(folder) : Map.of();
    Set<String> entries = new HashSet<>();
    for (Rule rule : restrictions) {
      String kind = rule.command() != null ? Rule.EXECUTE : rule.kind();
      List<String> tools = kind == null ? List.of("*") : TOOLS.getOrDefault(kind, List.of());
      if (!tools.isEmpty()) {
        patternsOf(rule, links).forEach(pattern -> entries.add(entry(tools, pattern)));
      }
    }
    return entries;
  }

  private static Stream<String> patternsOf(Rule rule, Map<String, Path> links) {
    if (rule.command() != null) {
      return Stream.of(
          wordsOf(rule.command()).stream()
              .limit(3)
              .map(Gemini::howeverQuoted)
              .collect(joining(".*")));
    }
    String name = rule.path() == null ? "" : lastNameOf(rule.path());
    Predicate<String> named = Pattern.compile(name).asPredicate();
    return Stream.concat(
        Stream.of(name),
        links.entrySet().stream()
            .filter(link -> !name.isEmpty() && named.test(link.getValue().toString()))
            .map(link -> lastNameOf(link.getKey())));
  }

  /** With no pattern at all, it would still run what it takes for a safe command. */
  private static String entry(List<String> tools, String pattern) {
    return "[[rule]]\ntoolName = %s\nargsPattern = %s\ndecision = \"ask_user\"\npriority = 999\n"
        .formatted(Json.tree(tools), Json.tree(pattern.isEmpty() ? "." : pattern));
  }

  /**
   * Returns where the links in a folder lead, by their paths. A command that makes a new one names
   * its target, and so is asked about.
   */
  private static Map<String, Path> linksIn(Path folder) {
    Map<String, Path> links = new HashMap<>();
    Deque<Path> ahead = new ArrayDeque<>(List.of(folder));
    for (int seen = 0; !ahead.isEmpty() && seen < MAX_FILES; ) {
      Path parent = ahead.removeFirst();
      for (String name : requireNonNullElse(parent.toFile().list(), new String[0])) {
        Path file = parent.resolve(name);
        seen++;
        if (Files.isSymbolicLink(file)) {
          RealPath.of(file).ifPresent(target -> links.put(file.toString(), target));
        } else if (!name.equals(".git")
            && !name.equals("node_modules")
            && Files.isDirectory(file)) {
          ahead.add(file);
        }
      }
    }
    return links;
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

  @Override
  public Optional<List<String>> resumeCommand(String agentSessionId) {
    return Optional.of(List.of("gemini", "--resume", agentSessionId));
  }

  @Override
  public String userWordsIn(String message) {
    return GeminiChats.withoutContext(message);
  }

  @Override
  public Optional<List<SavedSession>> savedSessions(OwnFiles own, String folder)
      throws IOException {
    return Optional.of(
        GeminiChats.in(own.folder("GEMINI_CLI_HOME", own.home()).resolve(".gemini"), folder));
  }

  @Override
  public boolean forgetsFailedPrompts() {
    return true;
  }
}
