package dev.stayline.room.service;

import dev.stayline.protocol.operation.RelayOperations.Dismissal;
import dev.stayline.protocol.operation.RelayOperations.Recorded;

/**
 * The relay, as the service reaches it. It is called on the service's thread, and must not block.
 */
public interface RelayControl {
  /** Called only for what has been stored, and in the record's order. */
  void recorded(Recorded recorded);

  void dismiss(Dismissal dismissal);

  /** Another relay has taken this one's place. */
  default void replaced() {}
}
