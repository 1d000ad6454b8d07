package dev.stayline.room.transport;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.proof.PinnedTrust;
import dev.stayline.room.moq.MoqSession;
import dev.stayline.room.moq.Multiplexer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.quic.Quic;
import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicClientCodecBuilder;
import io.netty.handler.codec.quic.QuicSslContextBuilder;
import io.netty.handler.codec.quic.QuicStreamChannel;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Connects to a relay over bare QUIC. */
public final class QuicDialer {
  private QuicDialer() {}

  /** As {@link WebSocketDialer#dial}, through any impairment. */
  public static <T> CompletableFuture<T> dial(
      RelayAddress relay,
      @Nullable Impairment path,
      MediaThread thread,
      Function<Multiplexer, T> user) {
    URI url = URI.create(relay.url());
    if (relay.quicFingerprint() == null || !Quic.isAvailable()) {
      return failedFuture(
          ErrorCode.NO_RELAY.because(
              "QUIC is off at the relay, whose log says why, or its library does not load here. Use WebSocket"));
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    Consumer<Throwable> fail =
        cause -> result.completeExceptionally(Dialing.unreachable(url, "QUIC", cause));
    ChannelHandler codec =
        QuicStreams.tune(new QuicClientCodecBuilder())
            .sslContext(
                QuicSslContextBuilder.forClient()
                    .trustManager(new PinnedTrust(relay.quicFingerprint()))
                    .endpointIdentificationAlgorithm(null)
                    .applicationProtocols(MoqSession.PROTOCOL)
                    .build())
            .build();
    InetSocketAddress address = Dialing.addressOf(url);
    ChannelFuture socket =
        new Bootstrap()
            .group(thread.loop())
            .channel(NioDatagramChannel.class)
            .handler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    if (path != null) {
                      channel.pipeline().addLast(path.newPath());
                    }
                    channel.pipeline().addLast(codec);
                  }
                })
            .bind(
                address.getAddress() != null && address.getAddress().isLoopbackAddress()
                    ? new InetSocketAddress(address.getAddress(), 0)
                    : new InetSocketAddress(0));
    socket.addListener(bound -> {
      if (bound.isSuccess()) {
        handshake(socket.channel(), address, streams -> result.complete(user.apply(streams)), fail);
      } else {
        fail.accept(bound.cause());
      }
    });
    return result;
  }

  private static void handshake(
      Channel socket,
      InetSocketAddress address,
      Consumer<Multiplexer> user,
      Consumer<Throwable> fail) {
    QuicChannel.newBootstrap(socket)
        .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) Dialing.CONNECT_WITHIN_MILLIS)
        .handler(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelActive(ChannelHandlerContext context) {
                QuicStreams streams = new QuicStreams((QuicChannel) context.channel());

                context
                    .channel()
                    .closeFuture()
                    .addListener(_ -> {
                      var _ = TransportLimits.closeAfter(socket, TransportLimits.LINGER);
                    });
                streams.begin(null);
                user.accept(streams);
              }
            })
        .streamHandler(
            new ChannelInitializer<QuicStreamChannel>() {
              @Override
              protected void initChannel(QuicStreamChannel stream) {
                QuicStreams.of(stream).adopt(stream);
              }
            })
        .remoteAddress(address)
        .connect()
        .addListener(connected -> {
          if (!connected.isSuccess()) {
            fail.accept(connected.cause());
            var _ = socket.close();
          }
        });
  }
}
