package dev.stayline.room.synthetic;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.DevOperations.ReceiptKind;
import dev.stayline.protocol.operation.DevOperations.TestRoom;
import dev.stayline.protocol.operation.DevOperations.Trial;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.RoomRef;
import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.room.record.RecordVerifier;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.relay.Notice;
import dev.stayline.room.transport.Impairment;
import dev.stayline.room.transport.MediaThread;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Publishers and viewers in a room of their own, which is closed and verified at the end. It
 * blocks.
 */
public final class RoomTrial {
  private static final int JOINING_AT_ONCE = 16;

  /** So many objects on a track. */
  public record Flow(String track, SyntheticTrack.Shape shape, long objects) {
    long groups() {
      return Math.ceilDiv(objects, shape.perGroup());
    }
  }

  /**
   * Each publisher sends all the flows. The {@code relay} is given if it is a process to be
   * measured.
   */
  public record Plan(
      MediaTransport transport,
      @Nullable Impairment impairment,
      int publishers,
      int viewers,
      List<Flow> flows,
      ReceiptKind receipts,
      @Nullable ProcessHandle relay) {
    public Plan {
      if (impairment != null && transport != MediaTransport.QUIC) {
        throw ErrorCode.INVALID_PARAMS.because(
            "Only QUIC can be impaired, since TCP would hide the loss");
      }
    }

    /** An impairment means QUIC unless another transport is named. */
    public static Plan of(
        @Nullable MediaTransport transport,
        @Nullable String impair,
        int publishers,
        int viewers,
        List<Flow> flows,
        @Nullable ReceiptKind receipts) {
      return new Plan(
          requireNonNullElse(
              transport, impair == null ? MediaTransport.WEBSOCKET : MediaTransport.QUIC),
          impair == null ? null : Impairment.parse(impair),
          publishers,
          viewers,
          flows,
          requireNonNullElse(receipts, ReceiptKind.VALID),
          null);
    }

    public static Plan of(TestRoom test) {
      return of(
          test.transport(),
          test.impair(),
          1,
          1,
          List.of(
              new Flow(
                  "test",
                  new SyntheticTrack.Shape(100, 10, 4000, 1000),
                  requireNonNullElse(test.objects(), 20))),
          test.receipts());
    }

    public Plan measuring(ProcessHandle process) {
      return new Plan(transport, impairment, publishers, viewers, flows, receipts, process);
    }
  }

  private record Guest(Participant participant, RoomKey key) {}

  private record Sender(Participant participant, SyntheticTrack pump) {}

  private final RoomClient client;
  private final Plan plan;
  private final String roomId;
  private final List<MediaThread> threads;
  private final ViewerStats audience = new ViewerStats();
  private final List<Guest> guests = new ArrayList<>();

  private RoomTrial(RoomClient client, Plan plan) {
    this.client = client;
    this.plan = plan;
    this.roomId =
        client.call(RoomOperations.CREATE, new CreateRoom("Synthetic participants", null)).roomId();
    this.threads =
        Stream.generate(() -> new MediaThread("participants"))
            .limit(Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 1, 8))
            .toList();
  }

  public static Trial run(RoomClient client, Plan plan) {
    RoomTrial exercise = new RoomTrial(client, plan);
    try {
      return exercise.run();
    } catch (StaylineException e) {
      try {
        exercise.closeRoom();
      } catch (StaylineException also) {
        e.addSuppressed(also);
      }
      throw e;
    } finally {
      exercise.guests.forEach(guest -> guest.participant().leave().join());
      exercise.threads.forEach(MediaThread::close);
    }
  }

  private Trial run() {
    RoomClient.Route way =
        new RoomClient.Route(client.relayOf(roomId), plan.transport(), plan.impairment());
    List<Guest> viewers = gather(way, RoomRole.VIEWER, plan.viewers());
    viewers.forEach(viewer ->
        viewer
            .participant()
            .thread()
            .execute(() -> audience.seat(viewer.participant(), viewer.equals(viewers.getFirst()))));
    List<Guest> publishers = gather(way, RoomRole.PUBLISHER, plan.publishers());
    List<Sender> senders =
        publishers.stream()
            .flatMap(publisher -> plan.flows().stream().map(flow -> prepare(publisher, flow)))
            .toList();
    if (!Await.until(audience::subscriptions, 2L * senders.size() * viewers.size())) {
      throw ErrorCode.TIMEOUT.because("The relay did not accept every viewer's subscriptions");
    }

    CpuMeter own = new CpuMeter(ProcessHandle.current());
    Optional<CpuMeter> relay = Optional.ofNullable(plan.relay()).map(CpuMeter::new);
    // Real publishers are not in step with each other.
    SplittableRandom phase = new SplittableRandom(1);
    senders.stream()
        .map(sender ->
            sender.pump().start(sender.participant(), Duration.ofNanos(phase.nextLong(20_000_000))))
        .toList()
        .forEach(StaylineException::await);
    long ownCpu = own.percent();
    Long relayCpu = relay.map(CpuMeter::percent).orElse(null);

    long sent = senders.stream().mapToLong(sender -> sender.pump().sent()).sum();
    long due = plan.receipts() == ReceiptKind.VALID ? sent * viewers.size() : 0;
    LongSupplier refused =
        () ->
            publishers.stream()
                .mapToLong(publisher -> publisher.participant().drops().size())
                .sum();
    boolean settled =
        due > 0
            ? Await.until(() -> audience.objects() + audience.receipts(), 2 * due)
            : Await.until(
                refused,
                Math.min(
                    publishers.size() * plan.flows().stream().mapToLong(Flow::groups).sum(),
                    Notice.Dropped.MAX_TOLD));
    guests.stream()
        .map(guest -> guest.participant().ended())
        .filter(CompletableFuture::isDone)
        .findFirst()
        .ifPresent(early -> {
          throw early.join();
        });
    closeRoom();
    Verdict verdict = verify();
    return new Trial(
        settled && audience.objects() == due && verdict.valid(),
        plan.transport(),
        sent,
        audience.objects(),
        Math.max(0, due - audience.objects()),
        audience.verified().size(),
        refused.getAsLong(),
        plan.impairment() == null ? 0 : plan.impairment().packetsDropped(),
        audience.bytes(),
        audience.delayMillisAt(50),
        audience.delayMillisAt(99),
        audience.delayMillisAt(100),
        relayCpu,
        ownCpu,
        requireNonNullElse(verdict.records(), 0L),
        verdict.valid());
  }

  private List<Guest> gather(RoomClient.Route way, RoomRole role, int count) {
    int first = guests.size();
    for (int start = 1; start <= count; start += JOINING_AT_ONCE) {
      IntStream.rangeClosed(start, Math.min(count, start + JOINING_AT_ONCE - 1))
          .mapToObj(number -> join(way, role, number))
          .toList()
          .forEach(joining -> guests.add(StaylineException.await(joining)));
    }
    return List.copyOf(guests.subList(first, guests.size()));
  }

  private CompletableFuture<Guest> join(RoomClient.Route way, RoomRole role, int number) {
    RoomKey key = RoomKey.generate();
    GrantAccess request =
        new GrantAccess(roomId, key.publicKey().hex(), role, role + " " + number, null);
    String grant = client.call(RoomOperations.GRANT, request).grant();
    return client
        .join(way, threads.get(number % threads.size()), grant, key)
        .thenApply(participant -> new Guest(participant, key));
  }

  private Sender prepare(Guest publisher, Flow flow) {
    Participant participant = publisher.participant();
    Publication publication =
        StaylineException.await(participant.run(() -> participant.publish(flow.track())));
    return new Sender(
        participant,
        new SyntheticTrack(
            publication, flow.shape(), flow.objects(), plan.receipts(), publisher.key()));
  }

  private void closeRoom() {
    None _ = client.call(RoomOperations.CLOSE, new RoomRef(roomId));
  }

  /** Checks here, as anybody could, the record and the receipts that the first viewer has kept. */
  private Verdict verify() {
    String record =
        requireNonNull(client.call(RoomOperations.SHOW, new ShowRoom(roomId, true)).record());
    return RecordVerifier.verify(
        record + audience.verified().stream().map(line -> line + "\n").collect(joining()),
        client.call(ProofOperations.KEY, None.NONE).hostKeys().stream()
            .map(VerifyingKey::new)
            .toList());
  }

  /** The share of one core that a process has used since this was made. */
  private record CpuMeter(ProcessHandle process, Duration usedBefore, long sinceNanos) {
    CpuMeter(ProcessHandle process) {
      this(process, usedBy(process), System.nanoTime());
    }

    long percent() {
      return 100
          * usedBy(process).minus(usedBefore).toNanos()
          / Math.max(1, System.nanoTime() - sinceNanos);
    }

    private static Duration usedBy(ProcessHandle process) {
      return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }
  }
}
