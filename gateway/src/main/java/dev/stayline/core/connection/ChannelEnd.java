package dev.stayline.core.connection;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.wire.Frame;
import org.jspecify.annotations.Nullable;

/**
 * One connection's end of a channel. It belongs to that connection's thread, and reaches the other
 * end only by tasks on the other's, which keep their order.
 *
 * <p>Credit runs from end to end, and comes back only for frames that have left the gateway. So a
 * channel never holds more than one window each way here, whatever its peers do.
 */
final class ChannelEnd implements FarEnd {
  private final ChannelTable table;
  private final Peer peer;
  final int id;
  private final int kind;
  final int epoch;
  private @Nullable FarEnd other;

  /** The last sequence number from this end's peer, and to it. */
  private long received;

  private long forwarded;

  /** What this end's peer may still send. */
  private long credit = Frame.WINDOW_BYTES;

  /** What has been sent to this end's peer, and not given back. */
  private long owed;

  /** Credit for this end's peer that waits behind a credit frame that has not left. */
  private int unannounced;

  private boolean announcing;
  private boolean closed;

  ChannelEnd(ChannelTable table, Peer peer, int id, int kind) {
    this.table = table;
    this.peer = peer;
    this.id = id;
    this.kind = kind;
    this.epoch = peer.generation();
  }

  boolean isOpen() {
    return other != null;
  }

  /** Opens this end or, if its connection has gone meanwhile, closes the other. */
  void join(FarEnd far) {
    other = far;
    if (closed) {
      far.onItsThread(() -> far.closedByOther("connection-lost"));
    }
  }

  @Override
  public void onItsThread(Runnable task) {
    peer.run(task);
  }

  /** Takes a frame from this end's peer. Returns the rule that it breaks, if any. */
  @Nullable String receive(Frame frame) {
    FarEnd far = requireNonNull(other);
    if (frame.epoch() != epoch) {
      return "stale-epoch";
    }
    if (frame.kind() != kind) {
      return "wrong-kind";
    }
    if (frame.type() != Frame.Type.CREDIT && frame.sequence() != ++received) {
      return "out-of-sequence";
    }
    switch (frame.type()) {
      case DATA, EVENT -> {
        credit -= frame.size();
        if (credit < 0) {
          return "credit-exceeded";
        }
        far.onItsThread(() -> far.forward(frame));
      }
      case CREDIT -> {
        owed -= frame.creditBytes();
        if (owed < 0) {
          return "credit-exceeded";
        }
        far.onItsThread(() -> far.grant(frame.creditBytes()));
      }
      case CLOSE -> close(frame.reason());
    }
    return null;
  }

  @Override
  public void forward(Frame frame) {
    if (!closed) {
      peer.remote()
          .send(
              new Frame(frame.type(), kind, id, epoch, ++forwarded, frame.payload()),
              () -> owed += frame.size());
    }
  }

  @Override
  public void grant(int bytes) {
    unannounced += bytes;
    if (!closed && !announcing && unannounced > 0) {
      int amount = unannounced;
      unannounced = 0;
      announcing = true;
      peer.remote()
          .send(
              Frame.credit(kind, id, epoch, amount),
              () -> {
                credit += amount;
                announcing = false;
                grant(0);
              });
    }
  }

  /** This end's peer has closed the channel, or has gone. */
  void close(String reason) {
    closed = true;
    table.remove(this);
    FarEnd far = other;
    if (far != null) {
      far.onItsThread(() -> far.closedByOther(reason));
    }
  }

  /** The channel counts against the limit until its last frame has left. */
  @Override
  public void closedByOther(String reason) {
    if (!closed) {
      closed = true;
      peer.remote()
          .send(Frame.close(kind, id, epoch, ++forwarded, reason), () -> table.remove(this));
    }
  }

  boolean isClosed() {
    return closed;
  }
}
