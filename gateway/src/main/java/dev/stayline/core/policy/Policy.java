package dev.stayline.core.policy;

import dev.stayline.core.access.Device;
import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSetting;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The rules for all sessions, and how they combine with a session's own. Thread-safe. */
public final class Policy {
  /** The audit trail's name for a change of rules. */
  public static final String CHANGED = "policy.changed";

  /** Takes away the rules of revoked devices. */
  private static final Device ITSELF =
      new Device(RequestResolved.BY_POLICY, RequestResolved.BY_POLICY, Role.OWNER);

  private final Object reviewing = new Object();
  private final Store store;
  private final StoredSetting<List<Rule>> setting;
  private final Supplier<Set<String>> revoked;
  private final PrivatePaths privatePaths;
  private volatile List<Rule> configured;
  private volatile List<Rule> stored = List.of();
  private volatile List<Rule> restrictions = List.of();
  private volatile Runnable onChange = () -> {};

  /** The revoked devices whose allow rules are known to be out of the stored list. */
  private volatile Set<String> dropped = Set.of();

  /** For a gateway with no devices and no files of its own. */
  public Policy(List<Rule> configured, Store store, Journal journal) {
    this(configured, store, journal, Set::of, PrivatePaths.NONE);
  }

  public Policy(
      List<Rule> configured,
      Store store,
      Journal journal,
      Supplier<Set<String>> revoked,
      PrivatePaths privatePaths) {
    this.privatePaths = privatePaths;
    this.configured = configured;
    this.store = store;
    this.revoked = revoked;
    setting =
        new StoredSetting<>(
            store,
            journal,
            "policy",
            json ->
                json.map(text -> List.of(Json.MAPPER.readValue(text, Rule[].class)))
                    .orElse(List.of()));
    take(setting.read());
  }

  /**
   * Takes in what any host has set. Blocks. It is synchronized so that the last to read is the last
   * to assign.
   */
  public synchronized void learn() {
    take(setting.read());
  }

  /** Returns the devices whose allow rules and waiting prompts are void. */
  public Set<String> revokedDevices() {
    return revoked.get();
  }

  public void configure(List<Rule> rules) {
    configured = rules;
    review();
  }

  private void take(List<Rule> rules) {
    stored = rules;
    review();
  }

  /** It has a lock of its own, since the journal's thread calls it and must not wait for a read. */
  private void review() {
    synchronized (reviewing) {
      List<Rule> now =
          Stream.concat(configured.stream(), stored.stream()).filter(Rule::restricts).toList();
      if (!now.equals(restrictions)) {
        restrictions = now;
        onChange.run();
      }
    }
  }

  /** Returns the deny and ask rules for all sessions, as the same list until they change. */
  public List<Rule> restrictions() {
    return restrictions;
  }

  /** Names who hears that {@link #restrictions} have changed. It must not block. */
  public void onChange(Runnable listener) {
    onChange = listener;
  }

  public List<Rule.PlacedRule> rules() {
    return Stream.concat(
            placed(Rule.Scope.CONFIG, configured).stream(),
            placed(Rule.Scope.GATEWAY, stored).stream())
        .toList();
  }

  public CompletableFuture<None> set(SetRules change, Device by, Executor readers) {
    return change(
        now -> {
          requireNotRevoked(by.id());
          requireUnchanged(change.expected(), now);
          return Optional.of(change.rules());
        },
        by,
        readers);
  }

  /** A call that was let in just before the revocation would otherwise leave its rules behind. */
  public void requireNotRevoked(String deviceId) {
    if (revokedDevices().contains(deviceId)) {
      throw ErrorCode.UNAUTHENTICATED.because("This device has been revoked");
    }
  }

  /** Returns those of the gateway's own rules that these devices added. Blocks. */
  public List<Rule> addedBy(Set<String> deviceIds) {
    return RuleAuthors.addedBy(deviceIds, setting.read(), List.of(), null, store);
  }

  public CompletableFuture<None> dropRevokedRules(Executor readers) {
    Set<String> devices = revokedDevices();
    return change(
            now ->
                Optional.of(
                        withoutAllows(
                            now, RuleAuthors.addedBy(devices, now, List.of(), null, store)))
                    .filter(kept -> !kept.equals(now)),
            ITSELF,
            readers)
        .thenApply(done -> {
          synchronized (this) {
            dropped = devices.size() > dropped.size() ? devices : dropped;
          }
          return done;
        });
  }

  /** Denials and {@code ask} rules stay, since an agent could do more without them. */
  public static List<Rule> withoutAllows(List<Rule> rules, List<Rule> unwanted) {
    return rules.stream()
        .filter(rule -> rule.action() != Rule.Action.ALLOW || !unwanted.contains(rule))
        .toList();
  }

  private CompletableFuture<None> change(
      Function<List<Rule>, Optional<List<Rule>>> edit, Device by, Executor readers) {
    return setting
        .change(
            now ->
                edit.apply(now)
                    .map(rules ->
                        new StoredSetting.Edit<>(
                            rules, List.of(by.audit(CHANGED, null, null, Rule.describe(rules))))),
            this::take,
            readers)
        // Another host's later change may have been learnt before this one was taken.
        .thenApplyAsync(
            done -> {
              learn();
              return done;
            },
            readers);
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
   * An agent's request for permission.
   *
   * @param updates the tool call's, of which the request is the last
   * @param repository the session's, if it works in one
   */
  public record Request(
      ToolUse use,
      List<JsonNode> updates,
      String sessionId,
      String cwd,
      @Nullable String repository) {}

  /** It reads symbolic links. */
  public Decision decide(List<Rule> sessionRules, Request request) {
    List<Rule.PlacedRule> global = rules();
    if (global.isEmpty() && sessionRules.isEmpty()) {
      return Decision.NO_RULE;
    }
    // Until a revoked device's rules are out of the stored list, that list allows nothing.
    boolean storedMayAllow = dropped.size() == revokedDevices().size();
    return new RuleEvaluation(
            global, placed(Rule.Scope.SESSION, sessionRules), request, privatePaths, storedMayAllow)
        .decide();
  }
}
