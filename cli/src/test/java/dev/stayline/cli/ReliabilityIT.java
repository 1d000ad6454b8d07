package dev.stayline.cli;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The short form of the fault run, on the built jar. */
class ReliabilityIT {
  @Test
  @Tag("long")
  void nothingIsLostThroughKills() throws Exception {
    thePromisesHold("kills");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"disk", "damage", "strain", "soak"})
  void thePromisesHold(String suite) throws Exception {
    Installation.require(
        Installation.works("unshare -rmn ip link set lo up && command -v cc && command -v prlimit"),
        "The fault run needs Linux, with `unshare`, `ip`, `prlimit` and a C compiler");
    Installation.require(
        Installation.works("node -e 'process.exit(+!process.features.typescript)'"),
        "The fault run needs Node.js 22.18 or later on PATH");
    ThirdPartyClientsIT.runSuite(List.of("env", "FAULTS=short", "../bench/faults", suite));
  }
}
