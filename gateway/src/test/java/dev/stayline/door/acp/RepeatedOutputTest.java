package dev.stayline.door.acp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

class RepeatedOutputTest {
  private final RepeatedOutput repeated = new RepeatedOutput();
  private long seq;

  private boolean hold(String call, String more) {
    String update =
        "{'sessionUpdate':'tool_call_update','toolCallId':'%s','content':[%d]%s}"
            .formatted(call, ++seq, more);
    return repeated.hold(Json.MAPPER.readTree(update.replace('\'', '"')), seq);
  }

  @Test
  void callsThatTakeTurnsAreSummedUnlessAFieldWouldMoveBehindAnothersUpdate() {
    assertThat(List.of(hold("a", ""), hold("b", ",'title':'T'"), hold("b", ""), hold("a", "")))
        .containsOnly(true);
    assertThat(hold("b", "")).isFalse();
    assertThat(repeated.release())
        .extracting(held ->
            held.seq()
                + " "
                + held.update().path("content")
                + Json.text(held.update(), "title", ""))
        .containsExactly("3 [3]T", "4 [4]");
  }

  @Test
  void nothingJoinsACallThatHasEndedAndNullsGoAsTheyAre() {
    assertThat(hold("a", ",'status':'failed'")).isTrue();
    assertThat(hold("a", "")).isFalse();
    assertThat(hold("b", ",'title':null")).isFalse();
  }
}
