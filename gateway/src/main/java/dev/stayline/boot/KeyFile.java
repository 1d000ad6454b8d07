package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.proof.SigningKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;

/** Keeps the signing key in the home, apart from the journal that it vouches for. */
public final class KeyFile {
  private KeyFile() {}

  /**
   * Makes the key at the first start. A damaged one is never replaced, since transcripts depend on
   * it.
   */
  public static SigningKey open(Home home) throws IOException {
    Path file = home.path(HomeEntry.SIGNING_KEY);
    if (!Files.exists(file)) {
      PrivateFile.write(file, SigningKey.generate().toPem());
    }
    try {
      SigningKey key = SigningKey.parse(new String(Files.readAllBytes(file), US_ASCII));
      String pem = key.publicKey().toPem();
      if (!Files.exists(home.publicKeyFile())
          || !pem.equals(new String(Files.readAllBytes(home.publicKeyFile()), US_ASCII))) {
        PrivateFile.write(home.publicKeyFile(), pem);
      }
      return key;
    } catch (GeneralSecurityException e) {
      throw new IOException(
          "%s is damaged: %s. Restore it, or delete it to get a new key and keep a copy of %s for older transcripts"
              .formatted(file, e.getMessage(), home.publicKeyFile()),
          e);
    }
  }
}
