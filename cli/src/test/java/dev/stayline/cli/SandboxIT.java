package dev.stayline.cli;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The test kit's suites of walls and of ordinary work, each with bubblewrap and with Landlock
 * alone.
 */
class SandboxIT {
  @ParameterizedTest
  @ValueSource(strings = {"sandbox", "confined-work"})
  void theWallsHoldAndWorkGoesOn(String suite) throws Exception {
    Installation.require(
        Installation.works(
            "bwrap --unshare-user --ro-bind / / true && perl -e 'exit(syscall(444, 0, 0, 1) < 1)'"),
        "The sandbox's tests need Linux with Landlock, and a `bwrap` that may run");
    Installation.require(
        Installation.works(
            "command -v chromium && command -v mvn && python3 -c 'import ensurepip'"),
        "The sandbox's tests need `chromium`, `mvn`, and a `python3` with its venv module");
    ThirdPartyClientsIT.run(suite);
  }
}
