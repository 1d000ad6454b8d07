package dev.stayline.protocol.net;

import java.io.IOException;

/** A variable of the environment cannot be used. The message names it, and quotes no secret. */
final class BadSettingException extends IOException {
  private static final long serialVersionUID = 1;

  BadSettingException(String message) {
    super(message);
  }
}
