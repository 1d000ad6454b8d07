package dev.stayline.feature.conversation;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.policy.Decision;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.policy.RuleOffers;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.AllowByRule;
import dev.stayline.protocol.operation.PolicyOperations.PartVerdict;
import dev.stayline.protocol.operation.PolicyOperations.Reach;
import dev.stayline.protocol.operation.PolicyOperations.RuleOffer;
import dev.stayline.protocol.operation.PolicyOperations.RuleVerdict;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.PolicyOperations.TestRules;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The handlers that explain the rules, and that make one of an approval. */
record RuleAdvice(Core core) {
  void addTo(Catalogue catalogue) {
    catalogue.add(PolicyOperations.TEST, (in, _) -> core.read(() -> test(in)));
    catalogue.add(
        PolicyOperations.OFFER,
        (in, _) ->
            core.sessions()
                .useOf(in.sessionId(), in.requestId())
                .thenApplyAsync(use -> offer(in.sessionId(), use), core.readers()));
    catalogue.add(PolicyOperations.REMEMBER, this::remember);
  }

  private RuleVerdict test(TestRules given) {
    ToolUse use =
        given.path() == null
            ? new ToolUse(Rule.EXECUTE, List.of(), given.command(), null)
            : new ToolUse(
                requireNonNullElse(given.kind(), "read"), List.of(given.path()), null, null);
    Decision decision;
    if (given.sessionId() != null) {
      decision =
          core.policy().decide(rulesOf(given.sessionId()), requestIn(given.sessionId(), use));
    } else {
      String cwd =
          PinnedFolder.pin(
                  requireNonNullElse(given.cwd(), System.getProperty("java.home")), true, null)
              .root();
      decision =
          core.policy()
              .decide(
                  List.of(),
                  new Policy.Request(
                      use,
                      List.of(),
                      "",
                      cwd,
                      Trees.checkoutAround(Path.of(cwd)).map(Path::toString).orElse(null)));
    }
    return new RuleVerdict(
        actionOf(decision),
        decision.reason(),
        decision.parts().stream()
            .map(part ->
                part.harmless()
                    ? new PartVerdict(
                        part.command(), Rule.Action.ALLOW, "It stays in the session's folder")
                    : new PartVerdict(
                        part.command(), actionOf(part.decision()), part.decision().reason()))
            .toList());
  }

  private static Rule.@Nullable Action actionOf(Decision decision) {
    return decision.rule() != null
        ? decision.rule().rule().action()
        : decision.needsPerson() ? Rule.Action.ASK : null;
  }

  private RuleOffer offer(String sessionId, ToolUse use) {
    Policy.Request request = requestIn(sessionId, use);
    return new RuleOffer(
        new RuleOffers(core.policy(), rulesOf(sessionId), request).rules(), request.repository());
  }

  /** The rules come first, so that they hold for the agent's very next request. */
  private CompletableFuture<None> remember(AllowByRule wish, Call call) {
    String id = wish.sessionId();
    if (wish.reach() != Reach.SESSION) {
      call.device().require(Role.OWNER, "A rule for more than one session");
    }
    return core.sessions()
        .useOf(id, wish.requestId())
        .thenApplyAsync(_ -> SessionDetails.read(core.store(), id), core.readers())
        .thenCompose(session -> {
          String allow =
              session.pendingRequests().stream()
                  .filter(request -> request.requestId().equals(wish.requestId()))
                  .flatMap(request -> request.options().stream())
                  .filter(option -> option.kind().equals("allow_once"))
                  .findFirst()
                  .orElseThrow(() ->
                      ErrorCode.INVALID_PARAMS.because("That request cannot be allowed by a rule"))
                  .optionId();
          return add(wish, session, call)
              .thenCompose(_ ->
                  core.sessions()
                      .respond(new Respond(id, wish.requestId(), allow, null), call.by()));
        });
  }

  private CompletableFuture<None> add(AllowByRule wish, SessionDetail session, Call call) {
    if (wish.reach() == Reach.SESSION) {
      List<Rule> old = rulesOf(wish.sessionId());
      return core.sessions()
          .setRules(
              new SetSessionRules(wish.sessionId(), joined(old, wish.rules().stream()), old),
              call.by());
    }
    String only =
        wish.reach() == Reach.REPOSITORY
            ? requireNonNullElse(session.repository(), session.cwd())
            : null;
    List<Rule> old =
        core.policy().rules().stream()
            .filter(placed -> placed.scope() == Rule.Scope.GATEWAY)
            .map(Rule.PlacedRule::rule)
            .toList();
    return core.policy()
        .set(
            new SetRules(joined(old, wish.rules().stream().map(rule -> rule.onlyFor(only))), old),
            call.device(),
            core.readers());
  }

  private static List<Rule> joined(List<Rule> old, Stream<Rule> more) {
    return Stream.concat(old.stream(), more.filter(rule -> !old.contains(rule))).toList();
  }

  private List<Rule> rulesOf(String sessionId) {
    return SessionDetails.rules(core.store(), sessionId);
  }

  private Policy.Request requestIn(String sessionId, ToolUse use) {
    SessionSummary session =
        core.store()
            .session(sessionId)
            .orElseThrow(() -> StoredSession.notFound(sessionId))
            .summary();
    return new Policy.Request(use, List.of(), sessionId, session.cwd(), session.repository());
  }
}
