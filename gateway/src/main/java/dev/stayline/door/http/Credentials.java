package dev.stayline.door.http;

import dev.stayline.access.Device;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.None;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.cookie.Cookie;
import io.netty.handler.codec.http.cookie.CookieHeaderNames;
import io.netty.handler.codec.http.cookie.DefaultCookie;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.netty.handler.codec.http.cookie.ServerCookieEncoder;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A request's token: in its {@code Authorization} header, or in a cookie that scripts cannot read.
 */
final class Credentials {
  static final String COOKIE_ROUTE = "/auth/cookie";

  private static final String BEARER = "bearer ";

  /** The most that browsers allow. The token may be revoked or expire sooner. */
  private static final Duration COOKIE_LIFETIME = Duration.ofDays(400);

  private Credentials() {}

  static Optional<String> tokenOf(HttpRequest request, Site site) {
    String header = request.headers().get(HttpHeaderNames.AUTHORIZATION, "");
    if (header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return Optional.of(header.substring(BEARER.length()).strip());
    }
    // Browsers name the origin of all but plain reads. Without it, the cookie may have been sent
    // unasked.
    boolean onlyReads =
        request.method().equals(HttpMethod.GET)
            && !request.headers().contains(HttpHeaderNames.UPGRADE);
    if (!onlyReads && !request.headers().contains(HttpHeaderNames.ORIGIN)) {
      return Optional.empty();
    }
    return request.headers().getAll(HttpHeaderNames.COOKIE).stream()
        .flatMap(line -> ServerCookieDecoder.LAX.decodeAll(line).stream())
        .filter(cookie -> cookie.name().equals(site.cookieName()))
        .map(Cookie::value)
        .findFirst();
  }

  /** Whether a browser is signed in, which it could otherwise learn only by being refused. */
  record Standing(boolean signedIn, @Nullable Role role, @Nullable String sessionId) {}

  /**
   * Answers the cookie's route: POST keeps the request's token in the cookie, GET says whose it is,
   * and DELETE clears it.
   */
  static FullHttpResponse cookieFor(HttpRequest request, Device device, Site site) {
    if (request.method().equals(HttpMethod.GET)) {
      return Responses.json(
          device.isStranger()
              ? new Standing(false, null, null)
              : new Standing(true, device.role(), device.sessionId()));
    }
    boolean keep = request.method().equals(HttpMethod.POST);
    if (!keep && !request.method().equals(HttpMethod.DELETE)) {
      throw ErrorCode.METHOD_NOT_ALLOWED.because("POST sets the cookie, and DELETE clears it");
    }
    String token = keep ? tokenOf(request, site).orElse("") : "";
    DefaultCookie cookie = new DefaultCookie(site.cookieName(), token);
    cookie.setHttpOnly(true);
    cookie.setSameSite(CookieHeaderNames.SameSite.Strict);
    cookie.setPath(site.basePath() + "/");
    cookie.setMaxAge(token.isEmpty() ? 0 : COOKIE_LIFETIME.toSeconds());
    cookie.setSecure(
        site.needsTls() || request.headers().get(HttpHeaderNames.ORIGIN, "").startsWith("https:"));
    FullHttpResponse response = Responses.json(None.NONE);
    response.headers().set(HttpHeaderNames.SET_COOKIE, ServerCookieEncoder.STRICT.encode(cookie));
    return response;
  }
}
