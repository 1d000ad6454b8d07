package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the test kit's suites in which other people's clients use the built jar. */
class ThirdPartyClientsIT {
  @ParameterizedTest
  @ValueSource(strings = {"acp", "bridge", "mcp", "builtin", "providers", "releases"})
  void theOfficialClientsPass(String suite) throws Exception {
    run(suite);
  }

  @ParameterizedTest
  @ValueSource(strings = {"rooms", "voice"})
  @Tag("long")
  void theClientsOfLiveMediaPass(String suite) throws Exception {
    run(suite);
  }

  @Test
  void otherDevicesReachTheGateway() throws Exception {
    Installation.require(
        Installation.works("hash pebble ssh && test -x /usr/sbin/sshd"),
        "This test needs Pebble, and OpenSSH's client and server");
    run("expose");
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
    assertThat(succeedIn(Installation.KIT, command)).containsPattern("pass [1-9]");
  }

  /** Returns a suite's report. If the test's time runs out, the suite's processes are ended. */
  static String succeedIn(Path folder, List<String> command) throws Exception {
    Path file = Files.createTempFile("stayline-report", ".txt");
    var builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(file.toFile());
    builder.environment().put("STAYLINE_COMMAND", Json.tree(Installation.command()).toString());
    builder.environment().put("SUITES", Installation.LONG ? "whole" : "short");
    Process tests = builder.start();
    try {
      int status = tests.waitFor();
      String report = new String(Files.readAllBytes(file), UTF_8);
      assertThat(status).as(report).isZero();
      return report;
    } finally {
      tests.descendants().toList().forEach(ProcessHandle::destroy);
      tests.destroy();
      Files.delete(file);
    }
  }
}
