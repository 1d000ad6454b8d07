package dev.stayline.ground.git.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LineAuthorsTest {
  /** Each letter is a line, and no text has one twice, so its hunks are beyond doubt. */
  private static List<LineAuthors.Hunk> hunks(String from, String to) {
    List<LineAuthors.Hunk> hunks = new ArrayList<>();
    for (int old = 0, now = 0; old < from.length() || now < to.length(); old++, now++) {
      int oldStart = old;
      int nowStart = now;
      while (old < from.length() && to.indexOf(from.charAt(old)) < 0) {
        old++;
      }
      while (now < to.length() && from.indexOf(to.charAt(now)) < 0) {
        now++;
      }
      if (old > oldStart || now > nowStart) {
        hunks.add(
            new LineAuthors.Hunk(
                new LineAuthors.Range(oldStart, old), new LineAuthors.Range(nowStart, now)));
      }
    }
    return hunks;
  }

  private static String carry(String base, String left, String edited) {
    return LineAuthors.baseWithEdits(
            base.replaceAll("\\w", "$0\n"),
            edited.replaceAll("\\w", "$0\n"),
            hunks(base, left),
            hunks(left, edited),
            hunks(base, edited))
        .replace("\n", "");
  }

  @Test
  void theNewBaseDiffersOnlyByTheLinesThatTheSessionAddedOrRemovedAndThatStillStand() {
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      StringBuilder[] texts = {new StringBuilder(), new StringBuilder(), new StringBuilder()};
      StringBuilder expected = new StringBuilder();
      for (char line = 'a'; line < 'm'; line++) {
        boolean[] in = {random.nextBoolean(), random.nextBoolean(), random.nextBoolean()};
        for (int i = 0; i < 3; i++) {
          texts[i].append(in[i] ? line : "");
        }
        boolean sessionsAndStanding = in[0] != in[1] && in[1] == in[2];
        expected.append((sessionsAndStanding ? in[0] : in[2]) ? line : "");
      }
      assertThat(carry(texts[0].toString(), texts[1].toString(), texts[2].toString()).chars())
          .as("%s, %s, %s", (Object[]) texts)
          .containsExactlyInAnyOrderElementsOf(expected.chars().boxed().toList());
    }
  }

  @Test
  void linesKeepTheirOrder() {
    assertThat(carry("abc", "aXc", "UaXVc")).isEqualTo("UabVc");
  }
}
