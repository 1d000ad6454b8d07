package dev.stayline.core.session.turn;

import dev.stayline.core.policy.Policy;
import dev.stayline.core.policy.RuleAuthors;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.operation.AccessOperations.DeviceRule;
import dev.stayline.protocol.operation.AccessOperations.RevokedPrompt;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the waiting prompts and the rules that some devices have in sessions. It reads the store,
 * and blocks.
 */
public record DeviceWork(Store store, Set<String> deviceIds) {
  /** A profile's rules are the event after {@code session.created}. */
  private static final long PROFILE_RULES_SEQ = 2;

  /** Returns their prompts that no agent has been given, on every host. */
  public List<RevokedPrompt> prompts() {
    List<RevokedPrompt> found = new ArrayList<>();
    for (String id : store.sessionsWithPrompts()) {
      store
          .session(id)
          .flatMap(DeviceWork::checkpointOf)
          .ifPresent(checkpoint -> {
            undeliveredTurn(id, checkpoint).ifPresent(found::add);
            queued(checkpoint)
                .forEach(prompt ->
                    found.add(new RevokedPrompt(id, prompt.submissionId(), prompt.excerpt())));
          });
    }
    return found;
  }

  /** Returns the sessions' rules that they added, on every host. */
  public List<DeviceRule> rules() {
    return deviceIds.stream()
        .flatMap(deviceId -> store.sessionsWithRulesBy(deviceId).stream())
        .distinct()
        .sorted()
        .flatMap(id ->
            store.session(id).flatMap(DeviceWork::checkpointOf).stream()
                .flatMap(checkpoint -> rules(id, checkpoint).stream())
                .map(rule -> new DeviceRule(id, rule)))
        .toList();
  }

  /** A damaged session runs nothing, and must not keep a device from being revoked. */
  private static Optional<SessionCheckpoint> checkpointOf(StoredSession stored) {
    try {
      return Optional.of(SessionCheckpoint.read(stored));
    } catch (StoreException damaged) {
      return Optional.empty();
    }
  }

  List<SessionDetail.QueuedPrompt> queued(SessionCheckpoint checkpoint) {
    return checkpoint.queue.stream().filter(prompt -> deviceIds.contains(prompt.by())).toList();
  }

  /** A turn begins before its agent has the prompt, since the agent may have to be woken. */
  Optional<RevokedPrompt> undeliveredTurn(String sessionId, SessionCheckpoint checkpoint) {
    return Optional.ofNullable(checkpoint.turn)
        .filter(turn -> !turn.delivered)
        .flatMap(turn ->
            event(sessionId, turn.seq)
                .filter(event -> event.by() != null && deviceIds.contains(event.by()))
                .map(event ->
                    new RevokedPrompt(
                        sessionId,
                        turn.submissionId,
                        PromptQueue.excerptOf(event.data().as(TurnStarted.class).content()))));
  }

  List<Rule> rules(String sessionId, SessionCheckpoint checkpoint) {
    if (checkpoint.rules.isEmpty()) {
      return List.of();
    }
    List<Rule> fromProfile =
        event(sessionId, PROFILE_RULES_SEQ).map(Event::payload).orElse(null)
                instanceof PolicyChanged(List<Rule> rules)
            ? rules
            : List.of();
    return RuleAuthors.addedBy(deviceIds, checkpoint.rules, fromProfile, sessionId, store);
  }

  private Optional<Event> event(String sessionId, long seq) {
    return store.batchWith(sessionId, seq).map(batch -> batch.slice(seq, seq).events().getFirst());
  }

  /** Takes the allow rules of revoked devices out of a session's list. */
  public static void dropRevokedRules(
      SessionCheckpoint checkpoint, Ledger ledger, SessionEnvironment environment) {
    Set<String> revoked = environment.policy().revokedDevices();
    if (Collections.disjoint(revoked, checkpoint.authors)) {
      return;
    }
    List<Rule> theirs =
        new DeviceWork(environment.store(), revoked)
            .rules(ledger.summary().sessionId(), checkpoint);
    List<Rule> kept = Policy.withoutAllows(checkpoint.rules, theirs);
    if (!kept.equals(checkpoint.rules)) {
      checkpoint.rules = kept;
      ledger.add(new PolicyChanged(kept), RequestResolved.BY_POLICY, null);
      ledger.audit(Policy.CHANGED, RequestResolved.BY_POLICY, Rule.describe(kept));
    }
  }
}
