package dev.stayline.core.session.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.Agents;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.event.EventData.ModelUsed;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.SessionDetail.Spending;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Which of the agent's calls to its provider may go through the bridge, and what they have cost.
 */
public final class ModelCalls {
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Agents agents;
  private final Metering metering;

  /** Ends the calls that one process has under way. Not stored: a restart ends those anyway. */
  private record Permit(String processId, CompletableFuture<None> revoked) {}

  private @Nullable Permit permit;

  /** The calls that an earlier gateway left under way, until they are recorded. */
  private Map<Long, ModelUsed> inherited = Map.of();

  public ModelCalls(SessionCheckpoint checkpoint, Ledger ledger, SessionEnvironment environment) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    agents = environment.agents();
    metering = new Metering(checkpoint, ledger, environment);
  }

  /** Counts a call before it is sent, so that no crash can hide it from a limit. */
  public ModelPermit admit(
      String processId, long requestBytes, Function<String, ModelUsed> estimate) {
    if (!mayCall(processId)) {
      throw ErrorCode.FORBIDDEN.because(
          "Stayline lets no process call its provider once it is ending, or while its turn is being cancelled");
    }
    Profile profile =
        agents
            .profile(checkpoint.agent())
            .filter(each -> each.provider() != null)
            .orElseThrow(() ->
                ErrorCode.NOT_FOUND.because(
                    "'%s' has no provider any more", checkpoint.origin.agent()));
    ModelUsed atLeast = estimate.apply(requireNonNull(profile.provider()));
    Spending spent = requireNonNullElse(checkpoint.spending, Spending.NOTHING);
    // A request with no body only lists the models.
    long calls = requestBytes == 0 ? 0 : 1;
    requireWithin(profile, "calls", spent.calls() + calls, profile.maxCalls());
    requireWithin(profile, "bytes", spent.bytes() + requestBytes, profile.maxBytes());
    requireWithin(
        profile, "tokens", spent.inputTokens() + spent.outputTokens() + 1, profile.maxTokens());
    checkpoint.spending = spent.plus(new Spending(calls, requestBytes, 0, 0));
    AgentProcess process = requireNonNull(checkpoint.process);
    process.bridgeChecked = true;
    process.modelCalls.put(++checkpoint.lastModelCallId, atLeast);
    if (checkpoint.turn != null && isCut(atLeast)) {
      checkpoint.turn.replyCut = false; // The agent asks the model again.
    }
    if (permit == null) {
      permit = new Permit(processId, new CompletableFuture<>());
    }
    return new ModelPermit(
        checkpoint.lastModelCallId,
        requireNonNull(profile.provider()),
        requireNonNullElse(profile.maxBytes(), Long.MAX_VALUE) - checkpoint.spending.bytes(),
        permit.revoked());
  }

  private static void requireWithin(
      Profile profile, String unit, long wanted, @Nullable Long limit) {
    if (limit != null && wanted > limit) {
      throw ErrorCode.BUDGET_SPENT.because(
          "This session has used up its budget of %d %s. Raise max_%s in the profile '%s', or start a new session",
          limit, unit, unit, profile.name());
    }
  }

  public void note(long callId, ModelUsed soFar) {
    if (checkpoint.process != null) {
      checkpoint.process.modelCalls.replace(callId, soFar);
    }
  }

  public void record(long callId, ModelUsed use, @Nullable String truncation) {
    AgentProcess process = checkpoint.process;
    if (process != null) {
      // A session that is read again after a failed write takes its calls for cut, though they go
      // on.
      boolean takenForCut = process.modelCalls.remove(callId) == null;
      if (checkpoint.turn != null && (isCut(use) || takenForCut)) {
        checkpoint.turn.replyCut = isCut(use);
      }
      if (truncation != null && !process.toldOfTruncation) {
        process.toldOfTruncation = true;
        ledger.notice(truncation);
      }
    }
    if (isCut(use) && use.replyBytes() > 0) {
      ledger.notice(
          "The model's reply was cut off here. If the agent asks again, a part of it may be repeated.");
    }
    checkpoint.spending =
        requireNonNullElse(checkpoint.spending, Spending.NOTHING)
            .plus(new Spending(0, use.replyBytes(), use.inputTokens(), use.outputTokens()));
    ledger.add(use);
    metering.bridged(use);
  }

  private static boolean isCut(ModelUsed use) {
    return Boolean.TRUE.equals(use.cut());
  }

  /** Is called when the session is read from the store. No call outlives its gateway. */
  public void inheritCalls() {
    if (checkpoint.process != null) {
      inherited = new LinkedHashMap<>(checkpoint.process.modelCalls);
    }
  }

  /** Comes before the agent's next line, which may end the turn as if its reply were whole. */
  public void recordInherited() {
    inherited.forEach((callId, use) -> record(callId, use, null));
    inherited = Map.of();
  }

  public static Failure cutReply() {
    return ErrorCode.PROVIDER_FAILED
        .because(
            "The model's reply was cut off, by a restart of the gateway or by the provider, and the agent did not ask again")
        .failure();
  }

  /** Is called after a turn. An agent that Stayline does not know may prefer a login of its own. */
  public void checkBridgeWasUsed() {
    AgentProcess process = requireNonNull(checkpoint.process);
    if (!process.bridgeChecked) {
      process.bridgeChecked = true;
      agents
          .profile(checkpoint.agent())
          .map(Profile::provider)
          .ifPresent(provider ->
              ledger.notice(
                  "%s has answered without calling the provider '%s' through the gateway, so nothing is counted and no budget holds. A login or a setting of its own may outrank the variables that it is given."
                      .formatted(checkpoint.origin.agent(), provider)));
    }
  }

  /** Ends the calls under way if their turn is cancelled, or their process is ending. */
  public void review() {
    if (permit != null && !mayCall(permit.processId())) {
      permit.revoked().complete(None.NONE);
      permit = null;
    }
  }

  /** Subagents and background commands call the model between turns too. */
  private boolean mayCall(String processId) {
    return checkpoint.process != null
        && checkpoint.process.id.equals(processId)
        && checkpoint.process.stop == null
        && (checkpoint.turn == null || !checkpoint.turn.cancelling);
  }
}
