package dev.stayline.session;

import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.store.Cursors;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Drops the waiting prompts that must never reach an agent. That follows from what is stored, and
 * is looked at before every step, so it holds wherever a crash falls.
 */
final class VoidPrompts {
  private final Facts facts;
  private final Ledger ledger;
  private final Surroundings world;
  private final PromptQueue queue;
  private final Turns turns;
  private final Lifecycle lifecycle;
  private boolean justLoaded = true;

  VoidPrompts(
      Facts facts,
      Ledger ledger,
      Surroundings world,
      PromptQueue queue,
      Turns turns,
      Lifecycle lifecycle) {
    this.facts = facts;
    this.ledger = ledger;
    this.world = world;
    this.queue = queue;
    this.turns = turns;
    this.lifecycle = lifecycle;
  }

  void drop() {
    if (justLoaded) {
      justLoaded = false;
      if (ledger.lastSeq() >= Cursors.SHORTEST_JUMP
          && ledger.recall(ledger.lastSeq()) instanceof EventsLost) {
        dropAfterLoss();
      }
    }
    Set<String> revoked = world.policy().revokedDevices();
    if (!Collections.disjoint(revoked, facts.authors)) {
      dropThoseOf(new DeviceWork(world.store(), revoked));
    }
  }

  /**
   * The store has gone back in time. What waits in it may have run since, and its agent may be
   * ahead of it.
   */
  private void dropAfterLoss() {
    List.copyOf(facts.queue)
        .forEach(queued -> queue.remove(queued.submissionId(), "restored", null));
    if (facts.turn != null && !facts.turn.delivered) {
      turns.end(TurnEnded.INTERRUPTED, null, null);
    }
    lifecycle.stop(Facts.Stop.GATEWAY_STOPPED);
  }

  private void dropThoseOf(DeviceWork revoked) {
    revoked.queued(facts).forEach(queued -> queue.remove(queued.submissionId(), "revoked", null));
    Facts.Turn turn = facts.turn;
    if (turn != null
        && !turn.delivered
        && revoked.undeliveredTurn(ledger.summary().sessionId(), facts).isPresent()) {
      turns.cancel(turn, null);
    }
  }
}
