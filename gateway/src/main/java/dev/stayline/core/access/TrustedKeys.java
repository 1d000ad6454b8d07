package dev.stayline.core.access;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * This gateway's public key, and those of all hosts that have shared its store. The others are kept
 * in {@code hosts.pub}, so that they outlast a restore and serve {@code stayline verify}.
 * Thread-safe.
 */
public final class TrustedKeys {
  private static final Logger LOG = System.getLogger(TrustedKeys.class.getName());

  private final Path file;
  private volatile List<VerifyingKey> keys;

  public TrustedKeys(Home home, VerifyingKey own) throws IOException {
    file = home.hostKeysFile();
    keys = Stream.concat(Stream.of(own), read(file).stream()).distinct().toList();
  }

  public static List<VerifyingKey> read(Path file) throws IOException {
    return Files.exists(file)
        ? VerifyingKey.parseAll(new String(Files.readAllBytes(file), US_ASCII))
        : List.of();
  }

  /** This gateway's own comes first. */
  public List<VerifyingKey> all() {
    return keys;
  }

  /** Blocks. */
  public synchronized void learn(List<VerifyingKey> hosts) {
    if (!keys.containsAll(hosts)) {
      keys = Stream.concat(keys.stream(), hosts.stream()).distinct().toList();
      try {
        PrivateFile.write(file, keys.stream().map(VerifyingKey::toPem).collect(joining()));
      } catch (IOException e) {
        LOG.log(
            Level.WARNING,
            "{0} lacks a new host''s key until the next start: {1}",
            file,
            e.getMessage());
      }
    }
  }
}
