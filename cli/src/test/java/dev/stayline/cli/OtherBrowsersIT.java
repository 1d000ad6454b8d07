package dev.stayline.cli;

import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The main journey in Firefox and WebKit, on a network that has only loopback. */
@Tag("long")
class OtherBrowsersIT {
  @Test
  void theMainJourneyWorksInEach() throws Exception {
    Installation.require(
        Installation.works("hash firefox-esr geckodriver WebKitWebDriver xvfb-run"),
        "This test needs `firefox-esr`, `geckodriver`, `WebKitWebDriver` and `xvfb-run` on PATH");
    ThirdPartyClientsIT.run(
        "browsers",
        Stream.concat(ThirdPartyAgentsIT.OFFLINE.stream(), Stream.of("xvfb-run", "-a"))
            .toArray(String[]::new));
  }
}
