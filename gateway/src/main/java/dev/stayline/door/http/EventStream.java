package dev.stayline.door.http;

import dev.stayline.access.Device;
import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.door.link.Dispatcher;
import dev.stayline.door.link.Framing;
import dev.stayline.door.link.Link;
import dev.stayline.feed.Delivery;
import dev.stayline.feed.Subscription;
import dev.stayline.operation.Attachments;
import dev.stayline.operation.Call;
import dev.stayline.operation.Catalogue;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.util.ReferenceCountUtil;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** One session's events as server-sent events, on a connection that does nothing else. */
final class EventStream extends ChannelInboundHandlerAdapter
    implements Attachments.Audience, Subscription.Sink {
  static final String PATH = HttpDoor.API + "session.events";

  private static final Delivery.Encoding<ByteSink> ENCODING =
      (_, batch) -> {
        ByteSink out = new ByteSink(batch.lines().length + 256);
        byte[] lines = batch.lines();
        int start = 0;
        for (long seq = batch.firstSeq(); seq <= batch.lastSeq(); seq++) {
          int end = ByteScan.indexOf('\n', lines, start, lines.length) + 1;
          out.add("id: ").addNumber(seq).add("\ndata: ").add(lines, start, end).addByte('\n');
          start = end;
        }
        return out;
      };

  private final Channel channel;
  private final Link link;
  private final Attachments attachments;
  private final Limits limits;

  private EventStream(Channel channel, Device device, HttpDoor.Context shared) {
    this.channel = channel;
    this.limits = shared.limits();
    this.link = new Link(channel, Framing.EVENT_STREAM);
    this.attachments = shared.catalogue().connect(device, "sse", link, this);
    link.onClose(attachments::close);
  }

  /** Takes over a connection whose other handlers have been removed, except for its HTTP codec. */
  static void start(Channel channel, Attach request, Device device, HttpDoor.Context shared) {
    EventStream stream = new EventStream(channel, device, shared);
    channel.pipeline().addLast(stream);
    var _ =
        shared
            .catalogue()
            .call(EventOperations.ATTACH, () -> request, new Call(device, stream.attachments))
            .exceptionally(failure -> {
              FullHttpResponse problem = Responses.problem(Catalogue.failureOf(failure));
              HttpUtil.setKeepAlive(problem, false);
              channel.writeAndFlush(problem).addListener(ChannelFutureListener.CLOSE);
              return null;
            });
  }

  /** The header wins, since a reconnecting client sends it along with its first query. */
  static Attach requestOf(FullHttpRequest request, Map<String, List<String>> query) {
    String after =
        request
            .headers()
            .get("Last-Event-ID", query.getOrDefault("after", List.of("0")).getFirst());
    List<String> sessionId = query.get("sessionId");
    if (sessionId == null || !after.matches("\\d{1,18}")) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The stream needs ?sessionId=ID, and 'after' or Last-Event-ID must be an event's number");
    }
    return new Attach(sessionId.getFirst(), AttachMode.OBSERVE, Long.parseLong(after));
  }

  @Override
  public Subscription.Sink sinkFor(Snapshot snapshot) {
    // The body has no length and no chunks: it ends with the connection.
    DefaultHttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
    head.headers()
        .set(HttpHeaderNames.CONTENT_TYPE, "text/event-stream")
        .set(HttpHeaderNames.CACHE_CONTROL, "no-store")
        .set(HttpHeaderNames.CONNECTION, "close")
        .set("x-accel-buffering", "no");
    channel.writeAndFlush(head).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    channel.pipeline().remove(HttpServerCodec.class);
    long every = limits.millis(Limit.HEARTBEAT_EVERY);
    Future<?> heartbeat =
        channel.eventLoop().scheduleWithFixedDelay(this::beat, every, every, TimeUnit.MILLISECONDS);
    channel.closeFuture().addListener(_ -> heartbeat.cancel(false));
    return this;
  }

  private void beat() {
    if (link.hasCredit()) {
      link.sendFramed(new ByteSink(3).add(":\n\n"));
    }
  }

  @Override
  public void deliver(Delivery delivery) {
    link.sendFramed(delivery.as(ENCODING));
  }

  @Override
  public void deleted() {
    link.close(WebSocketCloseStatus.NORMAL_CLOSURE);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object ignored) {
    ReferenceCountUtil.release(ignored);
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (link.hasCredit()) {
      attachments.resume();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Dispatcher.Close(WebSocketCloseStatus status)) {
      link.close(status);
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    link.close(WebSocketCloseStatus.NORMAL_CLOSURE);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    link.abort(cause);
  }
}
