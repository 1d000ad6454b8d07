package dev.stayline.protocol.text;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Lengths of time, for people. */
public final class Durations {
  private Durations() {}

  /** Gives the two largest units, as in "2 h 5 min". */
  public static String inWords(Duration span) {
    long[] amounts = {
      span.toDays(), span.toHoursPart(), span.toMinutesPart(), span.toSecondsPart()
    };
    List<String> units = List.of("d", "h", "min", "s");
    String words =
        IntStream.range(0, amounts.length)
            .dropWhile(i -> amounts[i] <= 0)
            .limit(2)
            .filter(i -> amounts[i] > 0)
            .mapToObj(i -> amounts[i] + " " + units.get(i))
            .collect(joining(" "));
    return words.isEmpty() ? "0 s" : words;
  }
}
