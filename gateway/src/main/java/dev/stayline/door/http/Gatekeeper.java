package dev.stayline.door.http;

import dev.stayline.access.Device;
import dev.stayline.access.Devices;
import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.door.link.Dispatcher;
import dev.stayline.protocol.ErrorCode;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.util.ReferenceCountUtil;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Judges each request by its head, so that nothing is buffered for a stranger. It answers the
 * public routes and the refusals itself, and then closes the connection.
 */
final class Gatekeeper extends ChannelInboundHandlerAdapter {
  private static final int UNAUTHENTICATED_BYTES = 64 * 1024;
  private static final String BEARER = "bearer ";

  private final HttpDoor.Context shared;
  private final Limits limits;
  private @Nullable Future<?> deadline;
  private @Nullable ChannelFuture lastWord;
  private long discarded;

  Gatekeeper(HttpDoor.Context shared) {
    this.shared = shared;
    this.limits = shared.limits();
  }

  static Optional<Device> deviceOf(HttpRequest request, Devices devices) {
    String header = request.headers().get(HttpHeaderNames.AUTHORIZATION, "");
    return header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? devices.authenticate(header.substring(BEARER.length()).strip())
        : Optional.empty();
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    closeSoon(context);
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    cancelDeadline();
  }

  private void closeSoon(ChannelHandlerContext context) {
    if (deadline == null) {
      deadline =
          context
              .executor()
              .schedule(
                  () -> {
                    var _ = context.close();
                  },
                  limits.millis(Limit.AUTHENTICATE_WITHIN),
                  TimeUnit.MILLISECONDS);
    }
  }

  private void cancelDeadline() {
    if (deadline != null) {
      deadline.cancel(false);
      deadline = null;
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (lastWord == null && message instanceof HttpRequest request) {
      FullHttpResponse answer = answerFor(request);
      if (answer == null) {
        cancelDeadline();
      } else {
        HttpUtil.setKeepAlive(answer, false);
        lastWord = context.writeAndFlush(answer);
        closeSoon(context);
      }
    }
    if (lastWord == null) {
      context.fireChannelRead(message);
      return;
    }
    // Closing on a body that is still arriving would reset the connection, and hide the answer.
    discarded += message instanceof HttpContent content ? content.content().readableBytes() : 0;
    if (message instanceof LastHttpContent || discarded > UNAUTHENTICATED_BYTES) {
      lastWord.addListener(ChannelFutureListener.CLOSE);
    }
    ReferenceCountUtil.release(message);
  }

  /** Returns null for a request that may pass. */
  private @Nullable FullHttpResponse answerFor(HttpRequest request) {
    if (request.decoderResult().isFailure()) {
      return Responses.problem(
          ErrorCode.INVALID_REQUEST.because("This is not a valid HTTP request").failure());
    }
    String path = new QueryStringDecoder(request.uri()).rawPath();
    if (path.equals("/readyz") && shared.stopping().getAsBoolean()) {
      return Responses.problem(ErrorCode.STOPPING.because("The gateway is stopping").failure());
    }
    if (path.equals("/healthz") || path.equals("/readyz")) {
      return Responses.text("ok\n");
    }
    if (path.equals("/")) {
      return Responses.text(
          "Stayline is running. In a terminal on its machine, try: stayline chat demo\n");
    }
    if (deviceOf(request, shared.devices()).isEmpty()) {
      return Responses.problem(
          ErrorCode.UNAUTHENTICATED
              .because(
                  "Send a valid token as 'Authorization: Bearer TOKEN'. `stayline token create NAME` makes one")
              .failure());
    }
    return HttpUtil.getContentLength(request, 0L) > limits.amount(Limit.CLIENT_MESSAGE)
        ? Responses.problem(Dispatcher.tooLarge(limits))
        : null;
  }
}
