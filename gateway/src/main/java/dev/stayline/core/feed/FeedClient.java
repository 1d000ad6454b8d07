package dev.stayline.core.feed;

import java.util.concurrent.Executor;

/** One client's connection, as its subscriptions see it. */
public interface FeedClient {
  /** The single thread on which subscriptions are called back, and must be called. */
  Executor thread();

  /** Whether the client is keeping up. When it is again, resume its subscriptions. */
  boolean hasCredit();

  /** A subscription cannot go on. Closing the connection makes the client resume by cursor. */
  void abort(Throwable cause);
}
