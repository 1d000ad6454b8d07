package dev.stayline.cli;

import java.nio.file.Files;
import java.time.Duration;
import java.util.stream.Stream;
import org.hamcrest.Matchers;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real terminal, in which a test runs commands of an installation. */
record Tmux(Installation stayline) implements AfterEachCallback {
  private String tmux(String... arguments) throws Exception {
    return stayline
        .start(
            Stream.concat(
                    Stream.of(
                        "tmux",
                        "-u",
                        "-f",
                        "/dev/null",
                        "-S",
                        stayline.folder.resolve("tmux").toString()),
                    Stream.of(arguments))
                .toList())
        .finish()
        .out();
  }

  void open(String... arguments) throws Exception {
    Installation.require(Installation.works("tmux -V"), "This test needs tmux");
    var terminal =
        Stream.of(
            "new-session",
            "-d",
            "-x",
            "120",
            "-y",
            "60",
            "sh",
            "-c",
            "trap : INT; \"$@\"; echo status $?; exec cat",
            "sh");
    tmux(Stream.concat(terminal, Installation.command(arguments).stream()).toArray(String[]::new));
  }

  String see(String text) {
    return Installation.eventually()
        .pollInterval(Duration.ofMillis(50))
        .until(() -> tmux("capture-pane", "-p"), Matchers.containsString(text));
  }

  void type(String... keys) throws Exception {
    tmux(Stream.concat(Stream.of("send-keys"), Stream.of(keys)).toArray(String[]::new));
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (Files.exists(stayline.folder.resolve("tmux"))) {
      tmux("kill-server");
    }
  }
}
