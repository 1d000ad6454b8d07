package dev.stayline.door.preview;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.feature.preview.Preview;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.ReferenceCountUtil;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Judges each request on a browser's connection, and passes it to that connection's own one to the
 * server. It belongs to the connection's thread.
 */
final class BrowserEnd extends ChannelInboundHandlerAdapter {
  private final Preview preview;
  private final boolean tls;
  private @Nullable ServerEnd server;
  private boolean answered;

  BrowserEnd(Preview preview, boolean tls) {
    this.preview = preview;
    this.tls = tls;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (!answered && message instanceof HttpRequest request) {
      judge(context.channel(), request).ifPresent(answer -> answer(context.channel(), answer));
    }
    if (answered || server == null) {
      ReferenceCountUtil.release(message);
    } else {
      server.write(message);
    }
  }

  /** Returns the answer to a request that is not for the server. */
  private Optional<FullHttpResponse> judge(Channel browser, HttpRequest request) {
    if (request.decoderResult().isFailure() || !request.uri().startsWith("/")) {
      return Optional.of(page(HttpResponseStatus.BAD_REQUEST, "This is no request for a page."));
    }
    String cookie = Headers.OWN_COOKIES + "-preview-" + preview.doorPort();
    // Without TLS the browser gives the cookie to any port of this machine, so it must be of no use
    // from here.
    String holder =
        tls ? "" : ((InetSocketAddress) browser.remoteAddress()).getAddress().getHostAddress();
    Optional<Device> device =
        Headers.cookiesNamed(cookie, request)
            .flatMap(secret -> preview.deviceOf(secret, holder).stream())
            .findFirst();
    if (request.uri().startsWith(Preview.TICKET_PATH)) {
      Optional<String> secret =
          preview.redeem(request.uri().substring(Preview.TICKET_PATH.length()), holder);
      if (secret.isPresent() || device.isPresent()) {
        FullHttpResponse entered = page(HttpResponseStatus.SEE_OTHER, "");
        entered.headers().set(HttpHeaderNames.LOCATION, "/");
        boolean secure = tls || "https".equals(request.headers().get("x-forwarded-proto"));
        secret.ifPresent(value ->
            entered
                .headers()
                .set(
                    HttpHeaderNames.SET_COOKIE,
                    cookie
                        + "="
                        + value
                        + "; Path=/; HttpOnly; SameSite=Lax"
                        + (secure ? "; Secure" : "")));
        return Optional.of(entered);
      }
    }
    if (device.isEmpty()
        || (server != null && !device.get().id().equals(browser.attr(PreviewDoor.DEVICE).get()))) {
      return Optional.of(
          page(
              HttpResponseStatus.UNAUTHORIZED,
              "This browser is not signed in to the preview. Open it again from its session, or with <code>stayline preview</code>."));
    }
    if (Headers.isFromAnotherPage(request)) {
      return Optional.of(
          page(HttpResponseStatus.FORBIDDEN, "Another page may not use this preview."));
    }
    Headers.forServer(request, preview.port());
    if (server == null) {
      browser.attr(PreviewDoor.DEVICE).set(device.get().id());
      server = new ServerEnd(browser, preview.port());
      var _ =
          preview
              .connect(device.get(), server)
              .whenCompleteAsync(
                  (_, failure) -> {
                    if (failure != null) {
                      answer(browser, down(Catalogue.failureOf(failure)));
                    }
                  },
                  browser.eventLoop());
    }
    return Optional.empty();
  }

  private FullHttpResponse down(Failure failure) {
    FullHttpResponse page =
        page(
            HttpResponseStatus.BAD_GATEWAY,
            (failure.is(ErrorCode.NOT_FOUND)
                    ? "Nothing listens on port %d at present.".formatted(preview.port())
                    : "The server cannot be reached ("
                        + failure.code().replaceAll("[^\\w-]", "")
                        + ").")
                + " This page comes back when it does.");
    page.headers().set("refresh", "1");
    return page;
  }

  private static FullHttpResponse page(HttpResponseStatus status, String html) {
    String body =
        "<!doctype html><meta charset=utf-8><meta name=viewport content='width=device-width'><meta name=color-scheme content='light dark'><title>Preview</title><p style='font:1rem/1.5 system-ui;margin:2rem'>"
            + html;
    FullHttpResponse page =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1, status, Unpooled.copiedBuffer(body, UTF_8));
    page.headers()
        .set(HttpHeaderNames.CONTENT_TYPE, "text/html")
        .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
        .set(HttpHeaderNames.CONNECTION, "close")
        .set(HttpHeaderNames.CONTENT_LENGTH, page.content().readableBytes());
    return page;
  }

  private void answer(Channel browser, FullHttpResponse answer) {
    answered = true;
    browser.writeAndFlush(answer).addListener(ChannelFutureListener.CLOSE);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (server != null) {
      server.browserLeft();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    var _ = context.close();
  }
}
