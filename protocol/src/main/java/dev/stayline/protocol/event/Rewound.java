package dev.stayline.protocol.event;

import java.util.ArrayList;
import java.util.List;

/**
 * The events that a rewind has taken out of the conversation. A stored format.
 *
 * @param from the first of them
 * @param to the rewind's own event, which follows the last of them
 */
public record Rewound(long from, long to) {
  public boolean holds(long seq) {
    return from <= seq && seq < to;
  }

  public static boolean anyHolds(List<Rewound> spans, long seq) {
    return spans.stream().anyMatch(span -> span.holds(seq));
  }

  /**
   * Returns those of a session's rewinds that still count, oldest first. A rewind whose own event
   * has been rewound does not, which is how one is undone.
   */
  public static List<Rewound> inForce(List<Rewound> all) {
    List<Rewound> counting = new ArrayList<>();
    for (Rewound span : all.reversed()) {
      if (counting.isEmpty() || span.to() < counting.getLast().from()) {
        counting.add(span);
      }
    }
    return List.copyOf(counting.reversed());
  }
}
