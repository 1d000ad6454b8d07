package dev.stayline.boot;

import static java.util.stream.Collectors.joining;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredLoss;
import dev.stayline.ground.store.sql.SqlStore;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Tells of a loss that has been accepted, for a week, and for as long as it keeps a device
 * suspended.
 */
record LossWarning(SqlStore store) {
  private static final Logger LOG = System.getLogger(LossWarning.class.getName());
  private static final Duration REPORTED_FOR = Duration.ofDays(7);

  void log() {
    StoredLoss.in(store)
        .filter(this::isWorthReporting)
        .ifPresent(loss -> LOG.log(Level.WARNING, "{0}", loss.describe()));
  }

  Optional<Check> check() {
    try {
      return StoredLoss.in(store)
          .filter(this::isWorthReporting)
          .map(loss -> {
            long suspended = suspendedDevices();
            return Check.warning(
                "store",
                Stream.concat(Stream.of(loss.cause()), loss.details().stream())
                    .collect(joining(". ")),
                suspended == 0
                    ? "Check `stayline policy`, whose rules went back too"
                    : "Devices suspended: %d. `stayline devices` lists them, to reinstate or revoke"
                        .formatted(suspended));
          });
    } catch (StoreException toldByTheJournalsCheck) {
      return Optional.empty();
    }
  }

  private boolean isWorthReporting(StoredLoss loss) {
    return suspendedDevices() > 0
        || Instant.ofEpochMilli(loss.at()).plus(REPORTED_FOR).isAfter(Instant.now());
  }

  private long suspendedDevices() {
    return store.devices().stream()
        .filter(device -> device.suspended() && !device.hasEndedAt(Instant.now()))
        .count();
  }
}
