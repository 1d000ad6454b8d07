package dev.stayline.core.provider;

import dev.stayline.core.access.AgentPort;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.io.IOException;
import java.util.Optional;

/** Where a process finds the model bridge, and its credential there. Thread-safe. */
public final class BridgeAccess {
  private final AgentPort port;

  public BridgeAccess(Home home) {
    port = new AgentPort(home.path(HomeEntry.BRIDGE), "the model bridge");
  }

  /** Starts to listen, unless that has been done. Blocks. */
  public void open(AgentPort.Listener listener) throws IOException {
    port.open(listener);
  }

  /** Returns nothing in a program that is no gateway. */
  public Optional<String> addressOf(String sessionId, String processId) {
    return port.url().map(url -> url + "/" + sessionId + "/" + processId);
  }

  public String credentialOf(String sessionId, String processId) {
    return "stl_model_" + port.proofOf(sessionId, processId);
  }
}
