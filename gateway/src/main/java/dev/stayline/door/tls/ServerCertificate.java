package dev.stayline.door.tls;

import dev.stayline.ground.config.Network;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLException;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;

/** A certificate with its key, ready to serve. */
record ServerCertificate(
    List<X509Certificate> chain, PrivateKey key, SslContext context, SslContext forHttp1) {
  X509Certificate certificate() {
    return chain.getFirst();
  }

  @Override
  public String toString() {
    return certificate().getSubjectX500Principal().getName();
  }

  static SslContext offering(SslContextBuilder builder, String... protocols) throws SSLException {
    return builder
        .protocols("TLSv1.3", "TLSv1.2")
        .applicationProtocolConfig(
            new ApplicationProtocolConfig(
                ApplicationProtocolConfig.Protocol.ALPN,
                ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                protocols))
        .build();
  }

  /** An exception names the file and the cause, and quotes nothing from either file. */
  static ServerCertificate of(Network.KeyFiles files, String chainPem, String keyPem)
      throws IOException {
    try {
      List<X509Certificate> chain = new ArrayList<>();
      for (Object block : blocks(files.chain(), chainPem)) {
        if (block instanceof X509CertificateHolder holder) {
          chain.add(new JcaX509CertificateConverter().getCertificate(holder));
        }
      }
      if (chain.isEmpty()) {
        throw new IOException(
            files.chain()
                + " holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----");
      }
      PrivateKey key = key(files.key(), keyPem);
      if (!belongTogether(key, chain.getFirst().getPublicKey())) {
        throw new IOException(
            "The key in %s is not that of the first certificate in %s"
                .formatted(files.key(), files.chain()));
      }
      return new ServerCertificate(
          chain,
          key,
          offering(SslContextBuilder.forServer(key, chain), "h2", "http/1.1"),
          SslContextBuilder.forServer(key, chain).protocols("TLSv1.3", "TLSv1.2").build());
    } catch (GeneralSecurityException e) {
      throw new IOException("%s cannot be used: %s".formatted(files.chain(), e.getMessage()), e);
    }
  }

  private static PrivateKey key(Path file, String pem) throws IOException {
    for (Object block : blocks(file, pem)) {
      switch (block) {
        case PrivateKeyInfo key -> {
          return new JcaPEMKeyConverter().getPrivateKey(key);
        }
        case PEMKeyPair pair -> {
          return new JcaPEMKeyConverter().getPrivateKey(pair.getPrivateKeyInfo());
        }
        case PEMEncryptedKeyPair _, PKCS8EncryptedPrivateKeyInfo _ ->
            throw new IOException(
                "The key in %s has a passphrase; `openssl pkey` writes a copy without one"
                    .formatted(file));
        default -> {}
      }
    }
    throw new IOException(file + " holds no PEM private key");
  }

  private static List<Object> blocks(Path file, String pem) throws IOException {
    List<Object> blocks = new ArrayList<>();
    try (PEMParser parser = new PEMParser(new StringReader(pem))) {
      for (Object block; (block = parser.readObject()) != null; ) {
        blocks.add(block);
      }
      return blocks;
    } catch (IOException | RuntimeException e) {
      throw new IOException(file + " has a PEM block that is damaged or cut short");
    }
  }

  /** A renewal writes two files, and is not taken until both have changed. */
  private static boolean belongTogether(PrivateKey key, PublicKey certified)
      throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    byte[] signed = signature.sign();
    try {
      signature.initVerify(certified);
      return signature.verify(signed);
    } catch (InvalidKeyException | SignatureException anotherKindOfKey) {
      return false;
    }
  }
}
