package dev.stayline.door.preview;

import dev.stayline.door.tls.Certificates;
import dev.stayline.feature.preview.Preview;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import io.netty.channel.Channel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One preview's port, and the connections to it. Thread-safe. */
public final class PreviewDoor {
  static final AttributeKey<String> DEVICE = AttributeKey.valueOf("preview-device");
  static final int MAX_HEADER_BYTES = 32 * 1024;
  private static final int MAX_CONNECTIONS = 512;

  private final Preview preview;
  private final Limits limits;
  private final @Nullable Certificates certificates;
  private final ChannelGroup channels =
      new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);

  private volatile int port;

  public PreviewDoor(Preview preview, Limits limits, @Nullable Certificates certificates) {
    this.preview = preview;
    this.limits = limits;
    this.certificates = certificates;
  }

  public PreviewDoor listeningOn(Channel listener) {
    channels.add(listener);
    port = ((InetSocketAddress) listener.localAddress()).getPort();
    return this;
  }

  public int port() {
    return port;
  }

  public void install(Channel channel) {
    if (channels.size() > MAX_CONNECTIONS) {
      var _ = channel.close();
      return;
    }
    channels.add(channel);
    if (certificates != null) {
      channel.pipeline().addLast(certificates.newHandlerForHttp1());
    }
    channel
        .pipeline()
        .addLast(new HttpServerCodec(decoding()), new BrowserEnd(preview, certificates != null));
    var _ =
        channel
            .eventLoop()
            .schedule(
                () -> {
                  if (channel.attr(DEVICE).get() == null) {
                    var _ = channel.close();
                  }
                },
                limits.millis(Limit.AUTHENTICATE_WITHIN),
                TimeUnit.MILLISECONDS);
  }

  static HttpDecoderConfig decoding() {
    return new HttpDecoderConfig()
        .setMaxHeaderSize(MAX_HEADER_BYTES)
        .setMaxInitialLineLength(MAX_HEADER_BYTES);
  }

  public boolean isInUse() {
    return channels.stream().anyMatch(channel -> channel.attr(DEVICE).get() != null);
  }

  public void expel(String deviceId) {
    // The group's own close would shut out every later connection too.
    channels.stream()
        .filter(channel -> deviceId.equals(channel.attr(DEVICE).get()))
        .forEach(channel -> {
          var _ = channel.close();
        });
  }

  public void close() {
    channels.close().awaitUninterruptibly();
  }
}
