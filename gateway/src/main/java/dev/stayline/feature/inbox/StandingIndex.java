package dev.stayline.feature.inbox;

import dev.stayline.ground.store.Store;
import dev.stayline.protocol.operation.Standing;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Finds sessions by how much they need a person. Blocks. */
record StandingIndex(Store store) {
  /** Counts them by rank. */
  int[] counts() {
    int[] counts = new int[Standing.values().length];
    store.read(
        "SELECT standing, count(*) FROM sessions GROUP BY standing",
        row -> counts[row.getInt(1)] = row.getInt(2));
    return counts;
  }

  /** Returns the ids of those with these standings, the most pressing and then the newest first. */
  List<String> first(Collection<Standing> standings, int limit) {
    return store.read(
        "SELECT id FROM sessions WHERE standing IN (%s) ORDER BY standing, updated_at DESC LIMIT ?"
            .formatted(String.join(", ", Collections.nCopies(standings.size(), "?"))),
        row -> row.getString(1),
        Stream.concat(standings.stream().map(Standing::rank), Stream.of(limit)).toArray());
  }
}
