package dev.stayline.room.synthetic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.operation.DevOperations.ReceiptKind;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.ReceiptWriter;
import dev.stayline.room.record.RoomKey;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends made-up objects on one track at a steady rate. Each starts with the time of its sending. It
 * belongs to its participant's thread.
 */
public final class SyntheticTrack {
  /** The shape of a stream: a group starts with one object of {@code firstBytes}. */
  public record Shape(int perSecond, int perGroup, int firstBytes, int otherBytes) {
    /** Opus at 64 kbit/s. */
    public static final Shape AUDIO = new Shape(50, 50, 160, 160);

    /** About 430 kbit/s, with a key frame each second. */
    public static final Shape VIDEO = new Shape(30, 30, 10_000, 1500);
  }

  private final Publication publication;
  private final Shape shape;
  private final long total;
  private final @Nullable ReceiptWriter writer;
  private final SplittableRandom random = new SplittableRandom(0);
  private final CompletableFuture<None> done = new CompletableFuture<>();
  private Track.@Nullable Group media;
  private Track.@Nullable Group receipts;
  private volatile long sent;

  public SyntheticTrack(
      Publication publication, Shape shape, long total, ReceiptKind kind, Signer key) {
    this.publication = publication;
    this.shape = shape;
    this.total = total;
    this.writer =
        kind == ReceiptKind.NONE
            ? null
            : new ReceiptWriter(
                publication.source(), kind == ReceiptKind.VALID ? key : RoomKey.generate());
  }

  /** Completes when all has been sent, or the visit has ended. */
  public CompletableFuture<None> start(Participant owner, Duration delay) {
    Future<?> ticking =
        owner
            .thread()
            .scheduleAtFixedRate(
                this::tick,
                delay.toNanos(),
                TimeUnit.SECONDS.toNanos(1) / shape.perSecond(),
                TimeUnit.NANOSECONDS);
    var _ = owner.ended().thenRun(() -> done.complete(None.NONE));
    return done.whenComplete((_, _) -> ticking.cancel(false));
  }

  /** Safe on any thread. */
  public long sent() {
    return sent;
  }

  static long ageNanos(byte[] object) {
    return object.length < Long.BYTES ? 0 : System.nanoTime() - ByteBuffer.wrap(object).getLong();
  }

  private void tick() {
    long count = sent;
    long group = count / shape.perGroup();
    long number = count % shape.perGroup();
    if (number == 0 || media == null || receipts == null) {
      media = publication.media().begin(group);
      receipts = publication.receipts().begin(group);
    }
    byte[] object = new byte[number == 0 ? shape.firstBytes() : shape.otherBytes()];
    random.nextBytes(object);
    ByteBuffer.wrap(object).putLong(System.nanoTime());
    if (writer != null) {
      receipts.add(writer.next(group, number, object, Instant.now()).line().getBytes(UTF_8));
    }
    media.add(object);
    sent = count + 1;
    if (number == shape.perGroup() - 1 || sent == total) {
      receipts.finish();
      media.finish();
    }
    if (sent == total) {
      done.complete(None.NONE);
    }
  }
}
