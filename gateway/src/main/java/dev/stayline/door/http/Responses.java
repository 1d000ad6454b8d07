package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.json.Json;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** HTTP responses. Failures are RFC 9457 problem details with a {@code code}. */
final class Responses {
  /** The body of every failure. */
  record Problem(
      String type,
      String title,
      int status,
      String detail,
      String code,
      @Nullable JsonNode agentError) {}

  private Responses() {}

  static FullHttpResponse json(Object body) {
    return of(HttpResponseStatus.OK, "application/json", Json.bytes(body));
  }

  static FullHttpResponse text(String body) {
    return of(HttpResponseStatus.OK, "text/plain; charset=utf-8", body.getBytes(UTF_8));
  }

  /** Returns the head for a file, which no browser may show as a page of this origin. */
  static HttpResponse download(String path, boolean partial, long length) {
    String name =
        URLEncoder.encode(path.substring(path.lastIndexOf('/') + 1), UTF_8)
            .replace("+", "%20")
            .replace("*", "%2A");
    HttpResponse head =
        new DefaultHttpResponse(
            HttpVersion.HTTP_1_1,
            partial ? HttpResponseStatus.PARTIAL_CONTENT : HttpResponseStatus.OK);
    head.headers()
        .set(HttpHeaderNames.CONTENT_TYPE, "application/octet-stream")
        .set(HttpHeaderNames.CONTENT_LENGTH, length)
        .set(HttpHeaderNames.CONTENT_DISPOSITION, "attachment; filename*=UTF-8''" + name)
        .set(HttpHeaderNames.CONTENT_SECURITY_POLICY, "sandbox")
        .set(HttpHeaderNames.ACCEPT_RANGES, "bytes")
        .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
        .set(HttpHeaderNames.CONNECTION, "close")
        .set("x-content-type-options", "nosniff");
    return head;
  }

  static FullHttpResponse problem(Failure failure) {
    // A code that is not the gateway's own is a module's refusal.
    HttpResponseStatus status =
        ErrorCode.of(failure.code())
            .map(known -> HttpResponseStatus.valueOf(known.httpStatus()))
            .orElse(HttpResponseStatus.UNPROCESSABLE_ENTITY);
    Problem body =
        new Problem(
            "about:blank",
            status.reasonPhrase(),
            status.code(),
            failure.message(),
            failure.code(),
            failure.agentError());
    FullHttpResponse response = of(status, "application/problem+json", Json.bytes(body));
    if (status.equals(HttpResponseStatus.UNAUTHORIZED)) {
      response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
    } else if (failure.is(ErrorCode.METHOD_NOT_ALLOWED)) {
      response.headers().set(HttpHeaderNames.ALLOW, "POST");
    }
    return response;
  }

  static FullHttpResponse of(HttpResponseStatus status, String type, byte[] body) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
    response
        .headers()
        .set(HttpHeaderNames.CONTENT_TYPE, type)
        .setInt(HttpHeaderNames.CONTENT_LENGTH, body.length)
        .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
        .set("x-content-type-options", "nosniff");
    return response;
  }
}
