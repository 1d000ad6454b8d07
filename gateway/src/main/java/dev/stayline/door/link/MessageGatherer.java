package dev.stayline.door.link;

import dev.stayline.ground.config.Limits;
import io.netty.channel.ChannelHandlerContext;
import java.util.concurrent.TimeUnit;

/**
 * Puts a socket's messages together from their pieces, and passes each on as an {@link Incoming}.
 * One that is too large is the last, and is passed on as soon as it can be answered. It belongs to
 * the socket's event loop.
 */
final class MessageGatherer {
  /** How long a message that is too large has in which to show its id. */
  private static final long ID_WITHIN_SECONDS = 3;

  private final ChannelHandlerContext context;
  private final Limits limits;
  private Incoming current;
  private boolean waitingForId;
  private boolean stopped;

  MessageGatherer(ChannelHandlerContext context, Limits limits) {
    this.context = context;
    this.limits = limits;
    current = new Incoming(limits);
    context.channel().closeFuture().addListener(_ -> stop());
  }

  void expect(long bytes) {
    if (!stopped) {
      current.expect(bytes);
      checkSize();
    }
  }

  void add(byte[] bytes, int start, int end) {
    if (!stopped) {
      current.add(bytes, start, end);
      checkSize();
    }
  }

  private void checkSize() {
    if (current.isTooLarge() && current.envelope().isComplete()) {
      end();
    } else if (current.isTooLarge() && !waitingForId) {
      waitingForId = true;
      var _ = context.executor().schedule(this::end, ID_WITHIN_SECONDS, TimeUnit.SECONDS);
    }
  }

  void end() {
    if (!stopped) {
      Incoming whole = current.end();
      current = new Incoming(limits);
      stopped = whole.isTooLarge();
      context.fireChannelRead(whole);
    }
  }

  /** As {@link #end}, but a blank line is no message. */
  void endLine() {
    if (!stopped && current.isBlank()) {
      current = new Incoming(limits);
    } else {
      end();
    }
  }

  private void stop() {
    stopped = true;
    current.close();
  }
}
