package dev.stayline.feature.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on what confines agents. */
@OperationGroup.Listed(as = "sandbox")
public final class SandboxOperations implements OperationGroup {
  public static final Operation<ReadSandbox, SandboxInfo> GET =
      new Operation<>(
              "sandbox.get",
              Role.OBSERVER,
              ReadSandbox.class,
              SandboxInfo.class,
              "Says what confines agents, what that leaves open, and what has been granted. With `sessionId`, it is about that session.")
          .about(ReadSandbox::sessionId);

  public static final Operation<ChangeGrant, Grant> GRANT =
      new Operation<>(
              "sandbox.grant",
              Role.OWNER,
              ChangeGrant.class,
              Grant.class,
              "Lets agents read or write a path: that of `sessionId`, those of `agent`, which may be a profile, or else all. It holds from each one's next prompt. A path to write that does not exist is made as a folder. Returns the grant with its real path.")
          .about(ChangeGrant::sessionId);

  public static final Operation<ChangeGrant, None> REVOKE =
      new Operation<>(
              "sandbox.revoke",
              Role.OWNER,
              ChangeGrant.class,
              None.class,
              "Takes a grant back, from each session's next prompt on.")
          .about(ChangeGrant::sessionId);

  public static final Operation<StartExec, ExecStarted> EXEC =
      new Operation<>(
          "exec.start",
          Role.OWNER,
          StartExec.class,
          ExecStarted.class,
          "Runs a command as a session's agent would: in its folder, its environment and its sandbox. It has no terminal, and `input` is all of its standard input. It ends with the gateway, or when nobody has read from it for a minute.");

  public static final Operation<ReadExec, ExecOutput> READ_EXEC =
      new Operation<>(
          "exec.read",
          Role.OWNER,
          ReadExec.class,
          ExecOutput.class,
          "Returns what a command has printed since the last call, and waits up to a second for something. With `stop`, it first ends the command. The last result has the `exitCode`.");

  public static final int MAX_INPUT_BYTES = 1 << 20;

  private SandboxOperations() {}

  public record ReadSandbox(@Nullable String sessionId) {}

  /**
   * What confines agents.
   *
   * @param sandbox absent if nothing can, and so no session starts
   * @param gaps what it leaves open, a sentence for each
   * @param remedy the command that gives this machine a better one
   */
  public record SandboxInfo(
      @Nullable SandboxKind sandbox,
      List<String> gaps,
      @Nullable String remedy,
      List<PlacedGrant> grants) {}

  /**
   * A grant, for one session, for one agent or profile, or with neither for all.
   *
   * @param configured whether it is from stayline.toml, and so cannot be revoked here
   */
  public record PlacedGrant(
      Grant.Right access,
      String path,
      @Nullable String sessionId,
      @Nullable String agent,
      boolean configured) {}

  public record ChangeGrant(
      Grant.Right access, String path, @Nullable String sessionId, @Nullable String agent) {
    public ChangeGrant {
      var _ = new Grant(access, path);
      if (sessionId != null && agent != null) {
        throw ErrorCode.INVALID_PARAMS.because("Give 'sessionId' or 'agent', not both");
      }
    }
  }

  public record StartExec(String sessionId, List<String> command, @Nullable String input)
      implements AboutSession {
    public StartExec {
      if (command.isEmpty() || command.stream().anyMatch(word -> word.contains("\0"))) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'command' is a program and its arguments, with no zero byte");
      }
      if (input != null && input.getBytes(UTF_8).length > MAX_INPUT_BYTES) {
        throw ErrorCode.TOO_LARGE.because("'input' may have up to 1 MiB");
      }
    }
  }

  /** What confines the command, and what it is then known by. */
  public record ExecStarted(String execId, SandboxKind sandbox) {}

  public record ReadExec(String sessionId, String execId, @Nullable Boolean stop)
      implements AboutSession {}

  /**
   * What the gateway itself has to say is in {@code stderr} too, on lines that start with its name.
   */
  public record ExecOutput(String stdout, String stderr, @Nullable Integer exitCode) {}
}
