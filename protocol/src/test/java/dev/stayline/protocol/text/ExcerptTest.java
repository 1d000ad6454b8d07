package dev.stayline.protocol.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ExcerptTest {
  @Test
  void everyCutIsMarked() {
    assertThat(Excerpt.of("one\n two", 7)).isEqualTo("one two");
    assertThat(Excerpt.of("one two", 6)).isEqualTo("one t…");
    assertThat(Excerpt.of("one" + " ".repeat(100) + "two", 7)).isEqualTo("one…");
    assertThat(Excerpt.markedEnd("one two", 3)).isEqualTo("…two");
    assertThat(Excerpt.markedEnd("two", 3)).isEqualTo("two");
  }

  @Test
  void noCharacterIsHalved() {
    assertThat(Excerpt.of("😀😀😀", 2)).isEqualTo("😀…");
    assertThat(Excerpt.of(" ".repeat(15) + "😀", 2)).isEqualTo("…");
    assertThat(Excerpt.end("😀😀", 3)).isEqualTo("😀");
    assertThat(Excerpt.end("", 3)).isEmpty();
  }
}
