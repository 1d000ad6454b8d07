package dev.stayline.door.tls;

import dev.stayline.feature.expose.TlsIdentity;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Shows a challenge's certificate to a caller that asks for ACME's protocol (RFC 8737), and the
 * usual one to all others.
 */
final class ChallengeKeys extends X509ExtendedKeyManager {
  private static final String ACME = "acme-tls/1";

  private final ServerCertificate usual;
  private final TlsIdentity.Challenge challenge;

  private ChallengeKeys(ServerCertificate usual, TlsIdentity.Challenge challenge) {
    this.usual = usual;
    this.challenge = challenge;
  }

  static SslContext contextFor(ServerCertificate usual, TlsIdentity.Challenge challenge)
      throws SSLException {
    return ServerCertificate.offering(
        SslContextBuilder.forServer(new ChallengeKeys(usual, challenge))
            .sslProvider(SslProvider.JDK),
        "h2",
        "http/1.1",
        ACME);
  }

  @Override
  public @Nullable String chooseEngineServerAlias(
      String keyType, Principal[] issuers, SSLEngine engine) {
    String alias = ACME.equals(engine.getHandshakeApplicationProtocol()) ? ACME : "usual";
    return getPrivateKey(alias).getAlgorithm().equals(keyType) ? alias : null;
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return (alias.equals(ACME) ? List.of(challenge.certificate()) : usual.chain())
        .toArray(X509Certificate[]::new);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return alias.equals(ACME) ? challenge.key() : usual.key();
  }

  // A server with engines is asked for none of these.

  @Override
  public String[] getServerAliases(String keyType, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public String[] getClientAliases(String keyType, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
    return null;
  }

  @Override
  public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
    return null;
  }
}
