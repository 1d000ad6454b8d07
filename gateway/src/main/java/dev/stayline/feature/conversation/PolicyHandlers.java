package dev.stayline.feature.conversation;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.core.session.Sessions;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.RuleList;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The handlers of the operations on approval rules.
 *
 * @param readers where the store is read, which blocks
 */
public record PolicyHandlers(Policy policy, Sessions sessions, Store store, Executor readers) {
  public void addTo(Catalogue catalogue) {
    catalogue.addImmediate(PolicyOperations.GET, (_, _) -> new RuleList(policy.rules()));
    catalogue.add(PolicyOperations.SET, (in, call) -> policy.set(in, call.device(), readers));
    catalogue.add(
        PolicyOperations.GET_FOR_SESSION,
        (in, _) ->
            CompletableFuture.supplyAsync(
                () ->
                    new RuleList(
                        Policy.placed(
                            Rule.Scope.SESSION, SessionDetails.rules(store, in.sessionId()))),
                readers));
    catalogue.add(PolicyOperations.SET_FOR_SESSION, (in, call) -> sessions.setRules(in, call.by()));
  }
}
