package dev.stayline.door.link;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.connection.Remote;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.wire.Frame;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The sending side of a connection. It belongs to the channel's event loop, and never throws. */
public final class Link implements Remote, AcpConnection {
  private static final Logger LOG = System.getLogger(Link.class.getName());
  private static final long CLOSE_WITHIN_MILLIS = 1000;
  private static final int MAX_ASKED = 1024;

  private record Bulk(Frame frame, Runnable sent) {}

  private final Channel channel;
  private final Framing framing;
  private final ChannelFutureListener abortOnFailure =
      sent -> {
        if (!sent.isSuccess()) {
          abort(sent.cause());
        }
      };

  /** Channels' frames, bounded by their credit. One at a time joins the socket's queue. */
  private final Queue<Bulk> bulk = new ArrayDeque<>();

  private final Map<Long, CompletableFuture<JsonNode>> asked = new ConcurrentHashMap<>();
  private long lastAskedId;
  private boolean bulkInFlight;
  private Runnable cleanUp = () -> {};
  private boolean closed;

  public Link(Channel channel, Framing framing) {
    this.channel = channel;
    this.framing = framing;
  }

  public void onClose(Runnable cleanUp) {
    this.cleanUp = cleanUp;
  }

  /** Releases what the connection holds, if that has not been done. Replies can still be sent. */
  void cleanUp() {
    Runnable once = cleanUp;
    cleanUp = () -> {};
    once.run();
  }

  @Override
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

  @Override
  public void send(byte[] message) {
    send(message, () -> {});
  }

  @Override
  public void send(@Nullable String sessionId, byte[] message) {
    send(message);
  }

  /** Runs {@code done} when the message has left, or never will. */
  void send(byte[] message, Runnable done) {
    if (closed) {
      done.run();
      return;
    }
    ByteSink framed = framing.frame(message, message.length);
    write(Unpooled.wrappedBuffer(framed.array(), 0, framed.size()), done);
  }

  @Override
  public void send(Frame frame, Runnable sent) {
    if (closed) {
      return;
    }
    if (frame.type() == Frame.Type.CREDIT) {
      write(framing.wrap(frame), sent);
    } else {
      bulk.add(new Bulk(frame, sent));
      sendBulk();
    }
  }

  private void sendBulk() {
    if (!bulkInFlight && !bulk.isEmpty()) {
      bulkInFlight = true;
      Bulk next = bulk.remove();
      write(
          framing.wrap(next.frame()),
          () -> {
            next.sent().run();
            // As a new task, so that whatever else is waiting on this loop goes first.
            channel
                .eventLoop()
                .execute(() -> {
                  bulkInFlight = false;
                  sendBulk();
                });
          });
    }
  }

  @Override
  public void sendFramed(String sessionId, ByteSink frames) {
    if (!closed) {
      channel
          .writeAndFlush(Unpooled.wrappedBuffer(frames.array(), 0, frames.size()))
          .addListener(abortOnFailure);
    }
  }

  private void write(Object message, Runnable done) {
    channel.writeAndFlush(message).addListener(abortOnFailure).addListener(_ -> done.run());
  }

  @Override
  public CompletableFuture<JsonNode> ask(String method, Object params) {
    if (closed) {
      return failedFuture(lost());
    }
    if (asked.size() >= MAX_ASKED || !channel.isWritable()) {
      return failedFuture(
          ErrorCode.QUEUE_FULL.because("The other side is not keeping up; try again"));
    }
    long id = ++lastAskedId;
    CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    asked.put(id, reply);
    var _ =
        reply.whenComplete((_, _) -> {
          asked.remove(id);
          if (reply.isCancelled()) {
            thread()
                .execute(() ->
                    send(RpcMessage.notification(RpcMessage.CANCEL, Map.of("requestId", id))));
          }
        });
    send(RpcMessage.request(id, method, params));
    return reply;
  }

  /** Returns the request made with {@link #ask} that has this id, if it still waits. */
  @Nullable CompletableFuture<JsonNode> asked(JsonNode id) {
    return asked.get(id.longValue(0));
  }

  private static StaylineException lost() {
    return ErrorCode.CONNECTION_LOST.because("The other side's connection has closed");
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

  @Override
  public void expel(String category) {
    close(new WebSocketCloseStatus(WebSocketCloseStatus.POLICY_VIOLATION.code(), category));
  }

  /** Cleans up once, and tells the peer the category of the reason and no more. */
  public void close(WebSocketCloseStatus status) {
    if (closed) {
      return;
    }
    closed = true;
    bulk.clear();
    cleanUp();
    List.copyOf(asked.values()).forEach(reply -> reply.completeExceptionally(lost()));
    ChannelFuture closingMessage = channel.writeAndFlush(framing.closingMessage(status));
    if (channel instanceof SocketChannel tcp) {
      // Closing on unread input would reset the connection, and the peer would never learn why.
      tcp.config().setAutoRead(true);
      closingMessage.addListener(
          _ -> tcp.shutdownOutput().addListener(ChannelFutureListener.CLOSE_ON_FAILURE));
    } else {
      closingMessage.addListener(ChannelFutureListener.CLOSE);
    }
    if (channel.isOpen()) {
      // A peer that does not read would otherwise hold the socket for ever.
      var _ = closeAfter(channel, CLOSE_WITHIN_MILLIS);
    }
  }

  public static Future<?> closeAfter(Channel channel, long millis) {
    Runnable close =
        () -> {
          var _ = channel.close();
        };
    return channel.eventLoop().schedule(close, millis, TimeUnit.MILLISECONDS);
  }
}
