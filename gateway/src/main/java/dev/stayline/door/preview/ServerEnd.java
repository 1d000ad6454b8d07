package dev.stayline.door.preview;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.connection.Pipe;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.operation.None;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Speaks HTTP to a session's server over a pipe, and passes its replies to the browser. Each side
 * waits for the other. All but the pipe's methods belong to the browser's thread.
 */
final class ServerEnd extends ChannelInboundHandlerAdapter implements Pipe {
  private static final int MAX_WAITING_BYTES = 256 * 1024;
  private static final ByteBuffer END = ByteBuffer.allocate(0);

  private final Channel browser;
  private final int port;
  private final EmbeddedChannel http = new EmbeddedChannel();
  private final BlockingQueue<ByteBuffer> waiting = new LinkedBlockingQueue<>();
  private final AtomicInteger waitingBytes = new AtomicInteger();
  private final CompletableFuture<None> over = new CompletableFuture<>();
  private volatile boolean opened;
  private boolean switching;

  ServerEnd(Channel browser, int port) {
    this.browser = browser;
    this.port = port;
    http.pipeline().addLast(new HttpClientCodec(PreviewDoor.decoding(), false, false), this);
  }

  /** Takes a part of a request or, after a switch of protocols, plain bytes. */
  void write(Object message) {
    if (!http.isOpen()) {
      ReferenceCountUtil.release(message);
      return;
    }
    http.writeOutbound(message);
    for (ByteBuf bytes; (bytes = http.readOutbound()) != null; bytes.release()) {
      if (bytes.isReadable()) {
        waitingBytes.addAndGet(bytes.readableBytes());
        waiting.add(ByteBuffer.wrap(ByteBufUtil.getBytes(bytes)));
      }
    }
    readIfThereIsRoom();
  }

  private void readIfThereIsRoom() {
    browser.config().setAutoRead(waitingBytes.get() < MAX_WAITING_BYTES);
  }

  void browserLeft() {
    waiting.add(END);
    http.finishAndReleaseAll();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof HttpObject part && part.decoderResult().isFailure()) {
      ReferenceCountUtil.release(message);
      var _ = browser.close();
      return;
    }
    if (message instanceof HttpResponse response) {
      Headers.forBrowser(response, port);
      switching = response.status().equals(HttpResponseStatus.SWITCHING_PROTOCOLS);
    }
    var _ = browser.write(message);
    if (switching && message instanceof LastHttpContent) {
      switching = false;
      requireNonNull(http.pipeline().get(HttpClientCodec.class)).prepareUpgradeFrom(context);
      // In this order: a codec that is removed hands on at once the bytes that followed the reply.
      browser.pipeline().remove(HttpServerCodec.class);
      http.pipeline().remove(HttpClientCodec.class);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    var _ = browser.close();
  }

  @Override
  public void open(Runnable reply) {
    opened = true;
    reply.run();
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // An empty buffer equals any other.
  public @Nullable ByteBuffer take() throws InterruptedException {
    ByteBuffer bytes = waiting.take();
    if (bytes == END) {
      over.complete(None.NONE);
      return null;
    }
    if (waitingBytes.getAndAdd(-bytes.remaining()) >= MAX_WAITING_BYTES) {
      browser.eventLoop().execute(this::readIfThereIsRoom);
    }
    return bytes;
  }

  @Override
  public boolean send(ByteBuffer bytes) throws InterruptedException {
    ChannelPromise written = browser.newPromise();
    browser
        .eventLoop()
        .execute(() -> {
          if (http.isOpen()) {
            http.writeInbound(Unpooled.wrappedBuffer(bytes));
          }
          var _ = browser.writeAndFlush(Unpooled.EMPTY_BUFFER, written);
        });
    return written.await().isSuccess();
  }

  /** If it was never open, the browser is told why by whoever tried to open it. */
  @Override
  public void close(@Nullable Failure failure) {
    if (opened && over.complete(None.NONE)) {
      waiting.add(END);
      browser
          .eventLoop()
          .execute(() -> {
            // A reply with no length ends here.
            http.finishAndReleaseAll();
            browser.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
          });
    }
  }

  @Override
  public CompletableFuture<None> over() {
    return over;
  }
}
