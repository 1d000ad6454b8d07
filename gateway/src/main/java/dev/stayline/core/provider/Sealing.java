package dev.stayline.core.provider;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.Cipher;
import javax.crypto.KEM;
import javax.crypto.spec.GCMParameterSpec;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts a secret for each home that may read it, so that the store holds none in the clear. Each
 * home has an X25519 key. A copy is made with the JDK's DHKEM (RFC 9180), whose fresh key is used
 * once, for AES-GCM. Thread-safe, and every method blocks.
 */
final class Sealing {
  private static final String CURVE = "X25519";

  /** One home's copy of a secret. A stored format. */
  @SuppressWarnings("ArrayRecordComponent")
  record Copy(byte[] encapsulation, byte[] nonce, byte[] text) {}

  /** The content of the key's file: both halves as DER in base64. A stored format. */
  private record Keys(String publicKey, String privateKey) {}

  private final Path file;
  private @Nullable Keys keys;

  Sealing(Home home) throws ConfigException {
    file = home.path(HomeEntry.SEALING_KEY);
    try {
      if (Files.exists(file)) {
        keys = Json.MAPPER.readValue(Files.readAllBytes(file), Keys.class);
        if (open(seal("", Set.of())).isEmpty()) {
          throw new IOException("Its halves do not match");
        }
      }
    } catch (IOException | RuntimeException e) {
      // The parser's own message could quote the key.
      throw new ConfigException(
          file
              + " is damaged or cannot be read. Restore it, or remove it and give each provider its key again");
    }
  }

  /** Makes this home's key if it has none yet. */
  synchronized String publicKey() {
    try {
      if (keys == null) {
        KeyPair pair = KeyPairGenerator.getInstance(CURVE).generateKeyPair();
        Keys made = new Keys(encode(pair.getPublic()), encode(pair.getPrivate()));
        PrivateFile.write(file, Json.MAPPER.writeValueAsString(made));
        keys = made;
      }
      return keys.publicKey();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (NoSuchAlgorithmException e) {
      throw new LinkageError("Every Java has X25519", e);
    }
  }

  /** Returns copies for this home and for the holders of other public keys, by public key. */
  Map<String, Copy> seal(String secret, Set<String> others) {
    return Stream.concat(Stream.of(publicKey()), others.stream())
        .distinct()
        .flatMap(reader -> copyFor(reader, secret).map(copy -> Map.entry(reader, copy)).stream())
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** One host's damaged key must not keep the others from their copies. */
  private static Optional<Copy> copyFor(String reader, String secret) {
    try {
      PublicKey key =
          KeyFactory.getInstance(CURVE).generatePublic(new X509EncodedKeySpec(decode(reader)));
      KEM.Encapsulated fresh =
          KEM.getInstance("DHKEM").newEncapsulator(key).encapsulate(0, 32, "AES");
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      cipher.init(Cipher.ENCRYPT_MODE, fresh.key());
      return Optional.of(
          new Copy(fresh.encapsulation(), cipher.getIV(), cipher.doFinal(secret.getBytes(UTF_8))));
    } catch (GeneralSecurityException | IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  /** Returns nothing if this home has no copy, or a damaged one. */
  synchronized Optional<String> open(Map<String, Copy> copies) {
    Copy own = keys == null ? null : copies.get(keys.publicKey());
    if (keys == null || own == null) {
      return Optional.empty();
    }
    try {
      PrivateKey key =
          KeyFactory.getInstance(CURVE)
              .generatePrivate(new PKCS8EncodedKeySpec(decode(keys.privateKey())));
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      cipher.init(
          Cipher.DECRYPT_MODE,
          KEM.getInstance("DHKEM")
              .newDecapsulator(key)
              .decapsulate(own.encapsulation(), 0, 32, "AES"),
          new GCMParameterSpec(128, own.nonce()));
      return Optional.of(new String(cipher.doFinal(own.text()), UTF_8));
    } catch (GeneralSecurityException | RuntimeException damaged) {
      return Optional.empty();
    }
  }

  private static String encode(Key key) {
    return Base64.getEncoder().encodeToString(key.getEncoded());
  }

  private static byte[] decode(String key) {
    return Base64.getDecoder().decode(key);
  }
}
