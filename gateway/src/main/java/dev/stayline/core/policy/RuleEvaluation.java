package dev.stayline.core.policy;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.Rule.PlacedRule;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Holds all rules against one request. A compound command is allowed when each of its parts is. */
record RuleEvaluation(
    List<PlacedRule> global,
    List<PlacedRule> own,
    Policy.Request request,
    PrivatePaths privatePaths,
    boolean storedMayAllow) {
  RuleEvaluation {
    global = holding(global, request);
    own = holding(own, request);
  }

  private static List<PlacedRule> holding(List<PlacedRule> rules, Policy.Request request) {
    Path named = Path.of(requireNonNullElse(request.repository(), request.cwd()));
    Path here = RealPath.of(named).orElse(named);
    return rules.stream()
        .filter(placed -> {
          String only = placed.rule().repository();
          return only == null
              || RealPath.of(Path.of(only))
                  // A repository within another, such as a submodule, is held to the outer one's
                  // restrictions.
                  .filter(placed.rule().restricts() ? here::startsWith : here::equals)
                  .isPresent();
        })
        .toList();
  }

  Decision decide() {
    ToolUse use = request.use();
    Decision whole = decide(use);
    List<CommandPart> split = CommandPart.of(use);
    if (split.isEmpty()) {
      return whole;
    }
    List<Decision.Part> parts = split.stream().map(this::decide).toList();
    Optional<Decision> restricted =
        parts.stream()
            .map(Decision.Part::decision)
            .filter(Decision::restricts)
            .max(Comparator.comparing(Decision::denies));
    if (whole.allows()) {
      // A part may be denied only from the folder that a cd has led to.
      return restricted
          .filter(_ -> split.stream().anyMatch(part -> part.folders().size() > 1))
          .orElse(whole)
          .with(parts);
    }
    if (whole.denies() && spans(split)) {
      return whole.with(parts);
    }
    if (restricted.isPresent() || spans(split)) {
      return restricted.orElse(whole).with(parts);
    }
    Optional<Decision.Part> open = parts.stream().filter(part -> !part.passes()).findFirst();
    if (open.isPresent()) {
      return (whole.restricts()
              ? whole
              : Decision.none("No rule allows `%s`".formatted(open.get().command())))
          .with(parts);
    }
    return parts.stream()
        .map(Decision.Part::decision)
        .filter(Decision::allows)
        .findFirst()
        .map(first ->
            reachesPrivatePlace(use)
                ? privatePlace()
                : new Decision(first.rule(), false, "Each of its parts is allowed", List.of()))
        .orElse(whole)
        .with(parts);
  }

  /**
   * Says whether a deny or ask rule is about the parts together, as one on {@code curl | sh} is.
   */
  private boolean spans(List<CommandPart> parts) {
    Matching whole = matching(request.use());
    return restrictions()
        .anyMatch(rule ->
            whole.matches(rule)
                && parts.stream()
                    .noneMatch(part ->
                        matching(part.in(part.folders().getFirst(), request.use())).matches(rule)));
  }

  private Decision.Part decide(CommandPart part) {
    List<Decision> each =
        part.folders().stream().map(folder -> decide(part.in(folder, request.use()))).toList();
    Decision worst =
        Collections.max(
            each,
            Comparator.comparing(Decision::denies)
                .thenComparing(Decision::needsPerson)
                .thenComparing(one -> !one.allows()));
    return new Decision.Part(
        part.text(),
        worst,
        !worst.restricts()
            && part.isPlainCd()
            && part.leadsTo().stream().allMatch(matching(request.use())::isInside));
  }

  /** The session's first match wins, unless the first match for all sessions is a denial. */
  private Decision decide(ToolUse use) {
    Matching matching = matching(use);
    Optional<PlacedRule> forAll = matching.first(global);
    PlacedRule match =
        forAll
            .filter(first -> first.rule().action() == Rule.Action.DENY)
            .or(() -> matching.first(own))
            .or(() -> forAll)
            .orElse(null);
    if (match != null && match.rule().restricts()) {
      return match.rule().action() == Rule.Action.DENY
          ? decided(match)
          : Decision.ask("It matches " + match);
    }
    if (restrictions().anyMatch(matching::cannotRuleOut)) {
      return Decision.ask("Its arguments are not known, so a deny or ask rule cannot be ruled out");
    }
    if (match == null || (!storedMayAllow && match.scope() == Rule.Scope.GATEWAY)) {
      return Decision.NO_RULE;
    }
    return reachesPrivatePlace(use) ? privatePlace() : decided(match);
  }

  private static Decision decided(PlacedRule match) {
    return new Decision(match, false, "It matches " + match, List.of());
  }

  private static Decision privatePlace() {
    return Decision.none("It may reach the gateway's own files, which no rule allows");
  }

  private boolean reachesPrivatePlace(ToolUse use) {
    return privatePaths.mayBeReachedBy(
        use,
        request.updates(),
        new PrivatePaths.Asker(request.sessionId(), Path.of(request.cwd())));
  }

  private Stream<Rule> restrictions() {
    return Stream.concat(global.stream(), own.stream())
        .map(PlacedRule::rule)
        .filter(Rule::restricts);
  }

  private Matching matching(ToolUse use) {
    return new Matching(use, Path.of(request.cwd()));
  }
}
