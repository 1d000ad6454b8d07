package dev.stayline.protocol.operation;

import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Operation.RunsOn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on the gateways that share a PostgreSQL store. */
@OperationGroup.Listed(as = "hosts")
public final class HostOperations implements OperationGroup {
  public static final Operation<None, HostList> LIST =
      new Operation<>(
          "cluster.hosts",
          Role.OBSERVER,
          None.class,
          HostList.class,
          "Lists the hosts that share this gateway's store. With SQLite there are none.");

  public static final Operation<DrainHost, None> DRAIN =
      new Operation<>(
          "cluster.drain",
          Role.OWNER,
          DrainHost.class,
          None.class,
          "Stops placing sessions on a host, and makes its `/readyz` fail. Its sessions go on. With `draining` false, undoes that.");

  public static final Operation<AskFit, Fit> FIT =
      new Operation<>(
          "cluster.fit",
          Role.DRIVER,
          AskFit.class,
          Fit.class,
          "Says whether this gateway could start an agent in a folder now, and if not, why.");

  public static final Operation<None, None> SYNC =
      new Operation<>(
              "cluster.sync",
              Role.OWNER,
              None.class,
              None.class,
              "Returns once this gateway knows all that the other hosts have stored so far. Hosts call it on one another.")
          .on(RunsOn.ANY_HOST_WITHOUT_STORE);

  public static final Operation<MoveSession, SessionDetail> MOVE =
      new Operation<>(
          "session.move",
          Role.OWNER,
          MoveSession.class,
          SessionDetail.class,
          "Gives a session that has no process, or whose host is unreachable, to another host: by default this one. A turn under way is recorded as interrupted. Files do not move, and the host must have the agent and the folder unless `force` is true.");

  private HostOperations() {}

  public record HostList(List<HostInfo> hosts) {}

  /**
   * One host.
   *
   * @param current whether it is the one that answers
   * @param rooms whether it runs the rooms of all
   * @param busy how many of its agents are starting or in a turn
   */
  public record HostInfo(
      String name,
      String version,
      boolean reachable,
      boolean draining,
      boolean current,
      boolean rooms,
      int runningAgents,
      int busy) {}

  public record DrainHost(String host, @Nullable Boolean draining) {}

  public record AskFit(String agent, String cwd) {}

  /**
   * It fits if there is no {@code refusal}. Its {@code load} is the share of {@code running_agents}
   * in use, in millionths.
   */
  public record Fit(@Nullable Failure refusal, int load) {}

  public record MoveSession(String sessionId, @Nullable String host, @Nullable Boolean force)
      implements AboutSession {}
}
