package dev.stayline.feature.expose;

import java.io.IOException;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import org.jspecify.annotations.Nullable;

/** What a port shows to new TLS connections. Thread-safe. */
public interface TlsIdentity {
  /** A certificate that answers an authority's TLS-ALPN-01 challenge. */
  record Challenge(X509Certificate certificate, PrivateKey key) {}

  /** Serves a chain and its key, in PEM, in place of the port's own. */
  void serve(String pem) throws IOException;

  void answer(@Nullable Challenge challenge) throws IOException;

  /** Returns that of the certificate in service. */
  String fingerprint();
}
