package dev.stayline.core.access;

import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import java.net.InetAddress;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who is acting. Its id is the {@code by} of the events that it causes.
 *
 * @param sessionId the one session that a share link is tied to, or that an agent works in
 * @param address where it is calling from, if over the network
 * @param via set if another host makes the call for it
 * @param lineage for an agent on this host, says which sessions it has started
 */
public record Device(
    String id,
    String name,
    Role role,
    @Nullable String sessionId,
    @Nullable InetAddress address,
    @Nullable Via via,
    @Nullable SessionParents lineage) {
  private static final String AGENT = "agent:";

  /** The device's connection at that host, if it has one. */
  public record Via(@Nullable String connectionId, @Nullable String door) {}

  /** Whoever can open the Unix socket: the gateway's own user. */
  public static final Device LOCAL = new Device("local", "local", Role.OWNER);

  /** A caller with no token, on a gateway that asks for none. */
  public static final Device ANONYMOUS = new Device("anonymous", "anonymous", Role.OWNER);

  /** A caller with no token, who may only redeem a code. */
  public static final Device STRANGER = new Device("stranger", "stranger", Role.OBSERVER);

  public Device(String id, String name, Role role) {
    this(id, name, role, null, null, null);
  }

  public Device(
      String id,
      String name,
      Role role,
      @Nullable String sessionId,
      @Nullable InetAddress address,
      @Nullable Via via) {
    this(id, name, role, sessionId, address, via, null);
  }

  static Device agentOf(String sessionId, SessionParents lineage) {
    return new Device(
        AGENT + sessionId,
        nameOfUnstored(AGENT + sessionId),
        Role.DRIVER,
        sessionId,
        null,
        null,
        lineage);
  }

  /** Names a device that has no row in the store. */
  static String nameOfUnstored(String id) {
    return id.startsWith(AGENT) ? "the agent of session " + id.substring(AGENT.length()) : id;
  }

  public boolean isAgent() {
    return id.startsWith(AGENT);
  }

  /** Returns the sessions that an agent has started. */
  public Stream<String> children() {
    return lineage == null || sessionId == null ? Stream.empty() : lineage.childrenOf(sessionId);
  }

  public boolean hasStarted(String session) {
    return lineage != null && sessionId != null && lineage.isChild(session, sessionId);
  }

  public Device from(InetAddress caller) {
    return via != null ? this : new Device(id, name, role, sessionId, caller, null, lineage);
  }

  public boolean isStranger() {
    return id.equals(STRANGER.id);
  }

  public boolean maySee(String session) {
    return sessionId == null || sessionId.equals(session) || hasStarted(session);
  }

  public void require(Role needed, String action) {
    if (!role.includes(needed)) {
      throw ErrorCode.FORBIDDEN.because(
          "%s needs the role %s, and this device has the role %s", action, needed, role);
    }
  }

  /** A check runs without approval, and so would be a way around the rules. */
  public void requireMayName(@Nullable String check) {
    if (check != null && sessionId != null) {
      throw ErrorCode.NOT_AVAILABLE.because("An agent or a share link cannot name a 'check'");
    }
  }

  /** Returns the audit trail's line for something that this device does now. */
  public Write.Audit audit(
      String action, @Nullable String toDevice, @Nullable String inSession, String detail) {
    return new Write.Audit(
        new AuditRecord(
            Instant.now().truncatedTo(ChronoUnit.MILLIS),
            action,
            id,
            address == null ? null : address.getHostAddress(),
            toDevice,
            inSession,
            detail));
  }
}
