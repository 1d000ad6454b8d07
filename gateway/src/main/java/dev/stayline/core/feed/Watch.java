package dev.stayline.core.feed;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.operation.SessionSummary;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Follows the summaries of all sessions. While its outlet has no credit it keeps only the latest of
 * each. Public methods belong to the outlet's thread.
 */
public final class Watch {
  /** Takes changes, on the outlet's thread. */
  public interface Sink {
    void changed(SessionSummary summary);

    void deleted(String sessionId);
  }

  private final Feeds feeds;
  private final Outlet outlet;
  private final Predicate<String> visible;
  private final Sink sink;
  private final SequencedMap<String, Runnable> unsent = new LinkedHashMap<>();
  private boolean closed;

  Watch(Feeds feeds, Outlet outlet, Predicate<String> visible, Sink sink) {
    this.visible = visible;
    this.feeds = feeds;
    this.outlet = outlet;
    this.sink = sink;
  }

  void offer(String sessionId, Consumer<Sink> change) {
    if (!visible.test(sessionId)) {
      return;
    }
    Feeds.runOn(
        outlet,
        () -> {
          unsent.put(sessionId, () -> change.accept(sink));
          resume();
        });
  }

  Outlet outlet() {
    return outlet;
  }

  public void resume() {
    while (!closed && !unsent.isEmpty() && outlet.hasCredit()) {
      requireNonNull(unsent.pollFirstEntry()).getValue().run();
    }
  }

  public void close() {
    closed = true;
    feeds.remove(this);
  }
}
