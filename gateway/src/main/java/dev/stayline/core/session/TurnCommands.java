package dev.stayline.core.session;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.turn.PromptsAwaitingLogin;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.AgentOperations.AgentReply;
import dev.stayline.protocol.operation.AgentOperations.CallAgent;
import dev.stayline.protocol.operation.SessionOperations.SessionSettings;
import dev.stayline.protocol.operation.TurnOperations.EditQueued;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What devices ask of a session's agent. A refused command throws before it changes anything. */
final class TurnCommands {
  private final Session session;
  private final SessionParts parts;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;

  TurnCommands(Session session) {
    this.session = session;
    parts = session.parts();
    checkpoint = session.checkpoint();
    ledger = session.ledger();
  }

  PromptStored prompt(SendPrompt prompt, String by) {
    String submissionId =
        prompt.submissionId() != null ? prompt.submissionId() : parts.environment.ids().get();
    OptionalLong earlier = ledger.submission(submissionId);
    if (earlier.isPresent()) {
      return new PromptStored(submissionId, earlier.getAsLong());
    }
    session.requireOpen();
    parts.queue.requireRoom();
    parts.tasks.admit(prompt, submissionId, by);
    long seq;
    if (session.mayBeginTurn() && checkpoint.queue.isEmpty()) {
      seq = parts.turns.begin(submissionId, prompt.blocks(), by);
    } else {
      seq =
          checkpoint.turn != null && Boolean.TRUE.equals(prompt.steer())
              ? parts.steering.send(checkpoint.turn, submissionId, prompt.blocks(), by)
              : parts.queue.add(submissionId, prompt.blocks(), by);
    }
    checkpoint.interrupted &= !checkpoint.isBehindAgent();
    ledger.addSubmission(submissionId, seq);
    checkpoint.prompted = true;
    return new PromptStored(submissionId, seq);
  }

  void loggedIn() {
    if (!checkpoint.closed) {
      new PromptsAwaitingLogin(checkpoint, ledger).release(session.id(), this::prompt);
    }
  }

  /** Cancels one prompt or, with no id, whatever is under way. The queue goes on. */
  boolean cancel(@Nullable String submissionId, String by) {
    if (submissionId != null && parts.queue.holds(submissionId)) {
      parts.queue.remove(submissionId, "cancelled", by);
      return true;
    }
    OpenTurn turn = checkpoint.turn;
    if (submissionId != null && (turn == null || !turn.submissionId.equals(submissionId))) {
      return false;
    }
    boolean heldUp = parts.tasks.abandon(by) || checkpoint.awaitsRoom;
    if (checkpoint.awaitsRoom && checkpoint.queue.isEmpty()) {
      parts.admission.giveUp();
    }
    boolean starting =
        checkpoint.process != null && checkpoint.process.phase != AgentProcess.Phase.READY;
    boolean anything =
        turn != null
            || heldUp
            || starting
            || !checkpoint.requests.isEmpty()
            || !checkpoint.awaitingLogin.isEmpty();
    checkpoint.awaitingLogin.clear();
    if (turn != null) {
      parts.turns.cancel(turn, by);
    }
    parts.requests.cancelAll(by);
    if (starting && (checkpoint.queue.isEmpty() || checkpoint.runsScript())) {
      parts.lifecycle.stop(AgentProcess.Stop.START_CANCELLED, by);
    }
    return anything;
  }

  void respond(Respond answer, String by) {
    boolean toldInTurn = checkpoint.turn != null || parts.requests.isOfHook(answer.requestId());
    RequestOpened.Answer option = parts.requests.respond(answer, by);
    if (checkpoint.process == null) {
      parts.setup.answered(option);
    }
    if (option != null && option.kind().equals("allow_always")) {
      parts.confinement.allowingAlways();
    }
    if (answer.message() != null && !toldInTurn) {
      // A subagent has asked, after its turn.
      prompt(new SendPrompt(session.id(), answer.message(), null, null), by);
    }
  }

  void editQueued(EditQueued edit, String by) {
    parts.queue.edit(edit, by);
  }

  void removeQueued(String submissionId, String by) {
    parts.queue.remove(submissionId, "removed", by);
  }

  CompletableFuture<SessionSettings> configure(String setting, JsonNode value, String by) {
    session.requireOpen();
    return parts.settings.choose(setting, value, by);
  }

  CompletableFuture<AgentReply> call(CallAgent request, String ticket, String by) {
    session.requireOpen();
    if (session.isHalted()
        || (checkpoint.process != null
            && (checkpoint.process.stop != null || checkpoint.process.dying))) {
      throw ErrorCode.SESSION_BUSY.because("The agent's process is ending; try again");
    }
    if (checkpoint.setup != null) {
      throw ErrorCode.SESSION_BUSY.because("The worktree has not been set up yet");
    }
    if (checkpoint.process == null) {
      parts.lifecycle.start();
    }
    return parts.extensions.call(request, ticket, by, parts.lifecycle.whenReady());
  }

  void withdrawCall(String ticket) {
    parts.extensions.withdraw(ticket);
  }

  void resume(String by) {
    session.requireHere();
    parts.tasks.resume(by);
    ledger.add(new EventData.SessionNotice("The work is to go on."), by);
  }
}
