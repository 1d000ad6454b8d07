package dev.stayline.core.session.turn;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.history.Contexts;
import dev.stayline.core.session.history.Titles;
import dev.stayline.core.session.process.Confinement;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.acp.PromptAttachments;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.TurnCancelling;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One turn at a time: begun, delivered to the agent once, and ended once. */
public final class Turns {
  /** Hears of each step of a turn, once its event is in the ledger. */
  public interface Listener {
    void began(OpenTurn turn);

    void delivered(OpenTurn turn);

    void ended(OpenTurn turn, TurnEnded end);
  }

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Requests requests;
  private final Changes changes;
  private final Confinement confinement;
  private final Contexts contexts;
  private final PromptAttachments.Keeper attachments;
  private final Supplier<Listener> listener;

  public Turns(
      SessionCheckpoint checkpoint,
      Ledger ledger,
      Requests requests,
      Changes changes,
      Confinement confinement,
      Contexts contexts,
      PromptAttachments.Keeper attachments,
      Supplier<Listener> listener) {
    this.listener = listener;
    this.contexts = contexts;
    this.changes = changes;
    this.confinement = confinement;
    this.attachments = attachments;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.requests = requests;
  }

  public long begin(String submissionId, List<JsonNode> content, @Nullable String by) {
    long seq = ledger.add(new TurnStarted(content), by, submissionId);
    checkpoint.turn = new OpenTurn(submissionId, seq);
    checkpoint.turn.by = by;
    if ((checkpoint.title == null || checkpoint.weakTitle)
        && !checkpoint.titledByUser
        && !content.isEmpty()
        && !EventData.BY_GATEWAY.equals(by)) {
      checkpoint.title = Titles.from(Content.plainText(content));
      checkpoint.weakTitle = Titles.isWeak(checkpoint.title);
    }
    listener.get().began(checkpoint.turn);
    return seq;
  }

  /** Begins a turn whose submission id leads to another event, or to none. */
  public void beginIndexed(String submissionId, List<JsonNode> content, @Nullable String by) {
    ledger.addSubmission(Marks.START.of(submissionId), begin(submissionId, content, by));
  }

  static boolean isCommand(List<JsonNode> content) {
    return !content.isEmpty()
        && Json.text(content.getFirst(), "text", "").matches("(?s)\\s*/[\\w:.-]+(\\s.*)?");
  }

  /** Returns a prompt in the form that the agent takes. */
  List<JsonNode> fit(List<JsonNode> content) {
    try {
      return PromptAttachments.fit(content, requireNonNull(checkpoint.handshake), attachments);
    } catch (IOException e) {
      throw FileErrors.about("an attachment", e);
    }
  }

  /** Gives the prompt to a process that is ready. */
  public void deliver(OpenTurn turn) {
    if (!(ledger.recall(turn.seq) instanceof TurnStarted(List<JsonNode> content))) {
      throw new StoreException(
          "event %d is not the prompt that it should be".formatted(turn.seq), null);
    }
    List<JsonNode> fitted;
    try {
      fitted = fit(content);
    } catch (StaylineException e) {
      end(TurnEnded.ERROR, null, e.failure());
      return;
    }
    turn.command = isCommand(content);
    // An agent that takes no system prompt gets the instructions ahead of its first message. Ahead
    // of a slash command they would turn that into a message.
    boolean owed =
        checkpoint.instructions != null
            && (!checkpoint.hasContext || checkpoint.owesInstructions)
            && !requireNonNull(checkpoint.handshake).can(Handshake.Ability.SYSTEM_PROMPT);
    checkpoint.owesInstructions = owed && turn.command;
    List<String> ahead = contexts.deliver(turn);
    if (owed && !turn.command) {
      ahead.addFirst(checkpoint.instructions + "\n\n");
    }
    send(
        turn, Stream.<JsonNode>concat(ahead.stream().map(Content::text), fitted.stream()).toList());
    turn.delivered = true;
    turn.deliveredSeq = ledger.lastSeq();
    checkpoint.hasContext = true;
    listener.get().delivered(turn);
  }

  /** Sends an agent that has stopped a further prompt, within the same turn. */
  public void goOn(OpenTurn turn, String text) {
    turn.accepted = false;
    turn.running = false;
    send(turn, List.of(Content.text(text)));
  }

  private void send(OpenTurn turn, List<JsonNode> content) {
    ledger.call(
        checkpoint.dialect().prompt(requireNonNull(checkpoint.agentSessionId), content),
        AgentProcess.Purpose.PROMPT,
        turn.submissionId,
        null);
  }

  /** Takes a v2 agent's word that it is at work, perhaps on something that nobody asked for. */
  public void agentRuns(Supplier<String> ids) {
    if (checkpoint.turn == null) {
      beginIndexed(ids.get(), List.of(), null);
      requireNonNull(checkpoint.turn).delivered = true;
      changes.beganByItself(checkpoint.turn);
      listener.get().delivered(checkpoint.turn);
    }
    OpenTurn turn = requireNonNull(checkpoint.turn);
    turn.running = turn.delivered;
  }

  /** Says whether a v2 agent's idle state ends the turn, or only repeats an earlier one. */
  public static boolean isEndedBy(OpenTurn turn, JsonNode idle) {
    return turn.running || (turn.accepted && idle.hasNonNull("stopReason"));
  }

  /** Open requests are settled first, since some agents cannot cancel while they wait for one. */
  public void cancel(OpenTurn turn, @Nullable String by) {
    if (turn.cancelling) {
      return;
    }
    turn.cancelling = true;
    ledger.add(new TurnCancelling(), by);
    if (turn.delivered) {
      requests.cancelAll(by);
      ledger.tell(checkpoint.dialect().cancel(requireNonNull(checkpoint.agentSessionId)));
    } else {
      end(TurnEnded.CANCELLED, null, null);
    }
  }

  public void end(String stopReason, @Nullable JsonNode result, @Nullable Failure error) {
    OpenTurn turn = requireNonNull(checkpoint.turn);
    TurnEnded end =
        turn.bound != null && !stopReason.equals(TurnEnded.END_TURN)
            ? new TurnEnded(
                TurnEnded.ERROR,
                result,
                ErrorCode.BOUND_REACHED
                    .because("%s", Allowance.describeStopAt(turn.bound))
                    .failure())
            : new TurnEnded(stopReason, result, error);
    record(end.stopReason(), result, end.error());
    listener.get().ended(turn, end);
  }

  private void record(String stopReason, @Nullable JsonNode result, @Nullable Failure error) {
    if (checkpoint.process != null && !checkpoint.process.background) {
      requests.cancelAll(null);
    }
    confinement.workEnded();
    new PromptsAwaitingLogin(checkpoint, ledger).turnEnded(requireNonNull(checkpoint.turn), error);
    contexts.turnEnded(checkpoint.turn, stopReason);
    long seq = ledger.add(new TurnEnded(stopReason, result, error));
    if (!checkpoint.turn.delivered) {
      ledger.addSubmission(Marks.UNSENT.of(checkpoint.turn.submissionId), seq);
    }
    checkpoint.endSeq = seq;
    ledger.sign();
    changes.turnEnded(requireNonNull(checkpoint.turn));
    // Every list carries it, and so it has only the start of a long message.
    checkpoint.lastTurn =
        new LastTurn(
            checkpoint.turn.submissionId,
            Excerpt.of(stopReason, 64),
            error == null
                ? null
                : new Failure(error.code(), Excerpt.of(error.message(), 2000), null));
    if (checkpoint.process != null) {
      checkpoint.process.jobsUnchecked |= checkpoint.turn.usedTools;
      checkpoint.process.asking.allowed = null;
    }
    checkpoint.turn = null;
    checkpoint.unread = true;
  }
}
