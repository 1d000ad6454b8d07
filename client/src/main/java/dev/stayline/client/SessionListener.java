package dev.stayline.client;

import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.operation.EventOperations.Snapshot;

/**
 * Hears one session. Calls come in order and one at a time, on the connection's thread: waiting
 * there for the reply to a call would wait for ever.
 */
public interface SessionListener {
  /** Each event comes exactly once and in order, across any number of reconnections. */
  void event(Event event);

  /** Called first, and again after each reconnection. Only the first snapshot can hold history. */
  default void attached(Snapshot snapshot) {}

  /** The connection was lost, and the client is trying to get it back. */
  default void disconnected(StaylineException why) {}

  /** Nothing more will come: the session was deleted, or the gateway refused. */
  default void ended(StaylineException why) {}
}
