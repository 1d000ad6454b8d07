package dev.stayline.protocol.operation;

import dev.stayline.protocol.Role;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations that install well-known agents on the gateway's machine. */
@OperationGroup.Listed(as = "install")
public final class InstallOperations implements OperationGroup {
  public static final Operation<InstallRef, InstallProgress> START =
      new Operation<>(
          "agent.install",
          Role.OWNER,
          InstallRef.class,
          InstallProgress.class,
          "Begins to install an agent with npm, at the version that this release is tested with, into the gateway's home. It is safe to repeat.");
  public static final Operation<InstallRef, InstallProgress> WATCH =
      new Operation<>(
          "agent.install.get",
          Role.OWNER,
          InstallRef.class,
          InstallProgress.class,
          "Says how far an install is. It waits up to a second for it to end.");

  private InstallOperations() {}

  public record InstallRef(String agent) {}

  /** How an install stands. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum InstallState {
    RUNNING,
    DONE,
    FAILED
  }

  /** The message says what it is doing, or why it failed. */
  public record InstallProgress(String agent, InstallState state, String message) {}
}
