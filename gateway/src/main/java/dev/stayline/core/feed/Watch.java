package dev.stayline.core.feed;

import dev.stayline.protocol.operation.SessionSummary;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Follows the summaries of all sessions.
 *
 * @param onChange is given a session's id and what to tell a sink of it. It must not block
 */
public record Watch(FeedClient client, BiConsumer<String, Consumer<Sink>> onChange) {
  /** Takes changes, on the client's thread. */
  public interface Sink {
    void changed(SessionSummary summary);

    void deleted(String sessionId);
  }
}
