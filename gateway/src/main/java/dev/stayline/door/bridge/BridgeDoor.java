package dev.stayline.door.bridge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.stayline.door.link.Dispatcher;
import dev.stayline.door.link.Incoming;
import dev.stayline.door.link.Link;
import dev.stayline.feature.model.ModelBridge;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerExpectContinueHandler;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One connection to the model bridge, with one request. Its headers are authenticated first, so no
 * body is buffered for an unknown caller.
 */
public final class BridgeDoor extends ChannelInboundHandlerAdapter implements ModelBridge.Reply {
  private final Channel channel;
  private final ModelBridge bridge;

  private final Future<?> deadline;
  private final CompletableFuture<None> gone = new CompletableFuture<>();

  /** It counts until the connection closes, since the call keeps it for as long. */
  private final Incoming body;

  private ModelBridge.@Nullable Caller caller;
  private @Nullable Failure refusal;
  private boolean taken;
  private volatile boolean stopping;

  private BridgeDoor(Channel channel, ModelBridge bridge, Limits limits) {
    this.channel = channel;
    this.bridge = bridge;
    body = new Incoming(limits);
    deadline = Link.closeAfter(channel, limits.millis(Limit.AUTHENTICATE_WITHIN));
  }

  public static void install(Channel channel, ModelBridge bridge, Limits limits) {
    channel
        .pipeline()
        .addLast(
            new HttpServerCodec(),
            new HttpServerExpectContinueHandler(),
            new BridgeDoor(channel, bridge, limits));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    try {
      if (!taken && refusal == null) {
        take(message);
      }
    } catch (StaylineException e) {
      refusal = e.failure();
    } finally {
      ReferenceCountUtil.release(message);
    }
    // A refusal waits for the end of the body, since closing on one that still arrives would hide
    // it.
    if (!taken && message instanceof LastHttpContent) {
      taken = true;
      if (refusal == null) {
        relay();
      } else {
        refuse(refusal);
      }
    }
  }

  private void relay() {
    try {
      bridge.relay(requireNonNull(caller), body.end().take(), this);
    } catch (StaylineException e) {
      refuse(e.failure());
    }
  }

  private void take(Object message) {
    if (message instanceof HttpObject part && part.decoderResult().isFailure()) {
      throw ErrorCode.INVALID_REQUEST.because("This is not a valid HTTP request");
    }
    if (message instanceof HttpRequest request) {
      Map<String, String> headers =
          request.headers().entries().stream()
              .collect(
                  toMap(
                      header -> header.getKey().toLowerCase(Locale.ROOT),
                      Map.Entry::getValue,
                      (first, second) -> first + "," + second));
      caller = bridge.authenticate(request.method().name(), request.uri(), headers);
      deadline.cancel(false);
    }
    if (message instanceof HttpContent content) {
      byte[] bytes = ByteBufUtil.getBytes(content.content());
      body.add(bytes, 0, bytes.length);
    }
  }

  private void refuse(Failure failure) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1,
            HttpResponseStatus.valueOf(ModelBridge.statusOf(failure)),
            Unpooled.wrappedBuffer(ModelBridge.errorBody(failure)));
    response
        .headers()
        .set(HttpHeaderNames.CONTENT_TYPE, "application/json")
        .set(HttpHeaderNames.CONNECTION, "close")
        .setInt(HttpHeaderNames.CONTENT_LENGTH, response.content().readableBytes());
    channel.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
  }

  @Override
  public void head(int status, Map<String, String> headers)
      throws IOException, InterruptedException {
    HttpResponse head =
        new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status));
    headers.forEach(head.headers()::set);
    HttpUtil.setKeepAlive(head, false);
    // In chunks, so that a reply that is cut off cannot pass for a whole one.
    HttpUtil.setTransferEncodingChunked(head, true);
    send(head);
  }

  @Override
  public void write(byte[] bytes) throws IOException, InterruptedException {
    send(new DefaultHttpContent(Unpooled.wrappedBuffer(bytes)));
  }

  private void send(HttpObject part) throws IOException, InterruptedException {
    if (!channel.writeAndFlush(part).await().isSuccess()) {
      throw new ClosedChannelException();
    }
  }

  @Override
  public void end(boolean whole) {
    if (whole) {
      channel
          .writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT)
          .addListener(ChannelFutureListener.CLOSE);
    } else {
      var _ = channel.close();
    }
  }

  @Override
  public CompletableFuture<None> gone() {
    return gone;
  }

  @Override
  public boolean wasAbandoned() {
    return !channel.isActive() && !stopping;
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    deadline.cancel(false);
    body.close();
    gone.complete(None.NONE);
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Dispatcher.Close) {
      stopping = true;
      end(false);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    end(false);
  }
}
