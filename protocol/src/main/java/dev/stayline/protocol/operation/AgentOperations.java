package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.EnumNaming;

/**
 * Operations on what an agent offers beyond a conversation: its abilities, logins and extensions.
 */
@OperationGroup.Listed(as = "agents")
public final class AgentOperations implements OperationGroup {
  public static final Operation<DescribeAgent, AgentDescription> DESCRIBE =
      new Operation<>(
              "agent.describe",
              Role.OBSERVER,
              DescribeAgent.class,
              AgentDescription.class,
              "Says what an agent can do. Without `agent`, it describes the default one. If it has not run yet, a driver's call starts it for up to 10 s to ask. A share link always gets its session's agent.")
          .openTo(Guests.SHARE_LINKS)
          .openToAgents();

  public static final Operation<LogIn, None> LOG_IN =
      new Operation<>(
              "agent.login",
              Role.OWNER,
              LogIn.class,
              None.class,
              "Logs an agent in, for all of its sessions, by a method that needs no terminal. What the agent asks meanwhile is sent to the calling connection as `elicitation/create`. `login.start` does the same with any method, and needs no connection.")
          .waitingForEver();

  public static final Operation<LogOut, None> LOG_OUT =
      new Operation<>(
          "agent.logout",
          Role.OWNER,
          LogOut.class,
          None.class,
          "Logs an agent out. Running processes may keep theirs until they sleep.");

  public static final Operation<CallAgent, AgentReply> CALL =
      new Operation<>(
              "session.call",
              Role.DRIVER,
              CallAgent.class,
              AgentReply.class,
              "Sends the session's agent an ACP extension method, whose name starts with `_`, and wakes it if need be. A `sessionId` among the `params` becomes the agent's own. A `notification` is not answered.")
          .waitingForEver();

  /**
   * ACP's own methods that pass as extensions do, since they change nothing that a session tracks.
   */
  private static final Set<String> PASSED_ON = Set.of("tool_call/cancel", "terminal/cancel");

  private static final int MAX_METHOD = 200;

  private AgentOperations() {}

  public static boolean isPassedOn(String method) {
    return (method.startsWith("_") && method.length() <= MAX_METHOD) || PASSED_ON.contains(method);
  }

  public record DescribeAgent(@Nullable String agent) {}

  /** What an agent may or may not be able to do. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum Feature {
    IMAGES,
    AUDIO,
    EMBEDDED_CONTEXT,
    MCP_HTTP,
    MCP_SSE,
    LOGOUT
  }

  /**
   * An agent as the caller may use it. One that could not be asked has no name and no features.
   *
   * @param role the caller's
   * @param logins empty unless the caller is an owner
   * @param meta the {@code _meta} of the agent's handshake, which with {@code capabilityMeta}
   *     announces its extensions
   */
  public record AgentDescription(
      String agent,
      Role role,
      @Nullable String name,
      @Nullable String version,
      List<Feature> features,
      List<LoginMethod> logins,
      @Nullable JsonNode meta,
      @Nullable JsonNode capabilityMeta) {}

  /**
   * A way to log in.
   *
   * @param terminal whether a person must run the agent's command, with these {@code arguments} and
   *     the variables in {@code env} added
   */
  public record LoginMethod(
      String id,
      String name,
      @Nullable String description,
      boolean terminal,
      List<String> arguments,
      @Nullable JsonNode env) {}

  public record LogIn(String agent, String methodId) {}

  public record LogOut(String agent) {}

  public record CallAgent(
      String sessionId, String method, @Nullable JsonNode params, @Nullable Boolean notification)
      implements AboutSession {
    public CallAgent {
      if (!isPassedOn(method)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'method' must start with _ and have at most %d characters", MAX_METHOD);
      }
    }
  }

  public record AgentReply(@Nullable JsonNode result) {}
}
