package dev.stayline.door.preview;

import static java.util.stream.Collectors.joining;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes a server believe that it is asked at its own address, and keeps credentials from it. */
final class Headers {
  /** How the names of the gateway's cookies start. A browser sends them to every port. */
  static final String OWN_COOKIES = "stayline";

  private static final Pattern SEMICOLON = Pattern.compile(";");

  private Headers() {}

  private static Stream<String> cookiesOf(HttpRequest request) {
    return request.headers().getAll(HttpHeaderNames.COOKIE).stream()
        .flatMap(SEMICOLON::splitAsStream)
        .map(String::strip);
  }

  static Stream<String> cookiesNamed(String name, HttpRequest request) {
    return cookiesOf(request)
        .filter(cookie -> cookie.startsWith(name + "="))
        .map(cookie -> cookie.substring(name.length() + 1));
  }

  private static boolean isOwn(String cookie) {
    return cookie.matches("(?is)[\\s=]*" + OWN_COOKIES + ".*");
  }

  /** Other previews are the same site, so the browser sends the cookie for them too. */
  static boolean isFromAnotherPage(HttpRequest request) {
    HttpHeaders headers = request.headers();
    String origin = headers.get(HttpHeaderNames.ORIGIN);
    String site = headers.get("sec-fetch-site");
    if (site != null) {
      return site.endsWith("-site")
          && !("navigate".equals(headers.get("sec-fetch-mode"))
              && request.method().equals(HttpMethod.GET));
    }
    return origin != null
        && !origin
            .replaceFirst("^https?://", "")
            .equalsIgnoreCase(headers.get(HttpHeaderNames.HOST));
  }

  static void forServer(HttpRequest request, int port) {
    HttpHeaders headers = request.headers();
    String cookies = cookiesOf(request).filter(cookie -> !isOwn(cookie)).collect(joining("; "));
    Stream.of("cookie", "forwarded", "x-forwarded-host", "x-forwarded-proto", "x-forwarded-port")
        .forEach(headers::remove);
    if (!cookies.isEmpty()) {
      headers.set(HttpHeaderNames.COOKIE, cookies);
    }
    String asked =
        "(?i)^https?://" + Pattern.quote(headers.get(HttpHeaderNames.HOST, "")) + "(?=/|$)";
    for (String name : List.of("origin", "referer")) {
      String value = headers.get(name);
      if (value != null) {
        headers.set(name, value.replaceFirst(asked, "http://localhost:" + port));
      }
    }
    headers.set(HttpHeaderNames.HOST, "localhost:" + port);
  }

  static void forBrowser(HttpResponse response, int port) {
    HttpHeaders headers = response.headers();
    // The first would keep it out of its session's page, and the others reach beyond its own port.
    Stream.of("x-frame-options", "strict-transport-security", "clear-site-data", "alt-svc")
        .forEach(headers::remove);
    headers.set(
        HttpHeaderNames.SET_COOKIE,
        headers.getAll(HttpHeaderNames.SET_COOKIE).stream()
            .filter(cookie -> !isOwn(cookie))
            .map(cookie -> cookie.replaceAll("(?i);\\s*domain\\s*=[^;]*", ""))
            .toList());
    headers.set(
        HttpHeaderNames.CONTENT_SECURITY_POLICY,
        headers.getAll(HttpHeaderNames.CONTENT_SECURITY_POLICY).stream()
            .map(policy -> policy.replaceAll("(?i)frame-ancestors[^;,]*;?", "").strip())
            .toList());
    String location = headers.get(HttpHeaderNames.LOCATION);
    if (location != null) {
      headers.set(
          HttpHeaderNames.LOCATION,
          location.replaceFirst(
              "(?i)^(https?:)?//(localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1?]):"
                  + port
                  + "(/+|(?=[?#]|$))",
              "/"));
    }
  }
}
