package dev.stayline.door.http;

import dev.stayline.core.access.Device;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.cookie.Cookie;
import io.netty.handler.codec.http.cookie.DefaultCookie;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.netty.handler.codec.http.cookie.ServerCookieEncoder;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A request's token: in its {@code Authorization} header or, since a page can give a WebSocket no
 * header, among its subprotocols. A cookie never counts, because every port of a host receives its
 * cookies and can set them.
 */
final class Credentials {
  static final String STATUS_ROUTE = "/auth/browser";
  static final String COOKIE_ROUTE = "/auth/cookie";

  /** A page offers this beside its token, so that the answer can choose one without the token. */
  static final String SUBPROTOCOL = "stayline";

  private static final String TOKEN_SUBPROTOCOL = SUBPROTOCOL + ".token.";
  private static final String BEARER = "bearer ";
  private static final Pattern COMMA = Pattern.compile(",");

  /** Other ports may have added cookies of the same name, and the page tries each. */
  private static final int OLD_TOKENS = 4;

  private Credentials() {}

  static Optional<String> tokenOf(HttpRequest request) {
    String header = request.headers().get(HttpHeaderNames.AUTHORIZATION, "");
    if (header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return Optional.of(header.substring(BEARER.length()).strip());
    }
    return request.headers().getAll(HttpHeaderNames.SEC_WEBSOCKET_PROTOCOL).stream()
        .flatMap(COMMA::splitAsStream)
        .map(String::strip)
        .filter(offered -> offered.startsWith(TOKEN_SUBPROTOCOL))
        .map(offered -> offered.substring(TOKEN_SUBPROTOCOL.length()))
        .findFirst();
  }

  /**
   * What a page's token is good for, which a refused WebSocket would not tell it.
   *
   * @param gateway tells apart the gateways that one address leads to at different times
   * @param suspended why the token is stopped until an owner reinstates it
   * @param oldTokens what the request carried in the cookie of Stayline 0.1.0, which scripts cannot
   *     read. The page trades it with {@code device.renew}
   */
  record TokenStatus(
      String gateway,
      boolean signedIn,
      @Nullable Role role,
      @Nullable String sessionId,
      @Nullable String suspended,
      List<String> oldTokens) {}

  static TokenStatus statusOf(HttpRequest request, Supplier<Device> caller, Site site) {
    String gateway = site.cookieName();
    List<String> oldTokens =
        request.headers().getAll(HttpHeaderNames.COOKIE).stream()
            .flatMap(line -> ServerCookieDecoder.LAX.decodeAll(line).stream())
            .filter(cookie -> cookie.name().equals(site.cookieName()))
            .map(Cookie::value)
            .limit(OLD_TOKENS)
            .toList();
    try {
      Device device = caller.get();
      return new TokenStatus(gateway, true, device.role(), device.sessionId(), null, oldTokens);
    } catch (StaylineException refused) {
      if (refused.failure().is(ErrorCode.UNAUTHENTICATED)) {
        return new TokenStatus(gateway, false, null, null, null, oldTokens);
      }
      if (refused.failure().is(ErrorCode.SUSPENDED)) {
        return new TokenStatus(gateway, false, null, null, refused.failure().message(), oldTokens);
      }
      throw refused;
    }
  }

  /** Answers the cookie's route, where DELETE clears the cookie of Stayline 0.1.0. */
  static FullHttpResponse clearCookie(HttpRequest request, Site site) {
    if (!request.method().equals(HttpMethod.DELETE)) {
      throw ErrorCode.NOT_FOUND.because(
          "The gateway takes no cookie. Reload the page, or send the token as 'Authorization: Bearer TOKEN'");
    }
    DefaultCookie cookie = new DefaultCookie(site.cookieName(), "");
    cookie.setPath(site.basePath() + "/");
    cookie.setMaxAge(0);
    FullHttpResponse response = Responses.json(None.NONE);
    response.headers().set(HttpHeaderNames.SET_COOKIE, ServerCookieEncoder.STRICT.encode(cookie));
    return response;
  }
}
