package dev.stayline.feature.conversation;

import dev.stayline.core.Core;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.RuleList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The handlers of the operations on approval rules. */
record PolicyHandlers(Core core) {
  void addTo(Catalogue catalogue) {
    Policy policy = core.policy();
    new RuleAdvice(core).addTo(catalogue);
    catalogue.add(
        PolicyOperations.GET, (_, _) -> core.read(() -> new RuleList(policy.rules(), gaps())));
    catalogue.add(
        PolicyOperations.SET, (in, call) -> policy.set(in, call.device(), core.readers()));
    catalogue.add(
        PolicyOperations.GET_FOR_SESSION, (in, _) -> core.read(() -> rulesOf(in.sessionId())));
    catalogue.add(
        PolicyOperations.SET_FOR_SESSION, (in, call) -> core.sessions().setRules(in, call.by()));
  }

  private RuleList rulesOf(String sessionId) {
    return new RuleList(
        Policy.placed(Rule.Scope.SESSION, SessionDetails.rules(core.store(), sessionId)),
        Optional.ofNullable(SessionDetails.read(core.store(), sessionId).rulesGap()).stream()
            .toList());
  }

  /** Names the agents that cannot be made to ask, and any other running session that has a gap. */
  private List<String> gaps() {
    if (core.policy().restrictions().isEmpty()) {
      return List.of();
    }
    List<String> agents = core.roster().thoseThatCannotBeMadeToAsk();
    return Stream.concat(
            Stream.of(agents)
                .filter(names -> !names.isEmpty())
                .map(names ->
                    "Deny and ask rules do not hold for what these agents do without asking, because Stayline has no way to make them ask: %s."
                        .formatted(String.join(", ", names))),
            core.store().activeSessions().stream()
                .map(SessionRow::summary)
                .filter(session -> session.rulesGap() != null && !agents.contains(session.agent()))
                .map(session ->
                    "In the session %s: %s".formatted(session.sessionId(), session.rulesGap())))
        .toList();
  }
}
