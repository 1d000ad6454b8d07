package dev.stayline.room.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.room.moq.Multiplexer;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The TCP port of a relay that runs alone: {@code /moq} and {@code /healthz}. */
public final class SocketDoor implements AutoCloseable {
  private static final Duration REQUEST_WITHIN = Duration.ofSeconds(5);

  /** The writes to many viewers are spread over these, away from the relay's own thread. */
  private final EventLoopGroup loops =
      new MultiThreadIoEventLoopGroup(
          Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, 8),
          new DefaultThreadFactory("door", true),
          NioIoHandler.newFactory());

  private final InetSocketAddress bound;

  public SocketDoor(
      InetSocketAddress address,
      @Nullable Supplier<ChannelHandler> tls,
      MediaThread thread,
      Consumer<Multiplexer> user)
      throws IOException {
    ChannelFuture binding =
        new ServerBootstrap()
            .group(loops)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.SO_REUSEADDR, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    if (tls != null) {
                      channel.pipeline().addLast(tls.get());
                    }
                    channel
                        .pipeline()
                        .addLast(
                            new HttpServerCodec(),
                            new HttpObjectAggregator(0),
                            new FirstRequest(channel, tls != null, thread, user));
                  }
                })
            .bind(address)
            .awaitUninterruptibly();
    if (!binding.isSuccess()) {
      close();
      throw new IOException(binding.cause().getMessage(), binding.cause());
    }
    bound = (InetSocketAddress) binding.channel().localAddress();
  }

  public InetSocketAddress address() {
    return bound;
  }

  @Override
  public void close() {
    loops.shutdownGracefully(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private static final class FirstRequest extends SimpleChannelInboundHandler<FullHttpRequest> {
    private final boolean needsTls;
    private final MediaThread thread;
    private final Consumer<Multiplexer> user;
    private final Future<?> deadline;

    FirstRequest(
        Channel channel, boolean needsTls, MediaThread thread, Consumer<Multiplexer> user) {
      this.needsTls = needsTls;
      this.thread = thread;
      this.user = user;
      this.deadline = TransportLimits.closeAfter(channel, REQUEST_WITHIN);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
      String path = new QueryStringDecoder(request.uri()).rawPath();
      try {
        if (needsTls && context.pipeline().get(SslHandler.class) == null) {
          throw ErrorCode.INVALID_REQUEST.because("This port speaks TLS. Use https://");
        } else if (path.endsWith("/healthz")) {
          answer(context, HttpResponseStatus.OK, "ok");
        } else if (path.endsWith("/moq")) {
          MoqSocket.upgrade(context.channel(), request, thread.executor(), user);
          deadline.cancel(false);
          context.pipeline().remove(this);
        } else {
          answer(
              context,
              HttpResponseStatus.NOT_FOUND,
              "This is a media relay. It has only /moq and /healthz");
        }
      } catch (StaylineException e) {
        answer(context, HttpResponseStatus.BAD_REQUEST, e.getMessage());
      }
    }

    private static void answer(
        ChannelHandlerContext context, HttpResponseStatus status, String text) {
      FullHttpResponse response =
          new DefaultFullHttpResponse(
              HttpVersion.HTTP_1_1, status, Unpooled.copiedBuffer(text + "\n", UTF_8));
      response.headers().set(HttpHeaderNames.CONTENT_TYPE, "text/plain; charset=utf-8");
      HttpUtil.setContentLength(response, response.content().readableBytes());
      HttpUtil.setKeepAlive(response, false);
      context.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      var _ = context.close();
    }
  }
}
