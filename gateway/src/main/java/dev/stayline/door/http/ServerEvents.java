package dev.stayline.door.http;

import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.json.ByteSink;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * A response of server-sent events, kept alive by comments. Its connection, or its HTTP/2 stream,
 * ends with it. Thread-safe.
 */
public final class ServerEvents {
  private final Channel channel;
  private volatile Runnable onCredit = () -> {};
  private volatile boolean ended;

  ServerEvents(Channel channel, Limits limits) {
    this.channel = channel;
    HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
    head.headers()
        .set(HttpHeaderNames.CONTENT_TYPE, "text/event-stream")
        .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
        .set(HttpHeaderNames.CONNECTION, "close")
        .set("x-accel-buffering", "no");
    channel.writeAndFlush(head).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    // Only reading shows that the client has left.
    channel.config().setAutoRead(true);
    long every = limits.millis(Limit.HEARTBEAT_EVERY);
    Future<?> heartbeat =
        channel.eventLoop().scheduleWithFixedDelay(this::beat, every, every, TimeUnit.MILLISECONDS);
    channel.closeFuture().addListener(_ -> heartbeat.cancel(false));
  }

  private void beat() {
    if (hasCredit()) {
      var _ = send(new ByteSink(3).add(":\n\n"));
    }
  }

  /** Sends whole events. The bytes may be shared, and are not changed. */
  public ChannelFuture send(ByteSink events) {
    return channel
        .writeAndFlush(
            new DefaultHttpContent(Unpooled.wrappedBuffer(events.array(), 0, events.size())))
        .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
  }

  public boolean isOpen() {
    return !ended && channel.isOpen();
  }

  public boolean hasCredit() {
    return !ended && channel.isWritable();
  }

  /** The action runs on the stream's event loop, whenever the client has caught up again. */
  public void onCredit(Runnable action) {
    onCredit = action;
  }

  void writabilityChanged() {
    if (hasCredit()) {
      onCredit.run();
    }
  }

  /** Ends after what has been sent. A client that does not read that is dropped as idle. */
  public synchronized void end() {
    if (!ended) {
      ended = true;
      channel
          .writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT)
          .addListener(ChannelFutureListener.CLOSE);
    }
  }
}
