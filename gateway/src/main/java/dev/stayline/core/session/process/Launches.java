package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Folders;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.ErrorCode;
import java.util.List;

/** Says how a session's processes are started: with which command, variables and walls. */
public record Launches(
    String sessionId,
    SessionCheckpoint checkpoint,
    Enforcement enforcement,
    Confinement confinement,
    SessionEnvironment environment) {
  /** Says how to start the process that has been decided on. */
  public Launch ofProcess() {
    AgentProcess process = requireNonNull(checkpoint.process);
    if (process.script != null) {
      Folders.Worktree worktree =
          environment
              .folders()
              .worktreeOf(sessionId)
              .orElseThrow(() -> ErrorCode.NOT_FOUND.because("The worktree is not on this host"));
      return confinement.applyTo(
          new Launch(process.script.commandLine(), plainLaunch(process.id).env(), worktree.top()),
          process.id);
    }
    return confinement.applyTo(enforcement.applyTo(plainLaunch(process.id), process), process.id);
  }

  /** Says how to run a command as the agent would. */
  public Launch ofCommand(List<String> command, String processId, boolean confined) {
    Launch plain = plainLaunch(processId);
    Launch agent = confined ? confinement.applyTo(plain, processId) : plain;
    return new Launch(command, agent.env(), agent.cwd(), agent.hookFiles(), agent.confined());
  }

  private Launch plainLaunch(String processId) {
    Launch launch =
        environment
            .agents()
            .launch(checkpoint.agent(), checkpoint.origin.cwd(), sessionId, processId);
    return environment
        .folders()
        .worktreeOf(sessionId)
        .map(worktree -> launch.withDefaults(worktree.variables()))
        .orElse(launch);
  }
}
