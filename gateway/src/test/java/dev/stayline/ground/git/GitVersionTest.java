package dev.stayline.ground.git;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GitVersionTest {
  @ParameterizedTest
  @CsvSource({
    "git version 2.34.1, false",
    "git version 2.37.7, false",
    "git version 1.99.0, false",
    "no git at all, false",
    "git version 2.38.0, true",
    "git version 2.39.5 (Apple Git-154), true",
    "git version 3.0.0, true"
  })
  void onlyAGitThatKnowsTheGuardsIsUsed(String says, boolean used, @TempDir Path bin)
      throws Exception {
    Path git = Files.writeString(bin.resolve("git"), "#!/bin/sh\necho '" + says + "'\n");
    assertThat(git.toFile().setExecutable(true)).isTrue();

    assertThat(GitVersion.problem(bin.toString()).orElse("fine"))
        .contains(used ? List.of("fine") : List.of("2.38 or later", says));
  }
}
