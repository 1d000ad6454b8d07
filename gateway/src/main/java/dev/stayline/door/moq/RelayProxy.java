package dev.stayline.door.moq;

import dev.stayline.door.link.Link;
import dev.stayline.protocol.proof.PinnedTrust;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/**
 * Passes media connections, byte for byte, to the relay of the host that keeps the rooms.
 * Thread-safe.
 */
public final class RelayProxy implements AutoCloseable {
  private static final int CONNECT_MILLIS = 5000;

  private final InetSocketAddress roomHost;
  private final SSLContext pinned;
  private final ChannelGroup clients = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, true);

  /** That host's port for other hosts, and its certificate. */
  public record Target(InetSocketAddress address, String fingerprint) {
    /** Blocks to find the address. */
    public static Target of(URI url, String fingerprint) {
      return new Target(new InetSocketAddress(url.getHost(), url.getPort()), fingerprint);
    }
  }

  public RelayProxy(Target target) {
    roomHost = target.address();
    pinned = PinnedTrust.context(target.fingerprint());
  }

  /**
   * Takes over a connection that has asked for the WebSocket. The other host answers it, and checks
   * its grant.
   */
  void take(Channel client, FullHttpRequest request) {
    HttpRequest again = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/moq");
    for (CharSequence name :
        List.of(
            HttpHeaderNames.UPGRADE,
            HttpHeaderNames.CONNECTION,
            HttpHeaderNames.SEC_WEBSOCKET_KEY,
            HttpHeaderNames.SEC_WEBSOCKET_VERSION,
            HttpHeaderNames.SEC_WEBSOCKET_PROTOCOL)) {
      again.headers().set(name, request.headers().getAll(name));
    }
    again.headers().set(HttpHeaderNames.HOST, "localhost");
    SSLEngine engine = pinned.createSSLEngine();
    engine.setUseClientMode(true);
    ChannelFuture dialling =
        new Bootstrap()
            .group(client.eventLoop())
            .channel(client.getClass())
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
            .handler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel relay) {
                    relay
                        .pipeline()
                        .addLast(
                            new SslHandler(engine), new HttpRequestEncoder(), new Copier(client));
                  }
                })
            .connect(roomHost);
    Channel relay = dialling.channel();
    clients.add(client);
    client.config().setAutoRead(false);

    client.pipeline().remove(HttpObjectAggregator.class);
    client.pipeline().remove(HttpServerCodec.class);
    client
        .closeFuture()
        .addListener(_ -> {
          var _ = relay.close();
        });
    relay
        .closeFuture()
        .addListener(_ -> {
          client.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
          var _ = Link.closeAfter(client, CONNECT_MILLIS);
        });
    dialling.addListener(_ -> {
      relay.writeAndFlush(again).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
      if (dialling.isSuccess()) {
        relay.pipeline().remove(HttpRequestEncoder.class);
        // No sooner, since a flush before the connection is made would lose TLS's first message.
        client.pipeline().addLast(new Copier(relay));
        client.config().setAutoRead(true);
      }
    });
  }

  /** Its members join again, and so reach the next such host. */
  @Override
  public void close() {
    var _ = clients.close();
  }

  /** Reads only while the other side has room, so a slow viewer is slow to the relay too. */
  private static final class Copier extends ChannelInboundHandlerAdapter {
    private final Channel other;

    Copier(Channel other) {
      this.other = other;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      other.write(bytes).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
      context.channel().config().setAutoRead(other.isWritable());
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      other.flush();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
      other.config().setAutoRead(context.channel().isWritable());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      var _ = context.close();
    }
  }
}
