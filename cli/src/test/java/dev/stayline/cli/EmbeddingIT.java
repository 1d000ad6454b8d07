package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class EmbeddingIT {
  @RegisterExtension final Installation stayline = new Installation();

  @Test
  void stdioStartsAGatewayThatOutlivesItAndAnswersWhatWasPipedIn() throws Exception {
    var first =
        stayline.pipeToProcess("{\"id\":1,\"method\":\"gateway.status\"}".getBytes(UTF_8), "stdio");
    assertThat(first.status()).isZero();
    assertThat(stayline.run("call", "gateway.status").json().path("bootId"))
        .isEqualTo(first.json().at("/result/bootId"));
  }

  @Test
  void aPrivateGatewayEndsWithItsAgentsWhenItsInputCloses() throws Exception {
    var embedded = stayline.start("stdio", "--private");
    var input = embedded.process().outputWriter(UTF_8);
    input
        .append(
            "{\"id\":1,\"method\":\"session.create\",\"params\":{\"agent\":\"probe\",\"cwd\":\"/\"}}\n")
        .flush();
    Installation.eventually().until(() -> embedded.out().endsWith("\n"));
    // A call that is never answered must not keep it alive.
    input.append(
        "{\"id\":3,\"method\":\"process.start\",\"params\":{\"processId\":\"p\",\"agent\":\"probe\",\"cwd\":\"/\"}}\n");
    input
        .append(
            "{\"id\":4,\"method\":\"process.call\",\"params\":{\"processId\":\"p\",\"id\":1,\"method\":\"session/prompt\",\"params\":{\"prompt\":[{\"text\":\"hang\"}]}}}\n")
        .flush();
    Installation.eventually().until(() -> embedded.out().contains("\"id\":3"));
    input.append("{\"id\":2,\"method\":\"process.list\"}\n").close();

    var outcome = embedded.finish();

    assertThat(outcome.status()).isZero();
    long pid =
        Json.MAPPER
            .readTree(
                outcome
                    .out()
                    .lines()
                    .filter(line -> line.contains("\"processes\""))
                    .findFirst()
                    .orElseThrow())
            .at("/result/processes/0/footprint/pid")
            .longValue();
    assertThat(ProcessHandle.of(pid).flatMap(process -> process.info().commandLine())).isEmpty();
    assertThat(stayline.home.folder().toFile().list())
        .as("the user's own home is only read")
        .containsExactly("stayline.toml");
  }

  /** The stand-in for ssh checks its arguments, and runs the command here on the test's home. */
  @Test
  void commandsReachAGatewayThroughSshOrAUrl() throws Exception {
    Path ssh = Files.createDirectory(stayline.folder.resolve("bin")).resolve("ssh");
    Files.writeString(
        ssh,
        """
        #!/bin/sh
        case "$*" in *'-- ssh://me@far:2222 stayline stdio') ;; *) exit 255 ;; esac
        STAYLINE_HOME='%s' exec '%s'
        """
            .formatted(stayline.home.folder(), String.join("' '", Installation.command("stdio"))));
    assertThat(ssh.toFile().setExecutable(true)).isTrue();
    List<String> elsewhere =
        List.of(
            "env",
            "STAYLINE_HOME=" + stayline.folder.resolve("unused"),
            "PATH=" + ssh.getParent() + ":" + System.getenv("PATH"));

    assertThat(run(elsewhere, "--gateway", "ssh://me@far:2222", "run", "-a", "probe", "from afar"))
        .isEqualTo("from afar\n");
    String token =
        run(elsewhere, "token", "create", "laptop", "--gateway", "ssh://me@far:2222").strip();
    String url = stayline.run("call", "gateway.status").json().path("url").stringValue();
    assertThat(
            run(
                Stream.concat(
                        elsewhere.stream(),
                        Stream.of("STAYLINE_TOKEN=" + token, "STAYLINE_GATEWAY=" + url))
                    .toList(),
                "log"))
        .contains("> from afar");
    assertThat(run(elsewhere, "stop", "--gateway", "ssh://me@far:2222")).contains("has stopped");
    Installation.eventually().until(() -> Files.notExists(stayline.home.addressFile()));
  }

  private String run(List<String> prefix, String... arguments) throws Exception {
    var outcome =
        stayline
            .start(
                Stream.concat(prefix.stream(), Installation.command(arguments).stream()).toList())
            .finish();
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome.out();
  }

  @Test
  void doctorSaysWhatIsWrongAndWhatToDo() throws Exception {
    var down = stayline.run("doctor");
    assertThat(down.status()).isEqualTo(1);
    assertThat(down.out()).contains("failed   gateway: No gateway is running", "stayline serve");
    stayline.serve();
    assertThat(stayline.run("doctor", "--json").json().path("healthy").booleanValue()).isTrue();
    Files.writeString(stayline.home.configFile(), "[limit]\n");
    assertThat(stayline.run("doctor").out())
        .contains("stayline.toml:1: limit: unknown key", "ok       journal");
  }

  @Test
  void theExampleRunsAsItsPageSays() throws Exception {
    stayline.serve();
    var example =
        stayline.start(
            List.of(
                Installation.command().getFirst(),
                "-cp",
                Installation.JAR.toString(),
                Installation.CHECKOUT
                    .resolve("examples/src/main/java/dev/stayline/example/Ask.java")
                    .toString(),
                "probe",
                "hello"));
    assertThat(example.finish().out()).isEqualTo("hello\n[end_turn]\n");
  }
}
