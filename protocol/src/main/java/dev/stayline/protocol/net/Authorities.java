package dev.stayline.protocol.net;

import java.io.BufferedInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** The certificate authorities that Java trusts, with those that OpenSSL's variables name. */
public final class Authorities {
  private Authorities() {}

  /** Reads files. */
  public static TrustManagerFactory of(Map<String, String> environment) throws IOException {
    try {
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init((KeyStore) null);
      Set<Certificate> all = named(environment);
      if (!all.isEmpty()) {
        all.addAll(List.of(((X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers()));
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (Certificate certificate : all) {
          store.setCertificateEntry(Integer.toString(store.size()), certificate);
        }
        trust.init(store);
      }
      return trust;
    } catch (GeneralSecurityException e) {
      throw new IOException("Java's own certificate authorities cannot be read", e);
    }
  }

  private static Set<Certificate> named(Map<String, String> environment)
      throws BadSettingException {
    Set<Certificate> all = new HashSet<>();
    String file = environment.getOrDefault("SSL_CERT_FILE", "");
    if (!file.isBlank() && !all.addAll(certificatesIn(new File(file)))) {
      throw new BadSettingException(
          "SSL_CERT_FILE names %s, which is no readable file of PEM certificates".formatted(file));
    }
    // As for OpenSSL, a folder may be missing, or hold other files too.
    Stream.of(environment.getOrDefault("SSL_CERT_DIR", "").split(":"))
        .filter(folder -> !folder.isBlank())
        .flatMap(folder -> Stream.ofNullable(new File(folder).listFiles(File::isFile)))
        .flatMap(Stream::of)
        .forEach(each -> all.addAll(certificatesIn(each)));
    return all;
  }

  private static List<Certificate> certificatesIn(File file) {
    try (InputStream in = new BufferedInputStream(Files.newInputStream(file.toPath()))) {
      return List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
    } catch (IOException | CertificateException e) {
      return List.of();
    }
  }
}
