package dev.stayline.core.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.process.HookFolder;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.Processes;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.AgentCredential;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lets an agent call the gateway as itself, at a port of the agents' own. A credential is good for
 * as long as its process runs. Thread-safe.
 */
public final class AgentCredentials {
  private static final Pattern TOKEN = Pattern.compile("stl_agent_([0-9a-f]{64})\\.(\\w+)\\.(.+)");

  private final Home home;
  private final Store store;
  private final Processes processes;
  private final AgentPort port;
  private final SessionParents lineage = new SessionParents();

  /** Guarded by this. */
  private AgentPort.@Nullable Listener door;

  public AgentCredentials(Home home, Store store, Processes processes) {
    this.home = home;
    this.store = store;
    this.processes = processes;
    port = new AgentPort(home.path(HomeEntry.AGENT_DOOR), "agents' calls to the gateway");
  }

  public SessionParents lineage() {
    return lineage;
  }

  /** The door opens now if agents may be running, and otherwise for the first. Blocks. */
  public synchronized void serveWith(AgentPort.Listener listener) throws IOException {
    door = listener;
    if (port.hasBeenUsed()) {
      open(listener);
    }
  }

  private void open(AgentPort.Listener listener) throws IOException {
    if (port.url().isEmpty()) {
      lineage.learn(store);
      port.open(listener);
    }
  }

  /** Blocks. */
  public synchronized Launch addTo(
      Launch launch, HookFolder hook, String sessionId, String processId) throws IOException {
    if (door == null) {
      return launch;
    }
    open(door);
    AgentCredential credential =
        new AgentCredential(
            port.url().orElseThrow(),
            "stl_agent_%s.%s.%s"
                .formatted(port.proofOf(sessionId, processId), processId, sessionId),
            home.folder().toString());
    return launch.withFile(
        AgentCredential.VARIABLE,
        hook.path().resolve("agent.json"),
        Json.MAPPER.writeValueAsString(credential));
  }

  public Optional<Device> authenticate(String token) {
    Matcher parts = TOKEN.matcher(token);
    return parts.matches()
            && port.url().isPresent()
            && MessageDigest.isEqual(
                parts.group(1).getBytes(UTF_8),
                port.proofOf(parts.group(3), parts.group(2)).getBytes(UTF_8))
            && processes.wasLaunched(parts.group(2))
        ? Optional.of(Device.agentOf(parts.group(3), lineage))
        : Optional.empty();
  }
}
