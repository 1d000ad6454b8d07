package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Operation.RunsOn;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Operations for whoever runs the gateway. */
@OperationGroup.Listed(as = "upkeep")
public final class UpkeepOperations implements OperationGroup {
  public static final Operation<None, Metrics> METRICS =
      new Operation<>(
              "gateway.metrics",
              Role.OBSERVER,
              None.class,
              Metrics.class,
              "Gives this gateway's metrics in Prometheus's text format, as `GET /metrics` does.")
          .on(RunsOn.ANY_HOST_WITHOUT_STORE);

  public static final Operation<None, Reloaded> RELOAD =
      new Operation<>(
          "gateway.reload",
          Role.OWNER,
          None.class,
          Reloaded.class,
          "Reads the configuration again, and names the changes that it has `applied` and those that `needRestart`. A file with a mistake changes nothing.");

  public static final Operation<Prune, Pruned> PRUNE =
      new Operation<>(
          "session.prune",
          Role.OWNER,
          Prune.class,
          Pruned.class,
          "Deletes the sessions that have no process and have had no event for `idleSeconds`. With `dryRun`, only says which. It lists the first 1,000, and names any host that it `skipped` as unreachable.");

  private UpkeepOperations() {}

  public record Metrics(String text) {}

  public record Reloaded(List<String> applied, List<String> needRestart) {}

  public record Prune(Long idleSeconds, @Nullable Boolean closedOnly, @Nullable Boolean dryRun) {
    public Prune {
      if (idleSeconds < 0) {
        throw ErrorCode.INVALID_PARAMS.because("'idleSeconds' must be 0 or more");
      }
    }
  }

  public record Pruned(
      int count, long events, List<SessionSummary> sessions, List<String> skipped) {
    public static final int LISTED = 1000;

    public Pruned plus(Pruned more) {
      return new Pruned(
          count + more.count,
          events + more.events,
          Stream.concat(sessions.stream(), more.sessions.stream()).limit(LISTED).toList(),
          Stream.concat(skipped.stream(), more.skipped.stream()).toList());
    }
  }
}
