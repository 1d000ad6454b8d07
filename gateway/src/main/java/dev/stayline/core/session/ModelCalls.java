package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.Agents;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventData.ModelUsed;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.SessionDetail.Spending;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Which of the agent's calls to its provider may go through the bridge, and what they have cost.
 */
final class ModelCalls {
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Agents agents;

  /** Ends the calls that one process has under way. Not stored: a restart ends those anyway. */
  private record Permit(String processId, CompletableFuture<None> revoked) {}

  private @Nullable Permit permit;

  ModelCalls(SessionCheckpoint checkpoint, Ledger ledger, Agents agents) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.agents = agents;
  }

  /** Counts a call before it is sent, so that no crash can hide it from a limit. */
  Sessions.ModelPermit admit(
      String processId, long requestBytes, Consumer<String> checkForProvider) {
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
    checkForProvider.accept(requireNonNull(profile.provider()));
    Spending spent = requireNonNullElse(checkpoint.spending, Spending.NOTHING);
    // A request with no body only lists the models.
    long calls = requestBytes == 0 ? 0 : 1;
    requireWithin(profile, "calls", spent.calls() + calls, profile.maxCalls());
    requireWithin(profile, "bytes", spent.bytes() + requestBytes, profile.maxBytes());
    requireWithin(
        profile, "tokens", spent.inputTokens() + spent.outputTokens() + 1, profile.maxTokens());
    checkpoint.spending = spent.plus(new Spending(calls, requestBytes, 0, 0));
    if (permit == null) {
      permit = new Permit(processId, new CompletableFuture<>());
    }
    return new Sessions.ModelPermit(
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

  void record(ModelUsed use) {
    checkpoint.spending =
        requireNonNullElse(checkpoint.spending, Spending.NOTHING)
            .plus(new Spending(0, use.replyBytes(), use.inputTokens(), use.outputTokens()));
    ledger.add(use);
  }

  /** Ends the calls under way if their turn is cancelled, or their process is ending. */
  void review() {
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
