package dev.stayline.feature.expose;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.net.OutboundClient;
import dev.stayline.protocol.proof.P256;
import dev.stayline.protocol.proof.Pem;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.shredzone.acme4j.AccountBuilder;
import org.shredzone.acme4j.Authorization;
import org.shredzone.acme4j.Certificate;
import org.shredzone.acme4j.Identifier;
import org.shredzone.acme4j.Order;
import org.shredzone.acme4j.Problem;
import org.shredzone.acme4j.Session;
import org.shredzone.acme4j.Status;
import org.shredzone.acme4j.challenge.TlsAlpn01Challenge;
import org.shredzone.acme4j.connector.NetworkSettings;
import org.shredzone.acme4j.exception.AcmeException;
import org.shredzone.acme4j.exception.AcmeNetworkException;
import org.shredzone.acme4j.provider.GenericAcmeProvider;
import org.shredzone.acme4j.util.CertificateUtils;
import org.shredzone.acme4j.util.KeyPairUtils;

/** Gets a certificate by ACME, with TLS-ALPN-01. Blocks. */
record AcmeClient(URI directory) {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** A chain and its key, in PEM. */
  record Issued(String pem, Instant from, Instant until) {
    @Override
    public String toString() {
      return "a certificate until " + until;
    }
  }

  /** Returns once the domain's port answers with this proof. */
  interface Prover {
    void offer(String proof) throws IOException, InterruptedException;
  }

  static String newAccountKey() throws IOException {
    return textOf(P256.newKeys());
  }

  static TlsIdentity.Challenge answerTo(String domain, String proof) throws IOException {
    // acme4j signs this one with RSA alone.
    KeyPair key = KeyPairUtils.createKeyPair(2048);
    return new TlsIdentity.Challenge(
        CertificateUtils.createTlsAlpn01Certificate(
            key, Identifier.dns(domain), HexFormat.of().parseHex(proof)),
        key.getPrivate());
  }

  /** The account is made at its key's first use. */
  Issued issue(String domain, String accountKey, Prover prover)
      throws AcmeException, IOException, InterruptedException {
    try (OutboundClient outbound = new OutboundClient(System.getenv(), null)) {
      HttpClient client = outbound.clientFor(directory);
      Session session =
          new Session(
              directory,
              new GenericAcmeProvider() {
                @Override
                public HttpClient createHttpClient(NetworkSettings unused) {
                  return client;
                }
              });
      Order order =
          new AccountBuilder()
              .agreeToTermsOfService()
              .useKeyPair(keyOf(accountKey))
              .create(session)
              .newOrder()
              .domain(domain)
              .create();
      for (Authorization authorization : order.getAuthorizations()) {
        if (authorization.getStatus() != Status.VALID) {
          prove(authorization, prover);
        }
      }
      order.waitUntilReady(PATIENCE);
      KeyPair key = P256.newKeys();
      order.execute(key);
      if (order.waitForCompletion(PATIENCE) != Status.VALID) {
        throw refusal(order.getError());
      }
      Certificate certificate = order.getCertificate();
      StringWriter pem = new StringWriter();
      certificate.writeCertificate(pem);
      X509Certificate leaf = certificate.getCertificate();
      return new Issued(
          pem + Pem.write("PRIVATE KEY", key.getPrivate().getEncoded()),
          leaf.getNotBefore().toInstant(),
          leaf.getNotAfter().toInstant());
    } catch (AcmeNetworkException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      throw new IOException(
          "%s cannot be reached: %s"
              .formatted(
                  directory.getHost(),
                  OutboundClient.explain(directory, cause)
                      .orElse(requireNonNullElse(cause.getMessage(), "it does not answer"))),
          e);
    }
  }

  private static void prove(Authorization authorization, Prover prover)
      throws AcmeException, IOException, InterruptedException {
    TlsAlpn01Challenge challenge =
        authorization
            .findChallenge(TlsAlpn01Challenge.class)
            .orElseThrow(() -> new AcmeException("The authority does not offer TLS-ALPN-01"));
    prover.offer(HexFormat.of().formatHex(challenge.getAcmeValidation()));
    challenge.trigger();
    if (challenge.waitForCompletion(PATIENCE) != Status.VALID) {
      throw refusal(challenge.getError());
    }
  }

  private static AcmeException refusal(Optional<Problem> problem) {
    return new AcmeException(
        "The authority says: " + problem.map(Problem::toString).orElse("no, with no reason"));
  }

  /** Both halves as DER, in hexadecimal. */
  private static String textOf(KeyPair key) {
    return HexFormat.of().formatHex(key.getPublic().getEncoded())
        + " "
        + HexFormat.of().formatHex(key.getPrivate().getEncoded());
  }

  private static KeyPair keyOf(String text) throws IOException {
    List<byte[]> halves =
        Pattern.compile(" ").splitAsStream(text).map(HexFormat.of()::parseHex).toList();
    try {
      KeyFactory keys = KeyFactory.getInstance("EC");
      return new KeyPair(
          keys.generatePublic(new X509EncodedKeySpec(halves.getFirst())),
          keys.generatePrivate(new PKCS8EncodedKeySpec(halves.getLast())));
    } catch (GeneralSecurityException e) {
      throw new IOException("The account's key is damaged", e);
    }
  }
}
