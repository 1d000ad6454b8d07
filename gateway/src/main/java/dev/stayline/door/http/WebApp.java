package dev.stayline.door.http;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLConnection;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The web app's own files, from the class path. They are the same for everybody, and need no token.
 */
final class WebApp {
  private static final Pattern ROUTE =
      Pattern.compile("/|/(?:assets/)?\\w[\\w-]*\\.(js|css|svg|png|webmanifest|txt)");

  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'self'; frame-src 'self' http: https:; frame-ancestors 'none'; connect-src ";

  private WebApp() {}

  static boolean serves(HttpRequest request, String route) {
    return Set.of(HttpMethod.GET, HttpMethod.HEAD).contains(request.method())
        && ROUTE.matcher(route).matches();
  }

  /** Blocks. */
  static FullHttpResponse answer(HttpRequest request, String route, Site site) {
    String base = site.basePath();
    if (!base.isEmpty() && new QueryStringDecoder(request.uri()).rawPath().equals(base)) {
      return redirectTo(base + "/");
    }
    boolean gzip = request.headers().get(HttpHeaderNames.ACCEPT_ENCODING, "").contains("gzip");
    String name = route.equals("/") ? "/index.html" : route;
    Optional<byte[]> compressed = gzip ? read(name + ".gz") : Optional.empty();
    byte[] body =
        compressed
            .or(() -> read(name))
            .orElseThrow(() -> ErrorCode.NOT_FOUND.because("The web app has no such file"));
    FullHttpResponse response = Responses.of(HttpResponseStatus.OK, typeOf(name), body);
    response
        .headers()
        // An asset's name has the hash of its content.
        .set(
            HttpHeaderNames.CACHE_CONTROL,
            name.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache")
        .set(HttpHeaderNames.VARY, HttpHeaderNames.ACCEPT_ENCODING)
        .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, POLICY + site.connectSources())
        .set("referrer-policy", "same-origin")
        .set("cross-origin-opener-policy", "same-origin");
    compressed.ifPresent(_ -> response.headers().set(HttpHeaderNames.CONTENT_ENCODING, "gzip"));
    return response;
  }

  /** The JDK knows every extension of {@link #ROUTE} but the manifest's. */
  private static String typeOf(String name) {
    String type =
        requireNonNullElse(
            URLConnection.guessContentTypeFromName(name), "application/manifest+json");
    return type.startsWith("text/") ? type + "; charset=utf-8" : type;
  }

  /** The page finds everything from its own address, so that has to end with a slash. */
  private static FullHttpResponse redirectTo(String folder) {
    FullHttpResponse response = Responses.text("").setStatus(HttpResponseStatus.PERMANENT_REDIRECT);
    response.headers().set(HttpHeaderNames.LOCATION, folder);
    return response;
  }

  private static Optional<byte[]> read(String name) {
    try (InputStream in = WebApp.class.getResourceAsStream("/dev/stayline/web" + name)) {
      return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
