package dev.stayline.core.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.PrivateFile;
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
 * A port on the loopback address for agents' processes, and each one's credential there. Both
 * follow from a file in the home, so they are the same after a restart. Thread-safe.
 */
public final class AgentPort {
  private static final Logger LOG = System.getLogger(AgentPort.class.getName());

  /**
   * Below the ports that systems lend to outgoing connections, one of which could take ours during
   * a restart.
   */
  private static final int FIRST_PORT = 20_000;

  private static final int PORTS = 12_000;
  private static final int ATTEMPTS = 50;

  /** Opens a door on a port of the loopback address. */
  public interface Listener {
    void listen(int port) throws IOException;
  }

  private record Kept(int port, String secret) {}

  private final Path file;
  private final String door;
  private volatile @Nullable Kept current;

  /** {@code door} names it in a sentence. */
  public AgentPort(Path file, String door) {
    this.file = file;
    this.door = door;
  }

  public boolean hasBeenUsed() {
    return Files.exists(file);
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
              "There is no port on 127.0.0.1 for " + door + ": " + taken.getMessage(), taken);
        }
        kept = new Kept(FIRST_PORT + random.nextInt(PORTS), kept.secret());
      }
    }
    if (!earlier.equals(Optional.of(kept))) {
      PrivateFile.write(file, Json.MAPPER.writeValueAsString(kept));
      earlier.ifPresent(old ->
          LOG.log(
              Level.WARNING,
              "Another program has the port of {0}, {1,number,#}. Agents that are running need session.sleep to find the new one",
              door,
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

  /** Returns nothing until it has been opened. */
  public Optional<String> url() {
    return Optional.ofNullable(current).map(kept -> "http://127.0.0.1:" + kept.port());
  }

  public String proofOf(String sessionId, String processId) {
    return proof(requireNonNull(current).secret(), sessionId + "/" + processId);
  }

  /** Returns what only the holder of a secret, which is in hex, can make of a text. */
  public static String proof(String secret, String text) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(HexFormat.of().parseHex(secret), mac.getAlgorithm()));
      return HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new LinkageError("Every Java has HMAC", e);
    }
  }
}
