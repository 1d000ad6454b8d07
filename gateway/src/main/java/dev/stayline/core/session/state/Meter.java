package dev.stayline.core.session.state;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import dev.stayline.protocol.operation.Quota;
import dev.stayline.protocol.operation.Spent;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/** What {@code Metering} remembers. A stored format. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class Meter {
  private static final int KEPT_CONTEXTS = 16;

  /** The running cost that the agent last reported, for each of its own sessions. */
  public LinkedHashMap<String, Double> reported = new LinkedHashMap<>();

  /** Not yet in a record: what the agent has said, and what the model bridge has counted. */
  public Spent told = Spent.NOTHING;

  public Spent bridged = Spent.NOTHING;

  public @Nullable Quota quota;
  public @Nullable Spent total;

  /** Returns the cost that was noted before, if any was. */
  public @Nullable Double noteCost(String agentSessionId, double amount) {
    Double before = reported.put(agentSessionId, amount);
    if (reported.size() > KEPT_CONTEXTS) {
      reported.pollFirstEntry();
    }
    return before;
  }
}
