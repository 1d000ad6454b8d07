package dev.stayline.door.tls;

import dev.stayline.config.Network;
import dev.stayline.disk.PrivateFile;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.proof.Pem;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Makes a certificate for clients that know it by its fingerprint. */
public final class SelfSigned {
  /** Pinned clients ignore the dates, and a new certificate would have them all pair again. */
  private static final Duration LIFETIME = Duration.ofDays(3650);

  private SelfSigned() {}

  /** Returns one file that holds both the certificate and its key, and makes it if it is absent. */
  public static Network.KeyFiles keptAt(Path file) throws IOException {
    if (!Files.exists(file)) {
      PrivateFile.write(file, create());
    }
    return new Network.KeyFiles(file, file);
  }

  private static String create() throws IOException {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      KeyPair pair = generator.generateKeyPair();
      X500Principal name = new X500Principal("CN=Stayline " + Ids.next());
      Instant start = Instant.now().minus(Duration.ofDays(1));
      byte[] certificate =
          new JcaX509v3CertificateBuilder(
                  name,
                  new BigInteger(120, new SecureRandom()),
                  Date.from(start),
                  Date.from(start.plus(LIFETIME)),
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
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(pair.getPrivate()))
              .getEncoded();
      return Pem.write("CERTIFICATE", certificate)
          + Pem.write("PRIVATE KEY", pair.getPrivate().getEncoded());
    } catch (GeneralSecurityException | OperatorCreationException e) {
      throw new IOException("Cannot make a certificate: " + e.getMessage(), e);
    }
  }
}
