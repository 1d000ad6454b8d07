package dev.stayline.room.transport;

import dev.stayline.protocol.Ids;
import dev.stayline.protocol.proof.P256;
import dev.stayline.protocol.proof.Pem;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A new self-signed P-256 certificate, for clients that know it by its fingerprint. */
public record FreshCertificate(X509Certificate certificate, PrivateKey key) {
  /** It is valid from a day ago, for clocks that are behind. */
  public static FreshCertificate lasting(Duration lifetime) throws IOException {
    try {
      KeyPair pair = P256.newKeys();
      X500Principal name = new X500Principal("CN=Stayline " + Ids.next());
      Instant start = Instant.now().minus(Duration.ofDays(1));
      X509CertificateHolder signed =
          new JcaX509v3CertificateBuilder(
                  name,
                  new BigInteger(120, new SecureRandom()),
                  Date.from(start),
                  Date.from(start.plus(lifetime)),
                  name,
                  pair.getPublic())
              .addExtension(
                  Extension.extendedKeyUsage,
                  false,
                  new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
              .addExtension(
                  Extension.subjectAlternativeName,
                  false,
                  new GeneralNames(
                      new GeneralName[] {
                        new GeneralName(GeneralName.dNSName, "localhost"),
                        new GeneralName(GeneralName.iPAddress, "127.0.0.1"),
                        new GeneralName(GeneralName.iPAddress, "::1")
                      }))
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(pair.getPrivate()));
      return new FreshCertificate(
          new JcaX509CertificateConverter().getCertificate(signed), pair.getPrivate());
    } catch (GeneralSecurityException | OperatorCreationException e) {
      throw new IOException("Cannot make a certificate: " + e.getMessage(), e);
    }
  }

  public String toPem() throws IOException {
    try {
      return Pem.write("CERTIFICATE", certificate.getEncoded())
          + Pem.write("PRIVATE KEY", key.getEncoded());
    } catch (GeneralSecurityException e) {
      throw new IOException("Cannot write a certificate: " + e.getMessage(), e);
    }
  }
}
