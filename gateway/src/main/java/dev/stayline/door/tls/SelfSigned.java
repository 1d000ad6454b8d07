package dev.stayline.door.tls;

import dev.stayline.ground.config.Network;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.room.transport.FreshCertificate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Makes a certificate for clients that know it by its fingerprint. */
public final class SelfSigned {
  /** Pinned clients ignore the dates, and a new certificate would have them all pair again. */
  private static final Duration LIFETIME = Duration.ofDays(3650);

  private SelfSigned() {}

  /** Returns one file that holds both the certificate and its key, and makes it if it is absent. */
  public static Network.KeyFiles keptAt(Path file) throws IOException {
    if (!Files.exists(file)) {
      PrivateFile.write(file, FreshCertificate.lasting(LIFETIME).toPem());
    }
    return new Network.KeyFiles(file, file);
  }
}
