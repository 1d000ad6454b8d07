package dev.stayline.core.connection;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ChannelError;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOffer;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOpened;
import dev.stayline.protocol.operation.ChannelOperations.OpenChannel;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.wire.Frame;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One connection's channels. It belongs to that connection's thread. Ids only rise, odd for those
 * that the peer opens and even for those that it is offered, so a closed channel needs no memory.
 */
public final class ChannelTable {
  private static final long ACCEPT_WITHIN_SECONDS = 30;

  private final Peer peer;
  private final int capacity;
  private final Map<Integer, ChannelEnd> ends = new HashMap<>();
  private int lastOpened;
  private int lastOffered;

  public ChannelTable(Peer peer, int capacity) {
    this.peer = peer;
    this.capacity = capacity;
  }

  /** Offers a channel to another connection. Completes on this one's thread, before any frame. */
  public CompletableFuture<ChannelOpened> open(
      OpenChannel request, Supplier<ChannelTable> findTarget) {
    use(request.channel());
    ChannelTable target = findTarget.get();
    ChannelEnd near = add(request.channel(), request.kind());
    CompletableFuture<ChannelOpened> opened = new CompletableFuture<>();
    target.peer.run(() ->
        target.offer(
            request,
            peer,
            near,
            (far, failure) ->
                peer.run(() -> {
                  if (failure != null) {
                    remove(near);
                    opened.completeExceptionally(failure);
                  } else {
                    near.join(requireNonNull(far));
                    opened.complete(new ChannelOpened(near.epoch));
                  }
                })));
    return opened;
  }

  /** Opens a channel whose other side is the gateway itself. */
  public Pipe openToGateway(int id, long patienceMillis) {
    if (id % 2 == 0) {
      throw ErrorCode.INVALID_PARAMS.because("'channel' must be odd");
    }
    use(id);
    return new GatewayEnd(add(id, TransferOperations.KIND), this, patienceMillis);
  }

  private void use(int id) {
    if (id <= lastOpened) {
      peer.remote().expel("channel-id-used");
      throw ErrorCode.INVALID_PARAMS.because("The channel id %d has been used", id);
    }
    lastOpened = id;
  }

  private void offer(
      OpenChannel request,
      Peer from,
      ChannelEnd far,
      BiConsumer<@Nullable ChannelEnd, @Nullable Throwable> answer) {
    ChannelEnd near;
    try {
      lastOffered += 2;
      near = add(lastOffered, request.kind());
    } catch (StaylineException full) {
      answer.accept(null, full);
      return;
    }
    ChannelOffer offer =
        new ChannelOffer(
            near.id,
            request.kind(),
            near.epoch,
            request.name(),
            from.id(),
            from.device().id(),
            request.sessionId());
    var _ =
        peer.remote()
            .ask(ChannelOperations.OFFER, offer)
            .orTimeout(ACCEPT_WITHIN_SECONDS, TimeUnit.SECONDS)
            .whenComplete((_, failure) -> {
              if (failure == null) {
                answer.accept(near, null);
                near.join(far);
              } else {
                peer.run(() -> remove(near));
                answer.accept(
                    null,
                    ErrorCode.CHANNEL_REFUSED.because(
                        "The channel '%s' was not accepted: %s",
                        request.name(),
                        StaylineException.in(failure)
                            .map(StaylineException::getMessage)
                            .orElse("no answer came")));
              }
            });
  }

  private ChannelEnd add(int id, int kind) {
    if (ends.size() >= capacity) {
      throw ErrorCode.QUEUE_FULL.because(
          "A connection may have %d channels open (the limit open_channels)", capacity);
    }
    ChannelEnd end = new ChannelEnd(this, peer, id, kind);
    ends.put(id, end);
    return end;
  }

  void remove(ChannelEnd end) {
    ends.remove(end.id);
  }

  public void receive(Frame frame) {
    ChannelEnd end = ends.get(frame.channel());
    if (end != null && end.isOpen() && !end.isClosed()) {
      String broken = end.receive(frame);
      if (broken != null) {
        peer.remote().expel(broken);
      }
      return;
    }
    boolean wasOpen =
        end != null
            ? end.isClosed()
            : frame.channel() <= (frame.channel() % 2 == 1 ? lastOpened : lastOffered);
    // Credit and a close may well cross with the other end's close.
    boolean harmless =
        wasOpen && (frame.type() == Frame.Type.CREDIT || frame.type() == Frame.Type.CLOSE);
    if (!harmless && peer.remote().hasCredit()) {
      ErrorCode code = wasOpen ? ErrorCode.CHANNEL_CLOSED : ErrorCode.UNKNOWN_CHANNEL;
      String message =
          "The channel %d %s"
              .formatted(frame.channel(), wasOpen ? "is closed" : "was never opened");
      peer.remote()
          .send(
              RpcMessage.notification(
                  ChannelOperations.ERROR,
                  new ChannelError(frame.channel(), code.code(), message)));
    }
  }

  public void close() {
    List.copyOf(ends.values()).forEach(end -> end.close("connection-lost"));
  }
}
