package dev.stayline.cli;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs the Playwright tests of live rooms, with nothing else running. */
class LiveMediaIT {
  @Test
  void pagesSeeAndHearEachOther() throws Exception {
    Installation.require(
        Installation.works("command -v chromium"), "The web app's tests need `chromium` on PATH");
    ThirdPartyClientsIT.succeedIn(
        Installation.CHECKOUT.resolve("web"),
        List.of("node_modules/.bin/playwright", "test", "--project", "live"));
  }
}
