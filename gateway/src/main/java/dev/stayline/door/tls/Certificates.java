package dev.stayline.door.tls;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.feature.expose.TlsIdentity;
import dev.stayline.ground.config.Network;
import dev.stayline.protocol.proof.Fingerprint;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.handler.ssl.OptionalSslHandler;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Serves the certificate in two files, and follows them as they change. Thread-safe. */
public final class Certificates implements TlsIdentity {
  private static final Logger LOG = System.getLogger(Certificates.class.getName());

  private final Network.KeyFiles files;
  private volatile ServerCertificate current;
  private volatile @Nullable String problem;
  private List<String> loaded;

  /** Set while an authority may call. */
  private volatile @Nullable SslContext challenged;

  public Certificates(Network.KeyFiles files) throws IOException {
    this.files = files;
    this.loaded = read(files);
    this.current = ServerCertificate.of(files, loaded.getFirst(), loaded.getLast());
  }

  /**
   * Takes a changed pair for new connections. One that cannot be used leaves the last in service.
   * Blocks.
   */
  public synchronized void reload() {
    try {
      List<String> now = read(files);
      if (!now.equals(loaded)) {
        current = ServerCertificate.of(files, now.getFirst(), now.getLast());
        loaded = now;
        LOG.log(Level.INFO, "Serving the new certificate in {0}", files.chain());
      }
      problem = null;
    } catch (IOException | RuntimeException e) {
      String why = String.valueOf(e.getMessage());
      if (!why.equals(problem)) {
        LOG.log(Level.WARNING, "The last certificate stays in service. {0}", why);
      }
      problem = why;
    }
  }

  private static List<String> read(Network.KeyFiles files) throws IOException {
    return List.of(read(files.chain()), read(files.key()));
  }

  private static String read(Path file) throws IOException {
    try {
      return TextForm.unicodeOf(Files.readAllBytes(file)).replaceAll("(?m)^\\h+|\\h+$", "");
    } catch (NotUnicodeException e) {
      throw new IOException(file + " is not PEM text; `openssl` converts DER and PKCS #12", e);
    } catch (NoSuchFileException e) {
      throw new IOException(file + " does not exist", e);
    } catch (IOException e) {
      throw new IOException(file + " cannot be read (" + e + ")", e);
    }
  }

  @Override
  public synchronized void serve(String pem) throws IOException {
    current = ServerCertificate.of(files, pem, pem);
  }

  @Override
  public synchronized void answer(@Nullable Challenge challenge) throws IOException {
    challenged = challenge == null ? null : ChallengeKeys.contextFor(current, challenge);
  }

  @Override
  public String fingerprint() {
    return Fingerprint.of(current.certificate());
  }

  /** Lets plain HTTP through, so that it can be told to use https. */
  public ChannelHandler newHandler() {
    return new OptionalSslHandler(requireNonNullElse(challenged, current.context()));
  }

  /** Takes nothing but TLS, and does not offer HTTP/2. */
  public ChannelHandler newHandlerForHttp1() {
    return current.forHttp1().newHandler(ByteBufAllocator.DEFAULT);
  }

  /**
   * Returns the fingerprint of a self-signed certificate. Any other is to be checked by its issuer.
   */
  public @Nullable String pin() {
    X509Certificate certificate = current.certificate();
    return certificate.getIssuerX500Principal().equals(certificate.getSubjectX500Principal())
        ? Fingerprint.of(certificate)
        : null;
  }

  public Instant expiry() {
    return current.certificate().getNotAfter().toInstant();
  }

  /** Says why the files are not those in service, if they are not. */
  public @Nullable String problem() {
    return problem;
  }
}
