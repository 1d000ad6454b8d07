package dev.stayline.protocol.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OneLineTest {
  @Test
  void everyKindOfLineBreakBecomesOneSpace() {
    assertThat(OneLine.of(" a\r\nb\u0085c\u2028d\u2029e\u000bf\fg\t h\n"))
        .isEqualTo("a b c d e f g h");
  }

  @Test
  void nothingIsLeftThatATerminalWouldActOn() {
    assertThat(OneLine.of("\u001b[2J\u001b[31mred\u001b]0;window\u0007 \u202etxt"))
        .isEqualTo("red txt");
    assertThat(OneLine.of("cut\u001b]52;c;\u009b6n\u0000")).isEqualTo("cut ]52;c; 6n");
  }

  @Test
  void ordinaryTextInAnyScriptStaysAsItIs() {
    String title = "Größe 日本語 שלום 👩\u200d💻 [31m";
    assertThat(OneLine.of(title)).isEqualTo(title);
  }
}
