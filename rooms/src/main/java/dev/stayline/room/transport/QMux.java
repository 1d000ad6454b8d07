package dev.stayline.room.transport;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.room.moq.ByteStream;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.moq.Varints;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * QMux (draft 02): QUIC's frames over a reliable socket, one record in each WebSocket message. All
 * that comes is consumed at once, so the peer is given windows that never fill.
 */
final class QMux extends Multiplexer {
  static final int RECORD_BYTES = 16_382;

  private static final long TRANSPORT_PARAMETERS = 0x3f51_5330_0d0a_0d0aL;
  private static final long PING = 0x348c_6752_9ef8_c7bdL;
  private static final long PONG = PING + 1;
  private static final int PADDING = 0x00;
  private static final int RESET_STREAM = 0x04;
  private static final int STOP_SENDING = 0x05;
  private static final int STREAM = 0x08;
  private static final int WITH_OFFSET = 0x04;
  private static final int WITH_LENGTH = 0x02;
  private static final int WITH_FIN = 0x01;
  private static final int MAX_DATA = 0x10;
  private static final int MAX_STREAM_DATA = 0x11;
  private static final int MAX_STREAMS_TWO_WAY = 0x12;
  private static final int MAX_STREAMS_ONE_WAY = 0x13;
  private static final int DATA_BLOCKED = 0x14;
  private static final int STREAM_DATA_BLOCKED = 0x15;
  private static final int STREAMS_BLOCKED_TWO_WAY = 0x16;
  private static final int STREAMS_BLOCKED_ONE_WAY = 0x17;
  private static final int CONNECTION_CLOSE = 0x1c;
  private static final int APPLICATION_CLOSE = 0x1d;

  /** The ids of transport parameters. */
  private static final int IDLE_TIMEOUT = 1;

  private static final int INITIAL_DATA = 4;
  private static final int WINDOW_OF_OWN_TWO_WAY = 5;
  private static final int WINDOW_OF_PEERS_TWO_WAY = 6;
  private static final int WINDOW_OF_ONE_WAY = 7;
  private static final int INITIAL_TWO_WAY = 8;
  private static final int INITIAL_ONE_WAY = 9;

  private static final long BOUNDLESS = 1L << 52;
  private static final int FRAME_HEAD_BYTES = 32;

  /** How many pings fit in the time that a peer may be silent. */
  private static final int BEATS = 6;

  interface Socket {
    /** Copies a record out. It leaves at the next flush. */
    void write(ByteBuffer record);

    void flush();

    boolean isWritable();

    @Nullable SocketAddress peer();

    void close();
  }

  /** The count of one kind of stream. */
  private static final class StreamCounts {
    long opened;
    long mayOpen;
    long accepted;
    long retired;
    long retiredTold;
  }

  private final Socket socket;
  private final int ownBit;
  private final Map<Long, MuxStream> streams = new HashMap<>();
  private final StreamCounts twoWay = new StreamCounts();
  private final StreamCounts oneWay = new StreamCounts();
  private final long[] peer = new long[INITIAL_ONE_WAY + 1];
  private final ByteBuffer record = ByteBuffer.allocate(RECORD_BYTES);
  private final Deque<byte[]> control = new ArrayDeque<>();
  private final Future<?> heartbeat;
  private boolean greeted;
  private boolean closedByPeer;
  private boolean unflushed;
  private long sentBytes;
  private long maySend;
  private long pingsSent;
  private long pingToAnswer = -1;
  private int silentBeats;

  QMux(Socket socket, boolean server, ScheduledExecutorService thread) {
    super(thread);
    this.socket = socket;
    this.ownBit = server ? 1 : 0;
    long idleMillis = TransportLimits.SILENCE.toMillis();
    control.add(
        new ByteSink(64)
            .add(Varints.of(TRANSPORT_PARAMETERS))
            .add(
                Varints.sized(
                    parameter(IDLE_TIMEOUT, idleMillis),
                    parameter(INITIAL_DATA, BOUNDLESS),
                    parameter(WINDOW_OF_OWN_TWO_WAY, BOUNDLESS),
                    parameter(WINDOW_OF_PEERS_TWO_WAY, BOUNDLESS),
                    parameter(WINDOW_OF_ONE_WAY, BOUNDLESS),
                    parameter(INITIAL_TWO_WAY, TransportLimits.STREAMS),
                    parameter(INITIAL_ONE_WAY, TransportLimits.STREAMS)))
            .toArray());
    heartbeat =
        thread.scheduleWithFixedDelay(
            this::beat, idleMillis / BEATS, idleMillis / BEATS, TimeUnit.MILLISECONDS);
  }

  private static byte[] parameter(int id, long value) {
    return Varints.of(id, Varints.sizeOf(value), value);
  }

  private void beat() {
    silentBeats++;
    if (fellSilent()) {
      close();
    } else if (socket.isWritable()) {
      tell(PING, pingsSent++);
    }
  }

  @Override
  public boolean fellSilent() {
    return silentBeats > BEATS;
  }

  @Override
  public @Nullable SocketAddress peer() {
    return socket.peer();
  }

  /** The socket can take more. */
  void writable() {
    wake();
  }

  void receive(ByteBuffer in) {
    silentBeats = 0;
    count(in.remaining() + 1);
    guarded(() -> {
      while (in.hasRemaining() && !isClosed()) {
        long type = Varints.get(in);
        check(greeted != (type == TRANSPORT_PARAMETERS));
        receive(type, in);
      }
    });
  }

  private void receive(long type, ByteBuffer in) {
    if (type == TRANSPORT_PARAMETERS) {
      greet(Varints.getSized(in));
    } else if (type == PING) {
      pingToAnswer = Varints.get(in);
      wake();
    } else if (type == PONG) {
      long _ = Varints.get(in);
    } else if (type >> 3 == STREAM >> 3) {
      receiveData(type, in);
    } else {
      receiveControl((int) Math.min(type, Integer.MAX_VALUE), in);
    }
  }

  private void greet(ByteBuffer parameters) {
    while (parameters.hasRemaining()) {
      long id = Varints.get(parameters);
      ByteBuffer value = Varints.getSized(parameters);
      if (id >= INITIAL_DATA && id < peer.length) {
        peer[(int) id] = Varints.get(value);
      }
    }
    greeted = true;
    maySend = peer[INITIAL_DATA];
    twoWay.mayOpen = peer[INITIAL_TWO_WAY];
    oneWay.mayOpen = peer[INITIAL_ONE_WAY];
    wake();
  }

  private void receiveData(long type, ByteBuffer in) {
    Optional<MuxStream> stream = find(Varints.get(in));
    if ((type & WITH_OFFSET) != 0) {
      long _ = Varints.get(in);
    }
    ByteBuffer data = (type & WITH_LENGTH) != 0 ? Varints.getSized(in) : in.slice();
    if ((type & WITH_LENGTH) == 0) {
      in.position(in.limit());
    }
    stream.ifPresent(found -> found.arrived(data, (type & WITH_FIN) != 0));
  }

  private void receiveControl(int type, ByteBuffer in) {
    if (type == PADDING) {
      return;
    }
    long first = Varints.get(in);
    switch (type) {
      case RESET_STREAM -> {
        long _ = Varints.get(in) + Varints.get(in);
        find(first).ifPresent(stream -> stream.arrived(ByteBuffer.allocate(0), true));
      }
      case STOP_SENDING -> {
        long _ = Varints.get(in);
        find(first).ifPresent(MuxStream::unwanted);
      }
      case MAX_DATA -> maySend = Math.max(maySend, first);
      case MAX_STREAM_DATA -> {
        long limit = Varints.get(in);
        find(first).ifPresent(stream -> stream.window = Math.max(stream.window, limit));
      }
      case MAX_STREAMS_TWO_WAY -> twoWay.mayOpen = Math.max(twoWay.mayOpen, first);
      case MAX_STREAMS_ONE_WAY -> oneWay.mayOpen = Math.max(oneWay.mayOpen, first);
      case STREAM_DATA_BLOCKED -> {
        long _ = Varints.get(in);
      }
      case DATA_BLOCKED, STREAMS_BLOCKED_TWO_WAY, STREAMS_BLOCKED_ONE_WAY -> {}
      case CONNECTION_CLOSE, APPLICATION_CLOSE -> {
        closedByPeer = true;
        close();
      }
      default -> check(false);
    }
    wake();
  }

  /**
   * As in QUIC, naming a new stream of the peer's opens all those below it too. One that is over is
   * not found.
   */
  private Optional<MuxStream> find(long id) {
    if ((id & 1) != ownBit) {
      boolean both = (id & 2) == 0;
      StreamCounts counts = both ? twoWay : oneWay;
      check(id >> 2 < counts.retiredTold + TransportLimits.STREAMS);
      while (counts.accepted <= id >> 2) {
        MuxStream stream = new MuxStream(both, false);
        stream.number(counts.accepted++ << 2 | (id & 3), peer[WINDOW_OF_OWN_TWO_WAY]);
        accepted(stream);
      }
    }
    return Optional.ofNullable(streams.get(id));
  }

  private static void check(boolean valid) {
    if (!valid) {
      throw new IllegalArgumentException("This is not QMux");
    }
  }

  private void tell(long... frame) {
    control.add(Varints.of(frame));
    wake();
  }

  @Override
  protected ByteStream newStream(boolean both) {
    return new MuxStream(both, true);
  }

  /**
   * Says whether the socket takes more, and if so sends the control frames and makes room in the
   * record.
   */
  private boolean makeRoom() {
    while (socket.isWritable()) {
      if (record.remaining() < 4 * FRAME_HEAD_BYTES) {
        endRecord();
      } else if (control.isEmpty()) {
        return true;
      } else {
        record.put(control.remove());
      }
    }
    return false;
  }

  private void endRecord() {
    if (record.position() > 0) {
      socket.write(record.flip());
      record.clear();
      unflushed = true;
    }
  }

  @Override
  protected void flush() {
    if (makeRoom()) {
      if (pingToAnswer >= 0) {
        Varints.put(record, PONG, pingToAnswer);
        pingToAnswer = -1;
      }
      grant(twoWay, MAX_STREAMS_TWO_WAY);
      grant(oneWay, MAX_STREAMS_ONE_WAY);
    }
    endRecord();
    if (unflushed) {
      unflushed = false;
      socket.flush();
    }
  }

  private void grant(StreamCounts counts, int frameType) {
    if (counts.retired > counts.retiredTold && isRunningShort(counts)) {
      counts.retiredTold = counts.retired;
      Varints.put(record, frameType, counts.retired + TransportLimits.STREAMS);
    }
  }

  private static boolean isRunningShort(StreamCounts counts) {
    return counts.accepted - counts.retiredTold > TransportLimits.STREAMS / 4;
  }

  @Override
  protected void disconnect() {
    heartbeat.cancel(false);
    if (greeted && !closedByPeer) {
      socket.write(ByteBuffer.wrap(Varints.of(APPLICATION_CLOSE, 0, 0)));
    }
    socket.close();
  }

  private final class MuxStream extends ByteStream {
    private final boolean local;
    private final StreamCounts counts;
    private long id = -1;
    private long offset;
    private long window;
    private boolean refused;

    MuxStream(boolean both, boolean local) {
      super(QMux.this, both, local);
      this.local = local;
      this.counts = both ? twoWay : oneWay;
    }

    void number(long newId, long firstWindow) {
      id = newId;
      window = firstWindow;
      streams.put(id, this);
    }

    void arrived(ByteBuffer data, boolean last) {
      received(data);
      if (last) {
        receivedAll();
      }
    }

    void unwanted() {
      stopped();
    }

    @Override
    protected boolean send() {
      while (makeRoom() && isNumbered()) {
        int size =
            (int)
                Math.min(
                    Math.min(backlog(), record.remaining() - FRAME_HEAD_BYTES),
                    Math.min(window - offset, maySend - sentBytes));
        boolean last = isFinishing() && size == backlog();
        if (size == 0 && !last) {
          break;
        }
        Varints.put(
            record, STREAM | WITH_OFFSET | WITH_LENGTH | (last ? WITH_FIN : 0), id, offset, size);
        take(size, record::put);
        offset += size;
        sentBytes += size;
        if (last) {
          sentAll();
        }
        if (backlog() == 0) {
          return true;
        }
      }
      return false;
    }

    private boolean isNumbered() {
      if (id < 0 && counts.opened < counts.mayOpen && sentBytes < maySend) {
        number(
            counts.opened++ << 2 | (isTwoWay() ? 0 : 2) | ownBit,
            peer[isTwoWay() ? WINDOW_OF_PEERS_TWO_WAY : WINDOW_OF_ONE_WAY]);
      }
      return id >= 0;
    }

    @Override
    protected void reset() {
      if (id >= 0) {
        tell(RESET_STREAM, id, 0, offset);
      }
    }

    @Override
    protected void stopReceiving() {
      if (id >= 0 && !refused) {
        refused = true;
        tell(STOP_SENDING, id, 0);
      }
    }

    @Override
    protected void released() {
      streams.remove(id);
      if (!local) {
        counts.retired++;
        if (isRunningShort(counts)) {
          wake();
        }
      }
    }
  }
}
