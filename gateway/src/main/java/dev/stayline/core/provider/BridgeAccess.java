package dev.stayline.core.provider;

import dev.stayline.core.access.KeptPort;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Where a process finds the model bridge, and its credential there. Thread-safe. */
public final class BridgeAccess {
  private final KeptPort port;

  public BridgeAccess(Home home) {
    port = new KeptPort(home.path(HomeEntry.BRIDGE), "the model bridge");
  }

  /** Starts to listen, unless that has been done. Blocks. */
  public void open(KeptPort.Listener listener) throws IOException {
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
