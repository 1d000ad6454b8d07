package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns a form that is posted to the file route, with a token as its one field, into a GET with
 * that token. A browser streams a download to disk only if it navigates there, and a navigation can
 * carry a secret only in its address, a cookie or its body. Each connection has one of these.
 */
final class DownloadForm {
  private static final int MAX_BYTES = 256;
  private static final Pattern FIELD = Pattern.compile("token=([\\w-]+)");

  private final Site site;
  private final StringBuilder body = new StringBuilder();
  private @Nullable HttpRequest held;

  DownloadForm(Site site) {
    this.site = site;
  }

  /** Hands a connection's messages on in order, holding a form's head until its body is whole. */
  void read(Object message, Consumer<Object> next) {
    HttpRequest head = held;
    if (head != null && message instanceof HttpContent content) {
      body.append(content.content().toString(US_ASCII));
      content.release();
      if (content instanceof LastHttpContent || body.length() > MAX_BYTES) {
        held = null;
        next.accept(asGet(head));
        next.accept(LastHttpContent.EMPTY_LAST_CONTENT);
      }
    } else if (message instanceof HttpRequest request && isForm(request)) {
      held = request;
      body.setLength(0);
    } else {
      next.accept(message);
    }
  }

  private boolean isForm(HttpRequest request) {
    if (!request.method().equals(HttpMethod.POST)
        || request.decoderResult().isFailure()
        || request instanceof HttpContent
        || request.headers().contains(HttpHeaderNames.AUTHORIZATION)) {
      return false;
    }
    return site.routeOf(request).equals(FileRoute.PATH)
        && HttpUtil.getContentLength(request, 0L) <= MAX_BYTES;
  }

  private HttpRequest asGet(HttpRequest head) {
    Matcher field = FIELD.matcher(body);
    if (field.matches()) {
      head.headers().set(HttpHeaderNames.AUTHORIZATION, "Bearer " + field.group(1));
    }
    head.headers().remove(HttpHeaderNames.CONTENT_LENGTH);
    return head.setMethod(HttpMethod.GET);
  }
}
