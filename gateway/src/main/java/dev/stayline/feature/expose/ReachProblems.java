package dev.stayline.feature.expose;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.Reporting;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Puts a failing certificate or way in into the inbox. One that is dismissed comes back the next
 * day if it still fails.
 */
final class ReachProblems implements Reporting.Problems {
  private static final long DAY_MILLIS = 24 * 3_600_000;

  private final Core core;
  private final Exposures exposures;

  /** When each item was dismissed. */
  private final Map<String, Long> dismissed = new ConcurrentHashMap<>();

  ReachProblems(Core core, Exposures exposures) {
    this.core = core;
    this.exposures = exposures;
  }

  @Override
  public Stream<InboxItem> list() {
    long now = core.time().wallMillis();
    return Stream.concat(
            exposures
                .certificates()
                .flatMap(certificate ->
                    certificate
                        .failingSince()
                        .map(since ->
                            item(certificate.domain, since, "Certificate", certificate.check()))
                        .stream()),
            exposures
                .checkOfWay()
                .filter(check -> check.health() != GatewayOperations.Health.OK)
                .map(check -> item("way", Instant.ofEpochMilli(now), "Remote access", check))
                .stream())
        .filter(item -> now - dismissed.getOrDefault(item.itemId(), 0L) > DAY_MILLIS);
  }

  private static InboxItem item(String id, Instant at, String title, Check check) {
    return InboxItem.problem(
        "reach:" + id,
        at.toString(),
        title,
        check.message() + ". " + check.remedy() + ".",
        "#/settings");
  }

  @Override
  public CompletableFuture<None> dismiss(String itemId) {
    if (list().anyMatch(item -> item.itemId().equals(itemId))) {
      dismissed.put(itemId, core.time().wallMillis());
    }
    return completedFuture(None.NONE);
  }
}
