package dev.stayline.room;

import static dev.stayline.room.RoomRig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.room.moq.ByteStream;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.transport.MediaThread;
import dev.stayline.room.transport.QuicDialer;
import dev.stayline.room.transport.QuicDoor;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/**
 * An acknowledgement that comes after the relay has decided to send a stream's bytes again, and
 * before it has. Netty 4.2.21 then sends one packet at a time for good, or none.
 */
class LateAcknowledgementTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final int LARGE = 1 << 20;

  @Test
  void aStreamThatHasNothingLeftToSendDoesNotHoldUpTheOthers() throws Exception {
    AtomicLong received = new AtomicLong();
    try (MediaThread relay = new MediaThread("relay");
        MediaThread viewer = new MediaThread("viewer");
        LatePath path = new LatePath()) {
      CompletableFuture<Multiplexer> accepted = new CompletableFuture<>();
      QuicDoor door = new QuicDoor(path.relay, relay, accepted::complete);
      QuicDialer.dial(
              new RelayAddress("http://127.0.0.1:" + path.port(), false, null, door.fingerprint()),
              null,
              viewer,
              connection -> count(connection, received))
          .join();
      Multiplexer connection = accepted.join();
      relay.executor().execute(() -> connection.open(false, 0).write(new byte[1]));
      eventually().until(() -> received.get() == 1);

      path.loseAcknowledgementsUntilAProbe();
      relay
          .executor()
          .execute(() -> {
            connection.open(false, 1).write(new byte[1]);
            connection.open(false, 0).write(new byte[LARGE]);
          });

      eventually().until(() -> received.get() == LARGE + 2);
      assertThat(path.longestBurst.get()).as("packets for one acknowledgement").isGreaterThan(5);
    }
  }

  private static Multiplexer count(Multiplexer connection, AtomicLong received) {
    connection.listen(
        new Multiplexer.Listener() {
          @Override
          public void opened(ByteStream stream) {
            stream.readWith(
                new ByteStream.Reader() {
                  @Override
                  public void data(ByteBuffer bytes) {
                    received.addAndGet(bytes.remaining());
                  }

                  @Override
                  public void ended() {}
                });
          }

          @Override
          public void closed() {}
        });
    return connection;
  }

  /** Carries packets between one viewer and the relay. */
  private static final class LatePath implements AutoCloseable {
    /** Longer than a gap in a burst, and shorter than QUIC waits before it probes. */
    private static final long SILENCE_NANOS = Duration.ofMillis(15).toNanos();

    /** QUIC may send so many packets before it has any acknowledgement. */
    private static final int FIRST_BURST = 10;

    private final DatagramSocket socket = new DatagramSocket(0, LOOPBACK);
    private final InetSocketAddress relay;
    private volatile boolean losing;

    /** Since acknowledgements were last lost. */
    private final AtomicInteger longestBurst = new AtomicInteger();

    LatePath() throws IOException {
      try (DatagramSocket free = new DatagramSocket(0, LOOPBACK)) {
        relay = new InetSocketAddress(LOOPBACK, free.getLocalPort());
      }
      Thread.ofPlatform().daemon().start(this::carry);
    }

    int port() {
      return socket.getLocalPort();
    }

    void loseAcknowledgementsUntilAProbe() {
      losing = true;
    }

    private void carry() {
      SocketAddress viewer = null;
      long lastFromRelay = 0;
      int sentWhileLosing = 0;
      int burst = 0;
      try {
        while (true) {
          DatagramPacket packet = new DatagramPacket(new byte[2048], 2048);
          socket.receive(packet);
          if (packet.getSocketAddress().equals(relay)) {
            sentWhileLosing += losing ? 1 : 0;
            losing &=
                sentWhileLosing < FIRST_BURST || System.nanoTime() - lastFromRelay < SILENCE_NANOS;
            lastFromRelay = System.nanoTime();
            burst = losing || sentWhileLosing == 0 ? 0 : burst + 1;
            longestBurst.accumulateAndGet(burst, Math::max);
            packet.setSocketAddress(viewer);
            socket.send(packet);
          } else if (!losing) {
            burst = 0;
            viewer = packet.getSocketAddress();
            packet.setSocketAddress(relay);
            socket.send(packet);
          }
        }
      } catch (IOException closed) {
        // The test is over.
      }
    }

    @Override
    public void close() {
      socket.close();
    }
  }
}
