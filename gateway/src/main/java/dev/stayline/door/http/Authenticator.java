package dev.stayline.door.http;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.access.Device;
import dev.stayline.door.link.Dispatcher;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.net.InetAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Checks each request from its headers alone, so that almost nothing is buffered for a client with
 * no token. It answers the public routes and the refusals itself, and then closes the connection.
 */
final class Authenticator extends ChannelInboundHandlerAdapter {
  private static final int UNAUTHENTICATED_BYTES = 64 * 1024;

  /** A request that has been let through, and its path without the base path. */
  record Admission(Device device, String route) {}

  private final HttpContext shared;
  private final Site site;
  private final Limits limits;
  private final InetAddress peer;
  private final DownloadForm downloadForm;
  private @Nullable Admission admitted;
  private final TokenDeadline tokenDeadline;
  private @Nullable ChannelFuture finalAnswer;
  private long tokenlessBytes;

  Authenticator(HttpContext shared, TokenDeadline tokenDeadline) {
    this.tokenDeadline = tokenDeadline;
    this.shared = shared;
    this.site = shared.site();
    this.limits = shared.limits();
    this.peer = tokenDeadline.peer();
    this.downloadForm = new DownloadForm(site);
  }

  /** Returns the verdict on the request that is passing through the pipeline now. */
  Admission admitted() {
    return requireNonNull(admitted);
  }

  /** The connection has gone to the relay, which has its own deadline. */
  void handOver() {
    tokenDeadline.pass();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    downloadForm.read(message, next -> read(context, next));
  }

  private void read(ChannelHandlerContext context, Object message) {
    if (finalAnswer == null && message instanceof HttpRequest request) {
      if (admitted != null && admitted.device().isStranger()) {
        // A client with no token gets one request, and its answer closes the connection.
        finalAnswer = context.newPromise();
      } else {
        judge(context, request);
      }
    }
    if (message instanceof HttpContent content && tokenDeadline.isRunning()) {
      tokenlessBytes += content.content().readableBytes();
      if (finalAnswer == null && tokenlessBytes > UNAUTHENTICATED_BYTES) {
        answer(
            context,
            Responses.problem(
                ErrorCode.TOO_LARGE
                    .because("A request with no token has at most 64 KiB")
                    .failure()));
      }
    }
    if (finalAnswer == null) {
      context.fireChannelRead(message);
      return;
    }
    // Closing on a body that is still arriving would reset the connection, and hide the answer.
    if (message instanceof LastHttpContent || tokenlessBytes > UNAUTHENTICATED_BYTES) {
      finalAnswer.addListener(ChannelFutureListener.CLOSE);
    }
    ReferenceCountUtil.release(message);
  }

  private void judge(ChannelHandlerContext context, HttpRequest request) {
    try {
      if (request.decoderResult().isFailure()) {
        throw ErrorCode.INVALID_REQUEST.because("This is not a valid HTTP request");
      }
      Channel socket =
          context.channel() instanceof Http2StreamChannel stream
              ? stream.parent()
              : context.channel();
      if (site.needsTls() && socket.pipeline().get(SslHandler.class) == null) {
        throw ErrorCode.INVALID_REQUEST.because(
            "This port speaks TLS. Use https://, and revoke any token that was just sent in the clear");
      }
      String route = site.routeOf(request);
      if (route.equals("/healthz") || route.equals("/readyz")) {
        answer(context, health(route));
        return;
      }
      site.requireOwnHost(request);
      // Any site may link to the app, whose files are no secret. The relay takes no token.
      boolean open = WebApp.serves(request, route) || route.equals(HttpDoor.MEDIA);
      if (!open) {
        site.requireOwnOrigin(request, peer);
      }
      if (route.equals(Credentials.STATUS_ROUTE)) {
        answer(
            context,
            Responses.json(Credentials.statusOf(request, () -> deviceOf(request, route), site)));
        return;
      }
      Device device =
          (open ? Device.STRANGER : deviceOf(request, route)).from(site.clientOf(request, peer));
      if (!route.equals(FileRoute.PATH)
          && HttpUtil.getContentLength(request, 0L) > limits.amount(Limit.CLIENT_MESSAGE)) {
        throw new StaylineException(Dispatcher.tooLarge(limits));
      }
      admitted = new Admission(device, route);
      if (device.isStranger()) {
        tokenDeadline.begin();
      } else {
        tokenDeadline.pass();
      }
    } catch (StaylineException refused) {
      answer(context, Responses.problem(refused.failure()));
    }
  }

  /** Health is served for any Host header, since a load balancer may send any. */
  private FullHttpResponse health(String route) {
    ThreadHealth.requireAlive();
    if (route.equals("/readyz")) {
      shared.access().requireReady().run();
    }
    return Responses.text("ok\n");
  }

  private Device deviceOf(HttpRequest request, String route) {
    Optional<String> token = Credentials.tokenOf(request);
    boolean needsNone =
        route.startsWith(HttpDoor.API)
            ? shared.catalogue().isOpenToAnyone(route.substring(HttpDoor.API.length()))
            : route.equals(Credentials.COOKIE_ROUTE);
    return token
        .flatMap(given -> authenticate(given, needsNone))
        .or(() ->
            Optional.of(Device.ANONYMOUS)
                .filter(_ -> token.isEmpty() && site.admitsAnonymous(request)))
        .or(() -> Optional.of(Device.STRANGER).filter(_ -> needsNone))
        .orElseThrow(() ->
            ErrorCode.UNAUTHENTICATED.because(
                token.isPresent()
                    ? "This token is wrong, has been revoked or has expired. `stayline pair` or `stayline token create NAME` makes a new one"
                    : "Send a token as 'Authorization: Bearer TOKEN'. `stayline token create NAME` makes one"));
  }

  /** Where no token is needed, a suspended one is as good as none, so its device can pair again. */
  private Optional<Device> authenticate(String token, boolean needsNone) {
    try {
      return shared.access().authenticate().apply(token);
    } catch (StaylineException refused) {
      if (needsNone && refused.failure().is(ErrorCode.SUSPENDED)) {
        return Optional.empty();
      }
      throw refused;
    }
  }

  private void answer(ChannelHandlerContext context, FullHttpResponse answer) {
    HttpUtil.setKeepAlive(answer, false);
    finalAnswer = context.writeAndFlush(answer);
    tokenDeadline.begin();
  }
}
