package dev.stayline.ground.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShortCommandTest {
  @TempDir Path folder;

  private ShortCommand run(String script, Duration patience) {
    return ShortCommand.run(
        new ProcessBuilder("sh", "-c", script).directory(folder.toFile()), patience);
  }

  @Test
  void aFailureComesWithWhatWasPrinted() {
    assertThat(run("echo not permitted >&2; exit 1", Duration.ofMinutes(1)))
        .isEqualTo(new ShortCommand(false, "not permitted"));
  }

  @Test
  void aStopLeavesTheCommandToEndByItself() throws IOException {
    Path hold = Files.createFile(folder.resolve("hold"));
    Thread.currentThread().interrupt();
    ShortCommand outcome =
        run("while [ -e hold ]; do sleep 0.01; done; : > ended", Duration.ofMinutes(1));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(outcome).isEqualTo(new ShortCommand(false, "it was interrupted"));
    Files.delete(hold);
    Rig.eventually().until(() -> Files.exists(folder.resolve("ended")));
  }
}
