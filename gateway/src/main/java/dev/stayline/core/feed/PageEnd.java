package dev.stayline.core.feed;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.event.Event;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Moves the end of a page of events out of the middle of a message. */
final class PageEnd {
  /** For most pages, the end of the message is within this many further events. */
  private static final int FIRST_LOOK_AHEAD = 128;

  /** A message that lies on both sides of the end: its first and last place in reading order. */
  private record Span(int first, int last) {}

  private PageEnd() {}

  /**
   * Returns the page with the whole of the message at its end or, if that makes more than {@code
   * max} events, with none of it. A message that no page could hold stays cut.
   *
   * @param page in the order of reading, which is newest first when going backwards
   * @param beyond reads up to so many of the events that follow, in the same order
   */
  static List<Event> onWholeMessage(List<Event> page, int max, IntFunction<List<Event>> beyond) {
    int lookAhead = Math.min(FIRST_LOOK_AHEAD, max);
    List<Event> events = joined(page, beyond.apply(lookAhead));
    Span cut = spanAt(page.size(), events);
    if (cut.last() >= page.size() + lookAhead / 2 && lookAhead < max) {
      events = joined(page, beyond.apply(max));
      cut = spanAt(page.size(), events);
    }
    if (cut.last() < max) {
      return events.subList(0, cut.last() + 1);
    }
    return cut.first() > 0 && cut.last() - cut.first() < max ? page.subList(0, cut.first()) : page;
  }

  private static List<Event> joined(List<Event> page, List<Event> beyond) {
    List<Event> all = new ArrayList<>(page);
    all.addAll(beyond);
    return all;
  }

  /** Messages that overlap count as one. If none is cut, it ends just before {@code end}. */
  private static Span spanAt(int end, List<Event> events) {
    boolean backwards = events.getFirst().seq() > events.getLast().seq();
    Conversation conversation = new Conversation(Conversation.Keep.only());
    Map<Long, Integer> latest = new HashMap<>();
    boolean[] joinedToPrevious = new boolean[events.size() + 1];
    for (int n = 0; n < events.size(); n++) {
      int at = backwards ? events.size() - 1 - n : n;
      if (conversation.add(events.get(at)) instanceof Change.Said said) {
        int before = requireNonNullElse(latest.put(said.message(), at), at);
        Arrays.fill(joinedToPrevious, Math.min(at, before) + 1, Math.max(at, before) + 1, true);
      }
    }
    int first = end;
    int last = end - 1;
    while (joinedToPrevious[first]) {
      first--;
    }
    while (joinedToPrevious[last + 1]) {
      last++;
    }
    return new Span(first, last);
  }
}
