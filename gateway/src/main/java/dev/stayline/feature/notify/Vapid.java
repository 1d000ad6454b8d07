package dev.stayline.feature.notify;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.P256;
import dev.stayline.protocol.proof.Pem;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The key by which push services know this gateway (RFC 8292). It is made at first use.
 * Thread-safe; it blocks.
 */
public final class Vapid {
  private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();

  private final Path file;
  private final String contact;
  private @Nullable KeyPair keys;

  public Vapid(Path file, String contact) {
    this.file = file;
    this.contact = contact;
  }

  public String publicKey() throws IOException {
    return BASE64.encodeToString(PushEncryption.pointOf(keys().getPublic()));
  }

  public String pem() throws IOException {
    var _ = keys();
    return Files.readString(file);
  }

  /** Takes the key that another host made first. */
  public synchronized void adopt(String pem) throws IOException {
    if (!pem.equals(pem())) {
      PrivateFile.write(file, pem);
      keys = null;
    }
  }

  String authorizationFor(URI endpoint) throws IOException, GeneralSecurityException {
    JsonNode claims =
        Json.object()
            .put("aud", endpoint.getScheme() + "://" + endpoint.getRawAuthority())
            .put("exp", Instant.now().plus(Duration.ofHours(12)).getEpochSecond())
            .put("sub", contact);
    String signed =
        BASE64.encodeToString(Json.bytes(Map.of("typ", "JWT", "alg", "ES256")))
            + "."
            + BASE64.encodeToString(Json.bytes(claims));
    Signature signature = Signature.getInstance("SHA256withECDSAinP1363Format");
    signature.initSign(keys().getPrivate());
    signature.update(signed.getBytes(US_ASCII));
    return "vapid t=%s.%s, k=%s"
        .formatted(signed, BASE64.encodeToString(signature.sign()), publicKey());
  }

  private synchronized KeyPair keys() throws IOException {
    try {
      if (keys == null) {
        if (!Files.exists(file)) {
          KeyPair made = P256.newKeys();
          PrivateFile.write(
              file,
              Pem.write("PRIVATE KEY", made.getPrivate().getEncoded())
                  + Pem.write("PUBLIC KEY", made.getPublic().getEncoded()));
        }
        String pem = Files.readString(file);
        KeyFactory factory = KeyFactory.getInstance("EC");
        byte[] publicKey = Pem.read("PUBLIC KEY", pem).orElseThrow(KeyException::new);
        byte[] privateKey = Pem.read("PRIVATE KEY", pem).orElseThrow(KeyException::new);
        keys =
            new KeyPair(
                factory.generatePublic(new X509EncodedKeySpec(publicKey)),
                factory.generatePrivate(new PKCS8EncodedKeySpec(privateKey)));
      }
      return keys;
    } catch (GeneralSecurityException e) {
      throw new IOException(
          file + " is damaged. Delete it, and turn notifications off and on again in each browser",
          e);
    }
  }
}
