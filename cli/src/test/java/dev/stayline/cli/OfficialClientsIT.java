package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.Json;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the test kit's suites in which other people's clients use the built jar. */
class OfficialClientsIT {
  @ParameterizedTest
  @ValueSource(strings = {"acp", "bridge", "mcp", "builtin", "voice", "rooms", "releases"})
  void theOfficialClientsPass(String suite) throws Exception {
    run(suite);
  }

  static void run(String suite, String... wrapper) throws Exception {
    runSuite(
        Stream.concat(
                Stream.of(wrapper),
                Stream.of(
                    "node",
                    "--test",
                    "--test-force-exit",
                    "--test-reporter=spec",
                    "clients/" + suite + ".test.mjs"))
            .toList());
  }

  static void runSuite(List<String> command) throws Exception {
    Installation.require(
        Files.isDirectory(Installation.KIT.resolve("node_modules/@agentclientprotocol")),
        "The official clients are not installed; run `npm ci` in testkit");
    var node =
        new ProcessBuilder(command).directory(Installation.KIT.toFile()).redirectErrorStream(true);
    node.environment().put("STAYLINE_COMMAND", Json.tree(Installation.command()).toString());
    Process tests = node.start();
    String report = new String(tests.getInputStream().readAllBytes(), UTF_8);
    assertThat(tests.waitFor()).as(report).isZero();
    assertThat(report).containsPattern("pass [1-9]");
  }
}
