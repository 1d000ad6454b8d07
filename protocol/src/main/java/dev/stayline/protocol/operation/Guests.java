package dev.stayline.protocol.operation;

/** Who may call an operation besides full devices. A share link needs its role as well. */
public enum Guests {
  NONE,
  /**
   * A share link, on its own session. The input is {@link AboutSession} or {@link AboutWorkspace}.
   */
  OWN_SESSION,
  /** Any share link. The handler must show it nothing of other sessions. */
  SHARE_LINKS,
  /** Even a caller with no token. */
  ANYONE
}
