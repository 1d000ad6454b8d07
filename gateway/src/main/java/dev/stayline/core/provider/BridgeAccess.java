package dev.stayline.core.provider;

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

/**
 * Where a process finds the model bridge, and its credential there. Both follow from a file in the
 * home, so they are the same after a restart. Thread-safe.
 */
public final class BridgeAccess {
  private static final Logger LOG = System.getLogger(BridgeAccess.class.getName());

  /**
   * Below the ports that systems lend to outgoing connections, one of which could take ours during
   * a restart.
   */
  private static final int FIRST_PORT = 20_000;

  private static final int PORTS = 12_000;
  private static final int ATTEMPTS = 50;

  /** Opens the bridge's door on a port of the loopback address. */
  public interface Listener {
    void listen(int port) throws IOException;
  }

  private record Kept(int port, String secret) {}

  private final Path file;
  private volatile @Nullable Kept current;

  public BridgeAccess(Home home) {
    this.file = home.path(HomeEntry.BRIDGE);
  }

  /** Starts to listen, unless that has been done. Blocks. */
  public synchronized void open(Listener listener) throws IOException {
    if (current != null) {
      return;
    }
    SecureRandom random = new SecureRandom();
    byte[] secret = new byte[32];
    random.nextBytes(secret);
    Optional<Kept> earlier = read();
    Kept kept =
        earlier.orElseGet(
            () -> new Kept(FIRST_PORT + random.nextInt(PORTS), HexFormat.of().formatHex(secret)));
    for (int attempt = 1; ; attempt++) {
      try {
        listener.listen(kept.port());
        break;
      } catch (IOException taken) {
        if (attempt == ATTEMPTS) {
          throw new IOException(
              "The model bridge cannot listen on 127.0.0.1: " + taken.getMessage(), taken);
        }
        kept = new Kept(FIRST_PORT + random.nextInt(PORTS), kept.secret());
      }
    }
    if (!earlier.equals(Optional.of(kept))) {
      PrivateFile.write(file, Json.MAPPER.writeValueAsString(kept));
      earlier.ifPresent(old ->
          LOG.log(
              Level.WARNING,
              "Another program has the port of the model bridge, {0,number,#}. Agents that are running need session.sleep to find the new one",
              old.port()));
    }
    current = kept;
  }

  private Optional<Kept> read() throws IOException {
    try {
      return Files.exists(file)
          ? Optional.of(Json.MAPPER.readValue(Files.readAllBytes(file), Kept.class))
          : Optional.empty();
    } catch (JacksonException e) {
      throw new IOException(
          file + " is damaged. Remove it; agents that are running then need session.sleep");
    }
  }

  /** Returns nothing in a program that is no gateway. */
  public Optional<String> addressOf(String sessionId, String processId) {
    return Optional.ofNullable(current)
        .map(kept -> "http://127.0.0.1:%d/%s/%s".formatted(kept.port(), sessionId, processId));
  }

  public String credentialOf(String sessionId, String processId) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(
          new SecretKeySpec(
              HexFormat.of().parseHex(requireNonNull(current).secret()), mac.getAlgorithm()));
      return "stl_model_"
          + HexFormat.of().formatHex(mac.doFinal((sessionId + "/" + processId).getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new LinkageError("Every Java has HMAC", e);
    }
  }
}
