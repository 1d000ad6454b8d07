package dev.stayline.core.session.turn;

import dev.stayline.core.session.process.Lifecycle;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.TurnEnded;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Drops the waiting prompts that must never reach an agent. That follows from what is stored, and
 * is looked at before every step, so it holds wherever a crash falls.
 */
public final class VoidPrompts {
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final SessionEnvironment environment;
  private final PromptQueue queue;
  private final Turns turns;
  private final Lifecycle lifecycle;
  private boolean justLoaded = true;

  public VoidPrompts(
      SessionCheckpoint checkpoint,
      Ledger ledger,
      SessionEnvironment environment,
      PromptQueue queue,
      Turns turns,
      Lifecycle lifecycle) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.environment = environment;
    this.queue = queue;
    this.turns = turns;
    this.lifecycle = lifecycle;
  }

  public void drop() {
    if (justLoaded) {
      justLoaded = false;
      if (ledger.lastSeq() >= LostEvents.SHORTEST_JUMP
          && ledger.recall(ledger.lastSeq()) instanceof EventsLost) {
        dropAfterLoss();
      }
    }
    Set<String> revoked = environment.policy().revokedDevices();
    if (!Collections.disjoint(revoked, checkpoint.authors)) {
      dropThoseOf(new DeviceWork(environment.store(), revoked));
    }
  }

  /**
   * The store has gone back in time. What waits in it may have run since, and its agent may be
   * ahead of it.
   */
  private void dropAfterLoss() {
    List.copyOf(checkpoint.queue)
        .forEach(queued -> queue.remove(queued.submissionId(), "restored", null));
    if (checkpoint.turn != null && !checkpoint.turn.delivered) {
      turns.end(TurnEnded.INTERRUPTED, null, null);
    }
    lifecycle.stop(AgentProcess.Stop.GATEWAY_STOPPED);
  }

  private void dropThoseOf(DeviceWork revoked) {
    revoked
        .queued(checkpoint)
        .forEach(queued -> queue.remove(queued.submissionId(), "revoked", null));
    OpenTurn turn = checkpoint.turn;
    if (turn != null
        && !turn.delivered
        && revoked.undeliveredTurn(ledger.summary().sessionId(), checkpoint).isPresent()) {
      turns.cancel(turn, null);
    }
  }
}
