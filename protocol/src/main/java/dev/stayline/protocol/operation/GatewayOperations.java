package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on the gateway itself, its agents and its devices. */
public final class GatewayOperations {
  public static final Operation<None, None> PING =
      new Operation<>("gateway.ping", Role.OBSERVER, None.class, None.class, "Answers at once.");

  public static final Operation<None, GatewayStatus> STATUS =
      new Operation<>(
          "gateway.status",
          Role.OBSERVER,
          None.class,
          GatewayStatus.class,
          "Describes the running gateway.");

  public static final Operation<StopGateway, GatewayStopping> STOP =
      new Operation<>(
          "gateway.stop",
          Role.OWNER,
          StopGateway.class,
          GatewayStopping.class,
          "Stops the gateway. Agents go on running unless `agents` is true.");

  public static final Operation<None, AgentList> AGENTS =
      new Operation<>(
          "agent.list",
          Role.OBSERVER,
          None.class,
          AgentList.class,
          "Lists the agents that are ready, and how to install the others.");

  public static final Operation<CreateToken, IssuedToken> CREATE_TOKEN =
      new Operation<>(
          "token.create",
          Role.OWNER,
          CreateToken.class,
          IssuedToken.class,
          "Makes a device and its token, which is shown only this once. The default role is owner.");

  private GatewayOperations() {}

  /** The boot id is new at every start. */
  public record GatewayStatus(
      String version, String bootId, long pid, String url, String startedAt, int runningAgents) {}

  public record StopGateway(@Nullable Boolean agents) {}

  public record GatewayStopping(long pid, int agentsEnded, int agentsLeftRunning) {}

  public record AgentList(List<AgentInfo> agents, String defaultAgent) {}

  /**
   * One kind of agent.
   *
   * @param ready whether its executable was found
   * @param version known once it has been started
   * @param hint what to do if it is not ready
   */
  public record AgentInfo(
      String name,
      String title,
      boolean ready,
      @Nullable String executable,
      @Nullable String version,
      @Nullable String hint) {}

  public record CreateToken(String name, @Nullable Role role) {
    public CreateToken {
      if (name.isBlank() || name.length() > 100) {
        throw ErrorCode.INVALID_PARAMS.because("'name' must be 1 to 100 characters");
      }
    }
  }

  public record IssuedToken(String deviceId, String name, Role role, String token) {}
}
