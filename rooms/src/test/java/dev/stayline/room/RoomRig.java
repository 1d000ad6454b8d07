package dev.stayline.room;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.operation.RoomOperations.RoomDetail;
import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.proof.SigningKey;
import dev.stayline.room.moq.Subscriber;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.ReceiptWriter;
import dev.stayline.room.record.RecordVerifier;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.relay.Relay;
import dev.stayline.room.relay.RelayLimits;
import dev.stayline.room.service.Actor;
import dev.stayline.room.service.GatewayLookup;
import dev.stayline.room.service.RoomLimits;
import dev.stayline.room.service.RoomService;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.synthetic.Publication;
import dev.stayline.room.synthetic.RoomClient;
import dev.stayline.room.transport.MediaThread;
import dev.stayline.room.transport.QuicDoor;
import dev.stayline.room.transport.SocketDoor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real service and relay on real sockets, with a clock that a test can move. */
final class RoomRig implements BeforeEachCallback, AfterEachCallback {
  static final Actor HOST = new Actor("d1", "host", Role.OWNER, null);
  static final Actor GUEST = new Actor("d2", "guest", Role.OBSERVER, null);

  /** A publisher's track, on which a test sends whatever it likes. */
  record Mouth(Participant owner, Publication publication, ReceiptWriter writer) {
    void send(long group, List<String> objects, List<String> receipts) {
      owner
          .thread()
          .execute(() -> {
            write(publication.receipts(), group, receipts);
            write(publication.media(), group, objects);
          });
    }

    /** Returns the receipts. */
    List<String> say(long group, String... objects) {
      var receipts =
          IntStream.range(0, objects.length)
              .mapToObj(
                  i -> writer.next(group, i, objects[i].getBytes(UTF_8), Instant.now()).line())
              .toList();
      send(group, List.of(objects), receipts);
      return receipts;
    }

    static void write(Track track, long sequence, List<String> texts) {
      if (!texts.isEmpty()) {
        var group = track.begin(sequence);
        texts.forEach(text -> group.add(text.getBytes(UTF_8)));
        group.finish();
      }
    }
  }

  final SigningKey root = SigningKey.generate();
  final MemoryRoomStore archive = new MemoryRoomStore();
  final Deque<AutoCloseable> parts = new ArrayDeque<>();
  volatile Duration ahead = Duration.ZERO;
  MediaTransport transport = MediaTransport.WEBSOCKET;
  Duration joinWithin = Duration.ofMinutes(1);
  Duration receiptWithin = Duration.ofMinutes(1);
  Duration lag = Duration.ofMinutes(1);
  int objectsPerSecond = 1000;
  RoomLimits limits = new RoomLimits(9, 9, 99);
  RoomService service;
  String roomId;
  MediaThread clients;
  RelayAddress address;

  static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(2))
        .pollInSameThread();
  }

  static StaylineException refusal(ThrowableAssert.ThrowingCallable call) {
    Throwable thrown = Assertions.catchThrowable(call);
    return StaylineException.in(thrown)
        .orElseThrow(() -> new AssertionError("Expected a refusal", thrown));
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    clients = own(new MediaThread("clients"));
  }

  <T extends AutoCloseable> T own(T part) {
    parts.push(part);
    return part;
  }

  /** Starts on what the archive has, and opens a room the first time. */
  void start() throws IOException {
    var standing =
        new GatewayLookup() {
          @Override
          public boolean isActive(String deviceId) {
            return true;
          }

          @Override
          public boolean isObserver(String deviceId) {
            return deviceId.equals(GUEST.id());
          }

          @Override
          public GatewayLookup.SessionStatus sessionStatus(String sessionId, Instant asOf) {
            return GatewayLookup.SessionStatus.GONE;
          }
        };
    var rooms =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            new ThreadPoolExecutor.DiscardPolicy());
    service =
        new RoomService(
            archive, standing, root, () -> Instant.now().plus(ahead), limits, own(rooms));
    service.reconcile().join();
    var thread = own(new MediaThread("relay"));
    var relay =
        new Relay(
            thread.executor(),
            new RelayLimits(9, joinWithin, receiptWithin, lag, 256 * 1024, objectsPerSecond));
    relay.serve(service.attach(relay));
    var tcp =
        own(new SocketDoor(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                null,
                thread,
                relay::accept))
            .address();
    address =
        new RelayAddress(
            "http://127.0.0.1:" + tcp.getPort() + "/moq",
            false,
            null,
            transport == MediaTransport.QUIC
                ? new QuicDoor(tcp, thread, relay::accept).fingerprint()
                : null);
    roomId = roomId != null ? roomId : newRoom();
  }

  void start(MediaTransport over) throws IOException {
    transport = over;
    start();
  }

  String newRoom() {
    return service.create(new CreateRoom("Café", null), HOST).join().roomId();
  }

  static RoomKey key(String name) {
    return RoomKey.forDevelopment(name);
  }

  Signed<Grant> grant(String name, RoomRole role) {
    return service
        .grant(new GrantAccess(roomId, key(name).publicKey().hex(), role, name, 3600L), HOST)
        .join();
  }

  Participant dial(MediaThread thread, String grant, UnaryOperator<String> prover) {
    return new RoomClient.Route(address, transport, null)
        .connect(thread, connection -> new Participant(connection, grant, prover))
        .join();
  }

  Participant join(String grant, UnaryOperator<String> prover) {
    return dial(clients, grant, prover).admitted().join();
  }

  Participant join(String name, RoomRole role) {
    String grant = grant(name, role).line();
    return join(grant, Participant.proving(grant, key(name)));
  }

  Mouth publish(Participant publisher, String track) {
    var publication = publisher.run(() -> publisher.publish(track)).join();
    return new Mouth(
        publisher,
        publication,
        new ReceiptWriter(publication.source(), key(publication.source().grant().name())));
  }

  /** Returns what a viewer gets from now on. It throws if the relay refuses. */
  static List<String> watch(Participant viewer, long publisher, String track) {
    List<String> heard = new CopyOnWriteArrayList<>();
    var accepted = new CompletableFuture<List<String>>();
    return viewer
        .run(() -> {
          viewer.subscribe(
              publisher,
              track,
              1,
              new Subscriber() {
                @Override
                public Subscriber.GroupReader group(long sequence) {
                  return object -> heard.add(new String(object, UTF_8).strip());
                }

                @Override
                public void accepted() {
                  accepted.complete(heard);
                }

                @Override
                public void ended() {
                  accepted.completeExceptionally(ErrorCode.NOT_FOUND.because("The relay refused"));
                }
              });
          return accepted;
        })
        .join();
  }

  void leave(Participant member) {
    member.leave().join();
    eventually()
        .until(
            () -> show().present().stream().noneMatch(visit -> visit.member() == member.member()));
  }

  RoomDetail show() {
    return service.show(new ShowRoom(roomId, true), HOST).join();
  }

  Verdict verify(String record) {
    return RecordVerifier.verify(record, List.of(root.publicKey()));
  }

  Verdict verify() {
    Verdict verdict = verify(show().record());
    assertThat(verdict.reason()).isNull();
    return verdict;
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    clients.close();
    while (!parts.isEmpty()) {
      parts.pop().close();
    }
  }
}
