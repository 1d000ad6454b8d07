package dev.stayline.ground.tmux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class OutputFilterTest {
  private static final String DRAWN = "a\033[1;38:5:9mü界😀\033[?1049h\033(0\033[2 q\r\n\0337z";
  private static final String QUESTIONS =
      "\033[6n\033[c\033[>0q\033[?u\033[18t\033[?2004$p\033[?2048h\033Z\005\u009b\033]52;c;?\007\033]11;?\033\\\033P$qm\033\\\033ktitle\033\\";

  @Test
  void whatDrawsPassesAndWhatAsksDoesNotHoweverItIsCut() {
    byte[] all = (QUESTIONS + DRAWN + QUESTIONS + "end").getBytes(UTF_8);
    for (int size = 1; size <= all.length; size++) {
      var filter = new OutputFilter();
      var passed = new StringBuilder();
      for (int at = 0; at < all.length; at += size) {
        passed.append(filter.pass(Arrays.copyOfRange(all, at, Math.min(all.length, at + size))));
      }
      assertThat(passed.toString()).as("in pieces of %d", size).isEqualTo(DRAWN + "end");
    }
  }

  @Test
  void droppingOneSequenceMakesNoOther() {
    assertThat(
            new OutputFilter().pass("\033\033[6n[6n \033[6\0n \033\005]0;x\007.".getBytes(UTF_8)))
        .doesNotContain("\033");
  }
}
