package dev.stayline.cli;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real coding agents against a scripted model. */
class ThirdPartyAgentsIT {
  private static final Path KIT = Installation.KIT.resolve("real-agents");
  static final List<String> OFFLINE =
      List.of("unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh");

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
  @ValueSource(strings = {"real-suite", "real-history", "real-limits", "real-providers"})
  void theyWorkAsTheyComeAndBehindTheModelBridge(String suite) throws Exception {
    ThirdPartyClientsIT.run(suite, OFFLINE.toArray(String[]::new));
  }

  @Test
  @Tag("long")
  void theyTellEditorsTheSameThroughTheGatewayAsDirectly() throws Exception {
    ThirdPartyClientsIT.run("real-agents", OFFLINE.toArray(String[]::new));
  }

  @Test
  @Tag("long")
  void aTaskIsShippedFromTheCommand() throws Exception {
    Installation.require(
        Installation.works("hash gh glab"), "This test needs `gh` and `glab` on PATH");
    ThirdPartyClientsIT.run("ship", OFFLINE.toArray(String[]::new));
  }

  @Test
  void aTaskIsShippedFromAPhone() throws Exception {
    Installation.require(
        Installation.works("command -v chromium"), "This test needs `chromium` on PATH");
    ThirdPartyClientsIT.succeedIn(
        Installation.CHECKOUT.resolve("web"),
        Stream.concat(
                OFFLINE.stream(),
                Stream.of("node_modules/.bin/playwright", "test", "--project", "real"))
            .toList());
  }
}
