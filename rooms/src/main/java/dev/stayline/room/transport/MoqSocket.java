package dev.stayline.room.transport;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.room.moq.MoqSession;
import dev.stayline.room.moq.Multiplexer;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.handler.codec.http.websocketx.WebSocketDecoderConfig;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketFrameAggregator;
import io.netty.handler.codec.http.websocketx.WebSocketHandshakeException;
import io.netty.handler.codec.http.websocketx.WebSocketServerHandshaker13;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries {@link QMux} on a WebSocket. The socket's event loop need not be the thread that the
 * streams belong to.
 */
public final class MoqSocket extends SimpleChannelInboundHandler<WebSocketFrame> {
  static final String SUBPROTOCOL = "qmux-02." + MoqSession.PROTOCOL;

  /** Reading pauses while so much waits for the streams' thread. */
  private static final int MAX_WAITING_BYTES = 1 << 20;

  private static final int COST_OF_A_RECORD = 64;

  private final Channel channel;
  private final ScheduledExecutorService thread;
  private final QMux streams;
  private final AtomicInteger waitingBytes = new AtomicInteger();

  /**
   * Call it on the channel's event loop. {@code user} is called on {@code thread}, before anything
   * is received.
   */
  MoqSocket(
      Channel channel,
      boolean server,
      ScheduledExecutorService thread,
      Consumer<Multiplexer> user) {
    this.channel = channel;
    this.thread = thread;
    this.streams = new QMux(new Sender(channel), server, thread);
    thread.execute(() -> user.accept(streams));
    channel.pipeline().addLast(new WebSocketFrameAggregator(QMux.RECORD_BYTES), this);
    channel.closeFuture().addListener(_ -> later(streams::close));
    later(streams::writable);
  }

  /**
   * Answers a request for the WebSocket, or throws what is wrong with it. The caller then takes its
   * own handlers away.
   */
  public static void upgrade(
      Channel channel,
      FullHttpRequest request,
      ScheduledExecutorService thread,
      Consumer<Multiplexer> user) {
    HttpHeaders headers = request.headers();
    try {
      if (!"13".equals(headers.get(HttpHeaderNames.SEC_WEBSOCKET_VERSION))
          || !headers.containsValue(HttpHeaderNames.SEC_WEBSOCKET_PROTOCOL, SUBPROTOCOL, false)) {
        throw new WebSocketHandshakeException("Another protocol was asked for");
      }
      new WebSocketServerHandshaker13(
              request.uri(),
              SUBPROTOCOL,
              WebSocketDecoderConfig.newBuilder().maxFramePayloadLength(QMux.RECORD_BYTES).build())
          .handshake(channel, request)
          .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    } catch (WebSocketHandshakeException e) {
      throw ErrorCode.INVALID_REQUEST.because(
          "This route is a WebSocket with the subprotocol %s", SUBPROTOCOL);
    }
    var _ = new MoqSocket(channel, true, thread, user);
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, WebSocketFrame frame) {
    switch (frame) {
      case BinaryWebSocketFrame _ -> pass(ByteBufUtil.getBytes(frame.content()));
      case PingWebSocketFrame _ -> {
        if (channel.isWritable()) {
          var _ = context.writeAndFlush(new PongWebSocketFrame(frame.content().retain()));
        }
      }
      case PongWebSocketFrame _ -> {}
      default ->
          later(() -> {
            streams.close();
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
          });
    }
  }

  private void pass(byte[] record) {
    int cost = record.length + COST_OF_A_RECORD;
    if (waitingBytes.addAndGet(cost) > MAX_WAITING_BYTES) {
      channel.config().setAutoRead(false);
      later(() -> channel.config().setAutoRead(true));
    }
    later(() -> {
      waitingBytes.addAndGet(-cost);
      streams.receive(ByteBuffer.wrap(record));
    });
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    later(streams::writable);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    var _ = context.close();
  }

  private void later(Runnable task) {
    try {
      thread.execute(task);
    } catch (RejectedExecutionException stopped) {
      var _ = channel.close();
    }
  }

  private record Sender(Channel channel) implements QMux.Socket {
    @Override
    public void write(ByteBuffer record) {
      var _ =
          channel.write(
              new BinaryWebSocketFrame(
                  channel.alloc().ioBuffer(record.remaining()).writeBytes(record)),
              channel.voidPromise());
    }

    @Override
    public void flush() {
      channel.flush();
    }

    @Override
    public boolean isWritable() {
      return channel.isWritable();
    }

    @Override
    public @Nullable SocketAddress peer() {
      return channel.remoteAddress();
    }

    @Override
    public void close() {
      if (channel.isOpen()) {
        // The socket stays for the peer's own close, or a browser would report an error.
        var _ = channel.writeAndFlush(new CloseWebSocketFrame(WebSocketCloseStatus.NORMAL_CLOSURE));
        var _ = TransportLimits.closeAfter(channel, TransportLimits.LINGER);
      }
    }
  }
}
