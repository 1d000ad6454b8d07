package dev.stayline.room.service;

import java.time.Instant;

/** What the service must know of the devices and sessions around it. The methods may block. */
public interface GatewayLookup {
  /**
   * The state of a room's session. One that has been deleted is gone, even if its id is in use
   * again.
   */
  enum SessionStatus {
    OPEN,
    CLOSED,
    GONE
  }

  boolean isActive(String deviceId);

  boolean isObserver(String deviceId);

  /** Returns the state of the session that had this id at that time. */
  SessionStatus sessionStatus(String sessionId, Instant asOf);
}
