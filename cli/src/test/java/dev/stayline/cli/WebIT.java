package dev.stayline.cli;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the web app's Playwright tests, which start the built jar themselves. */
class WebIT {
  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void theAppWorksInChromium() throws Exception {
    Installation.require(
        Installation.works("command -v chromium"), "The web app's tests need `chromium` on PATH");
    ThirdPartyClientsIT.succeedIn(
        Installation.CHECKOUT.resolve("web"), List.of("npm", "run", "--silent", "e2e"));
  }
}
