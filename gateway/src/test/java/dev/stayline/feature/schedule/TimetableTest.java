package dev.stayline.feature.schedule;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimetableTest {
  private static Timetable of(String cron, String zone) {
    return Timetable.of(
        new ScheduleSpec("n", cron, null, zone, "a", "/", null, null, null, "t", null, null));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 9 * * 1-5   | Europe/Paris  | 2027-01-01T08:00:00Z | 01-04T08:00 01-05T08:00 01-06T08:00
          30 2 * * *    | Europe/Paris  | 2027-03-27T12:00:00Z | 03-28T01:30 03-29T00:30 03-30T00:30
          30 2 * * *    | Europe/Paris  | 2027-03-28T01:10:00Z | 03-28T01:30 03-29T00:30 03-30T00:30
          30 2 * * *    | Europe/Paris  | 2027-10-30T12:00:00Z | 10-31T00:30 11-01T01:30 11-02T01:30
          30 * * * *    | Europe/Paris  | 2027-10-31T00:00:00Z | 10-31T00:30 10-31T01:30 10-31T02:30
          0 * * * *     | Europe/Paris  | 2027-03-27T23:30:00Z | 03-28T00:00 03-28T01:00 03-28T02:00
          @daily        | asia/kolkata  | 2027-01-01T00:00:00Z | 01-01T18:30 01-02T18:30 01-03T18:30
          0  0 * * sun  | UTC           | 2027-01-01T00:00:00Z | 01-03T00:00 01-10T00:00 01-17T00:00
          0 0 * * 7     | UTC           | 2027-01-01T00:00:00Z | 01-03T00:00 01-10T00:00 01-17T00:00
          0 0 13 * 5    | UTC           | 2027-01-02T00:00:00Z | 01-08T00:00 01-13T00:00 01-15T00:00
          0 0 31 * *    | UTC           | 2027-01-01T00:00:00Z | 01-31T00:00 03-31T00:00 05-31T00:00
          * * * * *     | UTC           | 2027-01-01T00:00:00.500Z | 01-01T00:01 01-01T00:02 01-01T00:03
          """)
  void eachTimeComesOnceThroughChangesOfTheClocks(
      String cron, String zone, Instant start, String expected) {
    Timetable times = of(cron, zone);
    assertThat(
            Stream.iterate(start, last -> times.after(last).orElseThrow())
                .skip(1)
                .limit(3)
                .map(Instant::toString)
                .collect(joining(" ")))
        .isEqualTo(expected.replaceAll("\\S+", "2027-$0:00Z"));
  }

  @Test
  void timesAreSaidInWordsAndMistakesAreNamed() {
    assertThat(of("0 3 * * *", "UTC").inWords()).isEqualTo("every day at 03:00 (UTC)");
    assertThat(of("0 9 * * 1-5", "UTC").inWords())
        .isEqualTo("at 09:00 from Monday to Friday (UTC)");
    assertThat(of("30 8 * * 1", "UTC").inWords()).isEqualTo("at 08:30 on Monday (UTC)");
    assertThat(of("*/15 * * * *", "UTC").inWords()).isEqualTo("every 15 minutes (UTC)");
    assertThat(of("0 0 30 2 *", "UTC").after(Instant.EPOCH)).isEmpty();
    for (String wrong :
        List.of("0 25 * * *", "* * * *", "0 0 9 * * 1", "nightly", "*/0 * * * *", "")) {
      assertThat(Rig.refusal(() -> of(wrong, "UTC"))).as(wrong).hasMessageContaining("five fields");
    }
  }
}
