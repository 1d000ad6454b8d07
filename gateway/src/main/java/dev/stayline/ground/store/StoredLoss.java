package dev.stayline.ground.store;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.json.Json;
import java.util.List;
import java.util.Optional;

/**
 * The last time that the store went on from an earlier state, after a restore or a loss of commits.
 * It is a stored format.
 *
 * @param at when it went on, in milliseconds since 1970
 * @param cause what happened, as a sentence with no full stop
 * @param details what is known to be gone
 * @param sessions those known to be lost whole. Clients may hold cursors on their ids
 */
public record StoredLoss(long at, String cause, List<String> details, List<String> sessions) {
  public static final String SETTING = "loss";

  /** Blocks. */
  public static Optional<StoredLoss> in(Store store) {
    return store.setting(SETTING).map(json -> Json.MAPPER.readValue(json, StoredLoss.class));
  }

  public String describe() {
    return cause + "." + details.stream().map(detail -> "\n  " + detail).collect(joining());
  }
}
