package dev.stayline.policy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.access.Device;
import dev.stayline.acp.ToolUse;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import dev.stayline.store.Journal;
import dev.stayline.store.Store;
import dev.stayline.store.Write;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules for all sessions, and how they combine with a session's own. Thread-safe. */
public final class Policy {
  private static final String SETTING = "policy";

  private final Journal journal;
  private volatile List<Rule> configured;
  private volatile List<Rule> stored;

  /** The last change, which the next one waits for. Guarded by this. */
  private CompletableFuture<None> changing = completedFuture(None.NONE);

  public Policy(List<Rule> configured, Store store, Journal journal) {
    this.configured = configured;
    this.journal = journal;
    this.stored = read(store);
  }

  private static List<Rule> read(Store store) {
    return store
        .setting(SETTING)
        .map(json -> List.of(Json.MAPPER.readValue(json, Rule[].class)))
        .orElse(List.of());
  }

  /** Takes in what another host has set. Blocks. */
  public void learn(Store store) {
    List<Rule> before = stored;
    List<Rule> now = read(store);
    synchronized (this) {
      // A change made here meanwhile is newer than what was read.
      stored = stored.equals(before) ? now : stored;
    }
  }

  public void configure(List<Rule> rules) {
    configured = rules;
  }

  public List<Rule.PlacedRule> rules() {
    return Stream.concat(
            placed(Rule.Scope.CONFIG, configured).stream(),
            placed(Rule.Scope.GATEWAY, stored).stream())
        .toList();
  }

  public synchronized CompletableFuture<None> set(SetRules change, Device by) {
    List<Rule> rules = change.rules();
    changing =
        changing
            .handle((_, _) -> None.NONE)
            .thenCompose(_ -> {
              requireUnchanged(change.expected(), stored);
              return journal.write(
                  Write.together(
                      new Write.PutSetting(SETTING, Json.MAPPER.writeValueAsString(rules)),
                      by.did("policy.changed", null, null, Rule.describe(rules))),
                  () -> take(rules));
            });
    return changing.copy();
  }

  private synchronized void take(List<Rule> rules) {
    stored = rules;
  }

  public static void requireUnchanged(@Nullable List<Rule> expected, List<Rule> actual) {
    if (expected != null && !expected.equals(actual)) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "Somebody else has changed these rules. Read them again");
    }
  }

  public static List<Rule.PlacedRule> placed(Rule.Scope scope, List<Rule> rules) {
    return IntStream.range(0, rules.size())
        .mapToObj(i -> new Rule.PlacedRule(scope, i + 1, rules.get(i)))
        .toList();
  }

  /**
   * Returns the rule that settles a request, or nothing if a person is to be asked. The session's
   * first match wins, unless the first match for all sessions is a denial. It reads symbolic links.
   */
  public Optional<Rule.PlacedRule> decide(List<Rule> sessionRules, ToolUse request, String cwd) {
    List<Rule.PlacedRule> global = rules();
    if (global.isEmpty() && sessionRules.isEmpty()) {
      return Optional.empty();
    }
    Matching matching = new Matching(request, Path.of(cwd));
    Optional<Rule.PlacedRule> forAll = matching.first(global);
    return forAll
        .filter(match -> match.rule().action() == Rule.Action.DENY)
        .or(() -> matching.first(placed(Rule.Scope.SESSION, sessionRules)))
        .or(() -> forAll)
        .filter(match -> match.rule().action() != Rule.Action.ASK);
  }
}
