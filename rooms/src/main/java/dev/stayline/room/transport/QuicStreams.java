package dev.stayline.room.transport;

import dev.stayline.room.moq.ByteStream;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.moq.Varints;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.quic.DefaultQuicStreamFrame;
import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicCodecBuilder;
import io.netty.handler.codec.quic.QuicCongestionControlAlgorithm;
import io.netty.handler.codec.quic.QuicConnectionCloseEvent;
import io.netty.handler.codec.quic.QuicStreamChannel;
import io.netty.handler.codec.quic.QuicStreamType;
import io.netty.util.AttributeKey;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The streams of a QUIC connection, bare or inside one WebTransport session. They belong to its
 * event loop.
 */
final class QuicStreams extends Multiplexer {
  /**
   * What is handed to Netty at a time. The rest waits where it can still be overtaken or dropped.
   */
  private static final int PART_BYTES = 32 * 1024;

  private static final int CONNECTION_WINDOW = 16 << 20;
  private static final int STREAM_WINDOW = 4 << 20;

  /** The types that mark WebTransport's streams in HTTP/3. */
  static final int WEB_TWO_WAY = 0x41;

  static final int WEB_ONE_WAY = 0x54;

  private static final AttributeKey<QuicStreams> KEY =
      AttributeKey.valueOf(QuicStreams.class, "own");

  private final QuicChannel connection;
  private boolean ready;
  private @Nullable QuicStreamChannel webSession;

  QuicStreams(QuicChannel connection) {
    super(connection.eventLoop());
    this.connection = connection;
    connection.attr(KEY).set(this);
    connection.closeFuture().addListener(_ -> close());
    connection
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object message) {
                if (message instanceof ByteBuf datagram) {
                  count(datagram.readableBytes());
                  datagram.release();
                } else {
                  context.fireChannelRead(message);
                }
              }

              @Override
              public void userEventTriggered(ChannelHandlerContext context, Object event) {
                if (event instanceof QuicConnectionCloseEvent) {
                  // Netty closes the channel only after the draining period. What came before is
                  // read first.
                  context.executor().execute(QuicStreams.this::close);
                }
                wake();
                context.fireUserEventTriggered(event);
              }

              @Override
              public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                close();
              }
            });
  }

  static QuicStreams of(QuicStreamChannel stream) {
    return stream.parent().attr(KEY).get();
  }

  static <B extends QuicCodecBuilder<B>> B tune(B builder) {
    return builder
        .maxIdleTimeout(TransportLimits.SILENCE.toMillis(), TimeUnit.MILLISECONDS)
        .initialMaxData(CONNECTION_WINDOW)
        .initialMaxStreamDataBidirectionalLocal(STREAM_WINDOW)
        .initialMaxStreamDataBidirectionalRemote(STREAM_WINDOW)
        .initialMaxStreamDataUnidirectional(STREAM_WINDOW)
        .initialMaxStreamsBidirectional(TransportLimits.STREAMS)
        .initialMaxStreamsUnidirectional(TransportLimits.STREAMS)
        // It does not take a loss for congestion, and so keeps up with live media on a lossy path.
        .congestionControlAlgorithm(QuicCongestionControlAlgorithm.BBR);
  }

  /**
   * Lets streams be opened. {@code connect} is the stream of WebTransport's request, or null for
   * bare QUIC.
   */
  void begin(@Nullable QuicStreamChannel connect) {
    ready = true;
    webSession = connect;
    wake();
  }

  boolean hasBegun() {
    return ready;
  }

  /** Takes a stream of the peer's, at the first byte that is moq-lite's. */
  void adopt(QuicStreamChannel channel) {
    QuicStream stream = new QuicStream(channel.type() == QuicStreamType.BIDIRECTIONAL, false);
    stream.channel = channel;
    channel.pipeline().addLast(stream.new Handler());
    accepted(stream);
  }

  @Override
  protected ByteStream newStream(boolean twoWay) {
    return new QuicStream(twoWay, true);
  }

  @Override
  public boolean fellSilent() {
    return connection.isTimedOut();
  }

  @Override
  public @Nullable SocketAddress peer() {
    return connection.remoteSocketAddress();
  }

  /** Netty sends each write at once. */
  @Override
  protected void flush() {}

  @Override
  protected void disconnect() {
    if (webSession == null) {
      var _ = connection.close(true, 0, Unpooled.EMPTY_BUFFER);
    } else if (connection.isOpen()) {
      // A browser takes a connection that closes before its session for one that was lost.
      var _ = webSession.shutdownOutput();
      var _ = TransportLimits.closeAfter(connection, TransportLimits.LINGER);
    }
  }

  private final class QuicStream extends ByteStream {
    private @Nullable QuicStreamChannel channel;

    /** WebTransport's mark, until it has been sent. */
    private byte[] prefix = new byte[0];

    private boolean busy;
    private int withNetty;

    QuicStream(boolean twoWay, boolean local) {
      super(QuicStreams.this, twoWay, local);
    }

    @Override
    public long backlog() {
      return super.backlog() + withNetty;
    }

    @Override
    protected boolean send() {
      if (channel == null && !busy) {
        create();
      }
      while (channel != null && !busy && isSending() && (super.backlog() > 0 || isFinishing())) {
        sendPart(channel);
      }
      return channel != null && super.backlog() == 0 && !(isFinishing() && isSending());
    }

    private void create() {
      QuicStreamType type =
          isTwoWay() ? QuicStreamType.BIDIRECTIONAL : QuicStreamType.UNIDIRECTIONAL;
      if (!ready || connection.peerAllowedStreams(type) <= 0) {
        return;
      }
      if (webSession != null) {
        prefix = Varints.of(isTwoWay() ? WEB_TWO_WAY : WEB_ONE_WAY, webSession.streamId());
      }
      busy = true;
      var creation = connection.createStream(type, new Handler());
      await(
          creation,
          () -> {
            channel = creation.getNow();
            if (!isSending()) {
              reset();
              released();
            }
          });
    }

    private void sendPart(QuicStreamChannel to) {
      withNetty = (int) Math.min(super.backlog(), PART_BYTES);
      ByteBuf part = to.alloc().directBuffer(prefix.length + withNetty).writeBytes(prefix);
      prefix = new byte[0];
      take(withNetty, part::writeBytes);
      boolean last = isFinishing() && super.backlog() == 0;
      busy = true;
      await(
          to.writeAndFlush(new DefaultQuicStreamFrame(part, last)),
          () -> {
            if (last) {
              sentAll();
            }
          });
    }

    private void await(io.netty.util.concurrent.Future<?> step, Runnable then) {
      Runnable done =
          () -> {
            busy = false;
            withNetty = 0;
            if (step.isSuccess()) {
              then.run();
            } else {
              stopped();
            }
          };
      if (step.isDone()) {
        done.run();
      } else {
        step.addListener(_ -> {
          done.run();
          wake();
        });
      }
    }

    @Override
    protected void reset() {
      if (channel != null) {
        var _ = channel.shutdownOutput(0);
      }
    }

    /**
     * After STOP_SENDING, Netty would never hear of the stream's end and would keep it. So the rest
     * is read and dropped.
     */
    @Override
    protected void stopReceiving() {}

    @Override
    protected void released() {
      if (channel != null) {
        var _ = channel.close();
      }
    }

    private final class Handler extends SimpleChannelInboundHandler<ByteBuf> {
      @Override
      protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        count(bytes.readableBytes());
        received(bytes.nioBuffer());
      }

      @Override
      public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
          receivedAll();
        }
      }

      @Override
      public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        receivedAll();
      }

      @Override
      public void channelInactive(ChannelHandlerContext context) {
        receivedAll();
        sentAll();
      }
    }
  }
}
