package dev.stayline.core.terminal;

import dev.stayline.core.access.Device;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.SandboxKind;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway knows of a terminal. It is kept beside the tmux server, since it means nothing
 * on another machine. A stored format.
 *
 * @param terminalId its name, a full stop, and its session's id
 * @param command what it runs, unless that is the user's shell
 * @param grants those with which its walls were built
 * @param ownersOnly whether it can do more than its session's agent can
 * @param login the agent that it logs in, if it does. It is then not among its session's own
 * @param shared whether all who can see its session may watch it
 */
public record TerminalRecord(
    String terminalId,
    @Nullable String command,
    SandboxKind sandbox,
    List<Grant> grants,
    boolean ownersOnly,
    @Nullable String login,
    boolean shared,
    @Nullable Integer exitCode,
    String openedBy,
    String openedAt) {
  public static String newId(String sessionId) {
    return "t" + UUID.randomUUID().toString().substring(0, 8) + "." + sessionId;
  }

  public static String sessionOf(String terminalId) {
    return terminalId.substring(terminalId.indexOf('.') + 1);
  }

  public static TerminalRecord of(
      String terminalId,
      @Nullable String command,
      Launch launch,
      List<Grant> grants,
      boolean ownersOnly,
      @Nullable String login,
      String by) {
    SandboxKind sandbox =
        launch.confined() == null ? SandboxKind.OFF : launch.confined().confiner().kind();
    return new TerminalRecord(
        terminalId,
        command,
        sandbox,
        sandbox == SandboxKind.OFF ? List.of() : grants,
        ownersOnly,
        login,
        false,
        null,
        by,
        Instant.now().truncatedTo(ChronoUnit.MILLIS).toString());
  }

  public String name() {
    return terminalId.substring(0, terminalId.indexOf('.'));
  }

  public String sessionId() {
    return sessionOf(terminalId);
  }

  public boolean letsType(Device device) {
    return device.role().includes(ownersOnly ? Role.OWNER : Role.DRIVER);
  }

  public boolean letsWatch(Device device) {
    return shared || letsType(device);
  }

  TerminalRecord with(boolean nowShared, @Nullable Integer nowExitCode) {
    return new TerminalRecord(
        terminalId,
        command,
        sandbox,
        grants,
        ownersOnly,
        login,
        nowShared,
        nowExitCode,
        openedBy,
        openedAt);
  }
}
