package dev.stayline.room.transport;

import dev.stayline.protocol.net.Authorities;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.proof.PinnedTrust;
import dev.stayline.room.moq.Multiplexer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.websocketx.WebSocketClientProtocolConfig;
import io.netty.handler.codec.http.websocketx.WebSocketClientProtocolHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Connects to a relay over WebSocket. The result completes on the thread that was given, to which
 * the connection then belongs.
 */
public final class WebSocketDialer {
  private WebSocketDialer() {}

  /** {@code user} is given the connection before anything is received on it. */
  public static <T> CompletableFuture<T> dial(
      RelayAddress relay, MediaThread thread, Function<Multiplexer, T> user) {
    URI url = URI.create(relay.url());
    InetSocketAddress address = Dialing.addressOf(url);
    CompletableFuture<T> result = new CompletableFuture<>();
    Consumer<Throwable> fail =
        cause -> result.completeExceptionally(Dialing.unreachable(url, "WebSocket", cause));
    WebSocketClientProtocolConfig config =
        WebSocketClientProtocolConfig.newBuilder()
            .webSocketUri(URI.create(relay.url().replaceFirst("^http", "ws")))
            .subprotocol(MoqSocket.SUBPROTOCOL)
            .generateOriginHeader(false)
            .maxFramePayloadLength(QMux.RECORD_BYTES)
            .handshakeTimeoutMillis(Dialing.CONNECT_WITHIN_MILLIS)
            .withUTF8Validator(false)
            .build();
    new Bootstrap()
        .group(thread.loop())
        .channel(NioSocketChannel.class)
        .handler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel channel) throws IOException {
                if (url.getScheme().equals("https")) {
                  channel
                      .pipeline()
                      .addLast(
                          tlsFor(relay)
                              .newHandler(
                                  channel.alloc(), address.getHostString(), address.getPort()));
                }
                channel
                    .pipeline()
                    .addLast(
                        new HttpClientCodec(),
                        new HttpObjectAggregator(8192),
                        new WebSocketClientProtocolHandler(config),
                        afterHandshake(
                            thread, streams -> result.complete(user.apply(streams)), fail));
              }
            })
        .connect(address)
        .addListener(connected -> Optional.ofNullable(connected.cause()).ifPresent(fail));
    return result;
  }

  private static ChannelHandler afterHandshake(
      MediaThread thread, Consumer<Multiplexer> user, Consumer<Throwable> fail) {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event == WebSocketClientProtocolHandler.ClientHandshakeStateEvent.HANDSHAKE_COMPLETE) {
          var _ = new MoqSocket(context.channel(), false, thread.executor(), user);
          context.pipeline().remove(this);
        }
      }

      @Override
      public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail.accept(cause);
        var _ = context.close();
      }

      @Override
      public void channelInactive(ChannelHandlerContext context) {
        fail.accept(new IOException("it closed the connection"));
      }
    };
  }

  private static SslContext tlsFor(RelayAddress relay) throws IOException {
    SslContextBuilder builder = SslContextBuilder.forClient().sslProvider(SslProvider.JDK);
    return (relay.fingerprint() == null
            ? builder.trustManager(Authorities.of(System.getenv()))
            : builder.trustManager(new PinnedTrust(relay.fingerprint())))
        .build();
  }
}
