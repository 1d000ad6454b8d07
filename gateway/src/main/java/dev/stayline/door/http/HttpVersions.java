package dev.stayline.door.http;

import dev.stayline.door.link.Dispatcher;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.util.ReferenceCountUtil;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Sets a new connection up for HTTP/1.1 or, if it opens with that preface, for HTTP/2. There each
 * stream is served as a connection with one request would be.
 */
public final class HttpVersions extends ByteToMessageDecoder {
  /** Room for the cookies of whatever else runs on the same host. */
  private static final int MAX_HEADER_BYTES = 32 * 1024;

  private static final int MAX_STREAMS = 256;
  private static final int WINDOW_BYTES = 1 << 20;
  private static final ByteBuf PREFACE = Http2CodecUtil.connectionPrefaceBuf();

  private final TokenDeadline tokenDeadline;
  private final HttpContext shared;

  public HttpVersions(Channel channel, HttpContext shared) {
    this.tokenDeadline =
        new TokenDeadline(
            channel, ((InetSocketAddress) channel.remoteAddress()).getAddress(), shared, null);
    this.shared = shared;
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    int length = Math.min(in.readableBytes(), PREFACE.readableBytes());
    if (!ByteBufUtil.equals(PREFACE, PREFACE.readerIndex(), in, in.readerIndex(), length)) {
      HttpDoor.install(
          context.pipeline(),
          new HttpServerCodec(new HttpDecoderConfig().setMaxHeaderSize(MAX_HEADER_BYTES)),
          tokenDeadline,
          shared);
      context.pipeline().remove(this);
    } else if (length == PREFACE.readableBytes()) {
      installHttp2(context.pipeline());
      context.pipeline().remove(this);
    }
  }

  private void installHttp2(ChannelPipeline pipeline) {
    Limits limits = shared.limits();
    ChannelGroup streams = new DefaultChannelGroup(pipeline.channel().eventLoop());
    pipeline.addLast(
        new IdleStateHandler(0, 0, limits.millis(Limit.DROP_SILENT_AFTER), TimeUnit.MILLISECONDS),
        Http2FrameCodecBuilder.forServer()
            .initialSettings(
                new Http2Settings()
                    .maxHeaderListSize(MAX_HEADER_BYTES)
                    .maxConcurrentStreams(MAX_STREAMS)
                    .initialWindowSize(WINDOW_BYTES))
            // So that the token deadline does not cut short a page that is
            // loading.
            .gracefulShutdownTimeoutMillis(limits.millis(Limit.AUTHENTICATE_WITHIN))
            .build(),
        new Http2MultiplexHandler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel stream) {
                streams.add(stream);
                stream
                    .config()
                    .setWriteBufferWaterMark(pipeline.channel().config().getWriteBufferWaterMark());
                HttpDoor.install(
                    stream.pipeline(),
                    new Http2StreamFrameToHttpObjectCodec(true),
                    new TokenDeadline(stream, tokenDeadline.peer(), shared, tokenDeadline),
                    shared);
              }
            }),
        new ChannelInboundHandlerAdapter() {
          @Override
          public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof Dispatcher.Close) {
              streams.forEach(stream -> stream.pipeline().fireUserEventTriggered(event));
            }
            if (event instanceof Dispatcher.Close
                || (event instanceof IdleStateEvent && streams.isEmpty())) {
              var _ = context.close();
            }
          }

          @Override
          public void channelRead(ChannelHandlerContext context, Object connectionFrame) {
            ReferenceCountUtil.release(connectionFrame);
          }

          @Override
          public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            HttpDoor.fail(context, cause);
          }
        });
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Dispatcher.Close) {
      var _ = context.close();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    HttpDoor.fail(context, cause);
  }
}
