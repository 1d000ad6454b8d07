package dev.stayline.protocol.operation;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Operation.RunsOn;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations on the gateway itself, its agents and its devices. */
@OperationGroup.Listed(as = "gateway", critical = true)
public final class GatewayOperations implements OperationGroup {
  public static final Operation<None, None> PING =
      new Operation<>("gateway.ping", Role.OBSERVER, None.class, None.class, "Answers at once.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ANY_HOST_WITHOUT_STORE)
          .openToAgents();

  public static final Operation<None, GatewayStatus> STATUS =
      new Operation<>(
              "gateway.status",
              Role.OBSERVER,
              None.class,
              GatewayStatus.class,
              "Describes the running gateway.")
          .on(RunsOn.ANY_HOST_WITHOUT_STORE);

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
              "Lists the agents that are ready, and how to install the others.")
          .asTool(ToolOffer.reading(Toolset.CORE))
          .openToAgents();

  public static final Operation<CreateToken, IssuedToken> CREATE_TOKEN =
      new Operation<>(
          "token.create",
          Role.OWNER,
          CreateToken.class,
          IssuedToken.class,
          "Makes a device and its token, which is shown only this once. The default role is owner.");

  public static final Operation<None, Capabilities> CAPABILITIES =
      new Operation<>(
              "gateway.capabilities",
              Role.OBSERVER,
              None.class,
              Capabilities.class,
              "Lists what this gateway can do now. The `generation` rises when that changes.")
          .openTo(Guests.SHARE_LINKS)
          .on(RunsOn.ANY_HOST_WITHOUT_STORE)
          .openToAgents();

  public static final Operation<None, Diagnosis> DOCTOR =
      new Operation<>(
          "gateway.doctor",
          Role.OWNER,
          None.class,
          Diagnosis.class,
          "Checks the gateway, and says what to do about anything that is wrong.");

  private GatewayOperations() {}

  public record Capabilities(int protocolVersion, long generation, List<Capability> capabilities) {}

  /** A client that does not know a critical capability's version should not go on. */
  public record Capability(String name, int version, boolean critical, List<String> operations) {}

  /** It is healthy if no check has failed. */
  public record Diagnosis(boolean healthy, List<Check> checks) {}

  public record Check(String name, Health health, String message, @Nullable String remedy) {
    public static Check ok(String name, String message) {
      return new Check(name, Health.OK, message, null);
    }

    public static Check warning(String name, String message, String remedy) {
      return new Check(name, Health.WARNING, message, remedy);
    }
  }

  /** How a check came out. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum Health {
    OK,
    WARNING,
    FAILED
  }

  /**
   * The boot id is new at every start. For an owner, {@code reach} says how the way in and the
   * certificate stand.
   */
  public record GatewayStatus(
      String version,
      String bootId,
      long pid,
      String url,
      String startedAt,
      int runningAgents,
      @Nullable List<Check> reach) {}

  public record StopGateway(@Nullable Boolean agents) {}

  public record GatewayStopping(long pid, int agentsEnded, int agentsLeftRunning) {}

  public record AgentList(List<AgentInfo> agents, String defaultAgent) {}

  /**
   * One kind of agent.
   *
   * @param ready whether its executable was found
   * @param version known once it has been started
   * @param hint what to do if it is not ready
   * @param installs the package that {@code agent.install} would get, if it is missing
   * @param lacksOnlyAdapter whether its own program is there already
   */
  public record AgentInfo(
      String name,
      String title,
      boolean ready,
      @Nullable String executable,
      @Nullable String version,
      @Nullable String hint,
      @Nullable String installs,
      @Nullable Boolean lacksOnlyAdapter) {}

  public record CreateToken(String name, @Nullable Role role) {
    public CreateToken {
      AccessOperations.checkName(name);
    }
  }

  public record IssuedToken(String deviceId, String name, Role role, String token) {}
}
