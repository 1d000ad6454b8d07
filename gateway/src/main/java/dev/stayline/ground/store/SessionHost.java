package dev.stayline.ground.store;

import dev.stayline.protocol.operation.SessionSummary;
import org.jspecify.annotations.Nullable;

/** The host that a session belongs to, and whether that holds its lease. */
public record SessionHost(String hostName, boolean here, boolean live) {
  public static SessionSummary mark(SessionSummary summary, @Nullable SessionHost where) {
    return where == null ? summary : summary.on(where.hostName, !where.here && !where.live);
  }
}
