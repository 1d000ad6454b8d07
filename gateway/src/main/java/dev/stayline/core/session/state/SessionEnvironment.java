package dev.stayline.core.session.state;

import dev.stayline.core.agent.Agents;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.sandbox.Sandboxes;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.config.Prices;
import dev.stayline.ground.process.Processes;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.proof.Signer;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * All that sessions are handed from outside.
 *
 * @param workers shared by all sessions, each of which uses one thread at a time
 */
public record SessionEnvironment(
    Time time,
    Supplier<String> ids,
    Limits limits,
    Prices prices,
    Agents agents,
    Policy policy,
    Signer signer,
    Store store,
    Journal journal,
    Processes processes,
    StartQueue starts,
    Sandboxes sandboxes,
    Folders folders,
    Listener listener,
    Executor workers) {

  /** Hears of what has been committed, in order for each session. It must not block. */
  public interface Listener {
    void appended(String sessionId, EventBatch events);

    /** The session has been read from the store, which may hold events not heard of here. */
    void loaded(String sessionId, long lastSeq);

    /** The state, title, queue or unread mark has changed. */
    void changed(SessionSummary summary);

    void deleted(String sessionId);
  }
}
