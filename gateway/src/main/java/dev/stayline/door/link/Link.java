package dev.stayline.door.link;

import dev.stayline.feed.Outlet;
import dev.stayline.protocol.json.ByteSink;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** The sending side of a connection. It belongs to the channel's event loop, and never throws. */
public final class Link implements Outlet {
  private static final Logger LOG = System.getLogger(Link.class.getName());
  private static final long CLOSE_WITHIN_MILLIS = 1000;

  private final Channel channel;
  private final Framing framing;
  private final ChannelFutureListener abortOnFailure =
      sent -> {
        if (!sent.isSuccess()) {
          abort(sent.cause());
        }
      };
  private Runnable cleanUp = () -> {};
  private boolean closed;

  Link(Channel channel, Framing framing) {
    this.channel = channel;
    this.framing = framing;
  }

  void onClose(Runnable cleanUp) {
    this.cleanUp = cleanUp;
  }

  public Framing framing() {
    return framing;
  }

  @Override
  public Executor thread() {
    return channel.eventLoop();
  }

  @Override
  public boolean hasCredit() {
    return !closed && channel.isWritable();
  }

  boolean isClosed() {
    return closed;
  }

  public void send(byte[] message) {
    send(message, () -> {});
  }

  /** Runs {@code done} when the message has left, or never will. */
  void send(byte[] message, Runnable done) {
    if (closed) {
      done.run();
      return;
    }
    ByteSink framed = framing.frame(message, message.length);
    channel
        .writeAndFlush(Unpooled.wrappedBuffer(framed.array(), 0, framed.size()))
        .addListener(abortOnFailure)
        .addListener(_ -> done.run());
  }

  /** Sends messages that are framed already. The bytes may be shared, and are not changed. */
  public void sendFramed(ByteSink frames) {
    if (!closed) {
      channel
          .writeAndFlush(Unpooled.wrappedBuffer(frames.array(), 0, frames.size()))
          .addListener(abortOnFailure);
    }
  }

  @Override
  public void abort(Throwable cause) {
    if (!closed) {
      LOG.log(
          cause instanceof IOException ? Level.DEBUG : Level.WARNING,
          "Closing a connection that failed",
          cause);
      close(WebSocketCloseStatus.INTERNAL_SERVER_ERROR);
    }
  }

  /** Cleans up once, and tells a WebSocket's peer the category of the reason and no more. */
  void close(WebSocketCloseStatus status) {
    if (closed) {
      return;
    }
    closed = true;
    cleanUp.run();
    Object last =
        framing == Framing.WEBSOCKET ? new CloseWebSocketFrame(status) : Unpooled.EMPTY_BUFFER;
    channel.writeAndFlush(last).addListener(ChannelFutureListener.CLOSE);
    if (channel.isOpen()) {
      // A peer that does not read would otherwise hold the socket for ever.
      var _ =
          channel
              .eventLoop()
              .schedule(
                  () -> {
                    var _ = channel.close();
                  },
                  CLOSE_WITHIN_MILLIS,
                  TimeUnit.MILLISECONDS);
    }
  }
}
