package dev.stayline.access;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;

/** Who is acting. Its id is the {@code by} of the events that it causes. */
public record Device(String id, String name, Role role) {
  /** Whoever can open the Unix socket: the gateway's own user. */
  public static final Device LOCAL = new Device("local", "local", Role.OWNER);

  public void require(Role needed, String action) {
    if (!role.includes(needed)) {
      throw ErrorCode.FORBIDDEN.because(
          "%s needs the role %s, and this device has the role %s", action, needed, role);
    }
  }
}
