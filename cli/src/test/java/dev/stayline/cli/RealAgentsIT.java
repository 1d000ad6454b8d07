package dev.stayline.cli;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real coding agents against a scripted model. */
class RealAgentsIT {
  private static final Path KIT = Installation.KIT.resolve("real-agents");

  @BeforeAll
  static void requireAgents() throws Exception {
    Installation.require(
        Files.isDirectory(KIT.resolve("node_modules")),
        "The real agents are not installed; see testkit/README.md");
    Installation.require(
        Installation.works("node -e 'process.exit(+(parseInt(process.versions.node) < 22))'"),
        "The real agents need Node.js 22 or later on PATH");
    Installation.require(
        Installation.works("unshare -rn ip link set lo up"),
        "The real agents are kept off the network with `unshare` and `ip`, which do not work here");
  }

  /** The gateway, the model and the agents share a network that has only loopback. */
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  @ParameterizedTest
  @ValueSource(strings = {"real-suite", "real-agents", "real-providers"})
  void theyWorkAsTheyComeBehindEditorsAndBehindTheModelBridge(String suite) throws Exception {
    ThirdPartyClientsIT.run(
        suite, "unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh");
  }
}
