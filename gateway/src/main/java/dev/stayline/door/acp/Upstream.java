package dev.stayline.door.acp;

import dev.stayline.core.agent.AgentProbe;
import dev.stayline.core.feed.Delivery;
import dev.stayline.door.link.Caller;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;

/**
 * The gateway as an {@link AcpService} sees it. The same service thus runs at {@code /acp} and
 * inside {@code stayline acp}, where it outlives the gateway. It is called, and calls back, on the
 * wire's thread.
 */
public interface Upstream extends Caller {
  /** Hears one session: the snapshot first, then each event once and in order. */
  interface Follower {
    void attached(Snapshot snapshot);

    void deliver(Delivery events);

    void hear(Event event);

    /** Nothing more will come. This may also stand in place of the snapshot. */
    void ended(Throwable why);
  }

  /** Follows a session from the event after {@code after}, in place of any earlier follower. */
  void follow(String sessionId, long after, Follower follower);

  CompletableFuture<None> unfollow(String sessionId);

  /** Names who takes the questions that an agent asks during a login. */
  void putQuestionsTo(AgentProbe.User user);

  /** The client has caught up with what was sent. */
  void resume();

  void close();
}
