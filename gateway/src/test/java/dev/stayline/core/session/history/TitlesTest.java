package dev.stayline.core.session.history;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TitlesTest {
  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      textBlock =
          """
          fix the login bug                                          => fix the login bug
          Hi, could you please fix the login bug?                    => Fix the login bug
          Hello!¶¶# Dark mode for the settings¶It should follow.     => Dark mode for the settings
          ```¶TypeError: x is undefined¶```¶Why does the build fail? => Why does the build fail?
          Move the cache to Redis. Keep the old keys readable, and add a migration. => Move the cache to Redis
          /review                                                    => /review
          """)
  void aTitleSaysWhatTheTaskIs(String prompt, String title) {
    assertThat(Titles.from(prompt.replace('¶', '\n'))).isEqualTo(title);
  }
}
