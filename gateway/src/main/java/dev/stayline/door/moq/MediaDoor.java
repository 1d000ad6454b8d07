package dev.stayline.door.moq;

import dev.stayline.door.tls.Certificates;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.room.relay.Relay;
import dev.stayline.room.relay.RelayLimits;
import dev.stayline.room.transport.MediaThread;
import dev.stayline.room.transport.MoqSocket;
import dev.stayline.room.transport.QuicDoor;
import dev.stayline.room.transport.SocketDoor;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.FullHttpRequest;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The relay and its thread. Nothing starts until it is needed, so a gateway without rooms pays
 * nothing. Thread-safe.
 */
public final class MediaDoor implements AutoCloseable {
  private static final Logger LOG = System.getLogger(MediaDoor.class.getName());

  private record Running(MediaThread thread, Relay relay) {}

  private final RelayLimits limits;
  private final Consumer<Relay> onStart;

  /** Apart from this object's own lock, which event loops take. */
  private final Object quicLock = new Object();

  private @Nullable Running running;
  private @Nullable QuicDoor quic;
  private @Nullable SocketDoor ownPort;
  private boolean warned;
  private boolean closed;
  private volatile @Nullable RelayProxy proxy;

  /** {@code onStart} is called before the relay's first connection, and must not block. */
  public MediaDoor(Limits limits, Consumer<Relay> onStart) {
    this.limits =
        new RelayLimits(
            limits.amount(Limit.STRANGERS),
            Duration.ofMillis(limits.millis(Limit.ROOM_JOIN_WITHIN)),
            Duration.ofMillis(limits.millis(Limit.RECEIPT_WITHIN)),
            Duration.ofMillis(limits.millis(Limit.ROOM_LAG)),
            limits.amount(Limit.ROOM_OBJECT),
            limits.amount(Limit.ROOM_OBJECTS_PER_SECOND));
    this.onStart = onStart;
  }

  private synchronized Running running() {
    if (running == null) {
      MediaThread thread = new MediaThread("relay");
      running = new Running(thread, new Relay(thread.executor(), limits));
      onStart.accept(running.relay());
    }
    return running;
  }

  public Relay relay() {
    return running().relay();
  }

  /**
   * Takes over a connection of the gateway's own port. One from another host is never passed on
   * again.
   */
  public void upgrade(Channel channel, FullHttpRequest request, boolean fromAnotherHost) {
    RelayProxy way = proxy;
    if (way != null && !fromAnotherHost) {
      way.take(channel, request);
    } else {
      try {
        MoqSocket.upgrade(channel, request, running().thread().executor(), relay()::accept);
      } catch (RejectedExecutionException relayClosed) {
        throw stopping();
      }
    }
  }

  /**
   * Sends connections to another host from now on or, with null, to the relay here. Call it on one
   * thread at a time.
   */
  public void divert(@Nullable RelayProxy next) {
    Optional.ofNullable(proxy).ifPresent(RelayProxy::close);
    proxy = next;
  }

  /** Disconnects every member, and connects the relay to the service again. */
  public synchronized void restart() {
    if (running != null) {
      onStart.accept(running.relay());
    }
  }

  /** Opens a TCP port for the relay alone, and returns its number. */
  public int listen(InetSocketAddress address, @Nullable Certificates certificates)
      throws IOException {
    ownPort =
        new SocketDoor(
            address,
            certificates == null ? null : certificates::newHandler,
            running().thread(),
            relay()::accept);
    return ownPort.address().getPort();
  }

  /**
   * Opens the UDP port unless it is open, and returns its certificate's fingerprint, or null if it
   * cannot be opened. Blocks.
   */
  public @Nullable String openQuic(InetSocketAddress address) {
    synchronized (quicLock) {
      if (closed) {
        throw stopping();
      }
      try {
        if (quic == null) {
          quic = new QuicDoor(address, running().thread(), relay()::accept);
        }
        return quic.fingerprint();
      } catch (IOException e) {
        LOG.log(
            warned ? Level.DEBUG : Level.WARNING,
            "Rooms have only WebSocket, since QUIC cannot listen on UDP port {0}: {1}",
            Integer.toString(address.getPort()),
            e.getMessage());
        warned = true;
        return null;
      }
    }
  }

  private static StaylineException stopping() {
    return ErrorCode.STOPPING.because("The gateway is stopping");
  }

  @Override
  public void close() {
    synchronized (quicLock) {
      closed = true;
    }
    Running started;
    synchronized (this) {
      started = running;
    }
    if (started != null) {
      // Tells everybody why. The task runs before the thread's sockets close.
      started.relay().serve(null);
      if (ownPort != null) {
        ownPort.close();
      }
      started.thread().close();
    }
  }
}
