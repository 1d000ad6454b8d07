package dev.stayline.room.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.room.moq.Subscriber;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Receipt;
import dev.stayline.room.record.TrackSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Pairs one track's objects with their receipts, and passes both on unchanged once they agree. An
 * object has no number but its place in its group, so when one is dropped the group ends there.
 */
final class TrackVerifier {
  private static final int MAX_OPEN_GROUPS = 256;
  private static final int MAX_GROUP_OBJECTS = 1024;

  /** For one group, and for all that waits for its other half. */
  private static final int MAX_BYTES = 16 << 20;

  @SuppressWarnings("ArrayRecordComponent") // It is never compared, and a copy would be waste.
  private record Waiting(byte[] object, long sinceNanos) {}

  final Track mediaOut = new Track();
  final Track receiptsOut = new Track();

  private final TrackSource source;
  private final ScheduledExecutorService thread;
  private final RelayLimits limits;
  private final BooleanSupplier withinRate;
  private final Consumer<Notice.Dropped> drops;

  /** The newest groups, ended ones too, so that none is taken twice. */
  private final NavigableMap<Long, Pairing> groups = new TreeMap<>();

  private long tooOld = -1;
  private @Nullable Signed<Receipt> lastOfTooOld;
  private long heldBytes;
  private @Nullable Signed<Receipt> newest;
  private boolean ending;
  private boolean closed;

  TrackVerifier(
      TrackSource source,
      ScheduledExecutorService thread,
      RelayLimits limits,
      BooleanSupplier withinRate,
      Consumer<Notice.Dropped> drops) {
    this.source = source;
    this.thread = thread;
    this.limits = limits;
    this.withinRate = withinRate;
    this.drops = drops;
  }

  Subscriber mediaIn() {
    return new Subscriber() {
      @Override
      public Subscriber.@Nullable GroupReader group(long sequence) {
        return pairing(sequence).map(Pairing::mediaIn).orElse(null);
      }

      // Groups travel apart from the end of their track, so some may still come.
      @Override
      public void ended() {
        ending = true;
        var _ =
            thread.schedule(
                TrackVerifier.this::close,
                limits.receiptWithin().toMillis(),
                TimeUnit.MILLISECONDS);
      }
    };
  }

  Subscriber receiptsIn() {
    return sequence -> pairing(sequence).map(Pairing::receiptsIn).orElse(null);
  }

  private Optional<Pairing> pairing(long sequence) {
    if (closed || sequence <= tooOld) {
      return Optional.empty();
    }
    Pairing pairing = groups.computeIfAbsent(sequence, Pairing::new);
    if (groups.size() > MAX_OPEN_GROUPS) {
      Pairing oldest = requireNonNull(groups.pollFirstEntry()).getValue();
      tooOld = oldest.sequence;
      lastOfTooOld = oldest.last != null ? oldest.last : lastOfTooOld;
      oldest.abandon();
    }
    return Optional.of(pairing);
  }

  boolean isEnding() {
    return ending;
  }

  Optional<String> lastReceipt() {
    return Optional.ofNullable(newest).map(Signed::line);
  }

  void close() {
    closed = true;
    groups.values().forEach(Pairing::abandon);
    groups.clear();
    mediaOut.end();
    receiptsOut.end();
  }

  /** One group of the track, and the same group of its receipts. */
  private final class Pairing {
    private final long sequence;
    private final Deque<Waiting> objects = new ArrayDeque<>(2);
    private final Deque<byte[]> receipts = new ArrayDeque<>(2);
    private Track.@Nullable Group mediaGroup;
    private Track.@Nullable Group receiptGroup;
    private @Nullable Signed<Receipt> first;
    private @Nullable Signed<Receipt> last;
    private @Nullable Future<?> timer;
    private int passed;
    private long bytes;
    private boolean mediaBegun;
    private boolean receiptsBegun;
    private boolean mediaEnded;
    private boolean over;

    Pairing(long sequence) {
      this.sequence = sequence;
    }

    Subscriber.@Nullable GroupReader mediaIn() {
      if (mediaBegun) {
        drops.accept(
            new Notice.Dropped(source.track(), sequence, "This group has been sent before"));
        return null;
      }
      mediaBegun = true;
      return new Subscriber.GroupReader() {
        @Override
        public void object(byte[] object) {
          hold(object, () -> objects.add(new Waiting(object, System.nanoTime())));
        }

        @Override
        public void tooLarge() {
          drop("An object is over the limit room_object, %d bytes".formatted(limits.objectBytes()));
        }

        @Override
        public void ended() {
          mediaEnded = true;
          advance();
        }
      };
    }

    Subscriber.@Nullable GroupReader receiptsIn() {
      if (receiptsBegun) {
        return null;
      }
      receiptsBegun = true;
      return receipt -> hold(receipt, () -> receipts.add(receipt));
    }

    private void hold(byte[] half, Runnable queue) {
      if (over) {
        return;
      }
      queue.run();
      bytes += half.length;
      heldBytes += half.length;
      if (bytes > MAX_BYTES
          || passed + Math.max(objects.size(), receipts.size()) > MAX_GROUP_OBJECTS) {
        drop("A group may have %d objects and 16 MiB".formatted(MAX_GROUP_OBJECTS));
      } else if (heldBytes > MAX_BYTES) {
        drop("More than 16 MiB is waiting for its receipts");
      } else {
        advance();
      }
    }

    private void advance() {
      while (!objects.isEmpty() && !receipts.isEmpty()) {
        byte[] object = objects.remove().object();
        byte[] receipt = receipts.remove();
        heldBytes -= object.length + receipt.length;
        try {
          pass(object, receipt);
        } catch (StaylineException refused) {
          drop(refused.getMessage());
        }
      }
      if (objects.isEmpty() && mediaEnded) {
        finish();
      } else if (!objects.isEmpty() && timer == null) {
        checkPatience();
      }
    }

    private void pass(byte[] object, byte[] receipt) {
      if (!withinRate.getAsBoolean()) {
        throw ErrorCode.RATE_LIMITED.because(
            "More than %d objects a second are coming, which is the limit room_objects_per_second",
            limits.objectsPerSecond());
      }
      Signed<Receipt> signed = source.check(new String(receipt, UTF_8), sequence, passed, object);
      checkPlaceInChain(signed);
      if (mediaGroup == null || receiptGroup == null) {
        receiptGroup = receiptsOut.begin(sequence);
        mediaGroup = mediaOut.begin(sequence);
      }
      receiptGroup.add(receipt);
      mediaGroup.add(object);
      passed++;
      first = first == null ? signed : first;
      last = signed;
      if (newest == null || signed.statement().n() > newest.statement().n()) {
        newest = signed;
      }
    }

    /** Groups may come in any order, so a receipt has to fit the known ones on both sides. */
    private void checkPlaceInChain(Signed<Receipt> receipt) {
      if (last != null) {
        TrackSource.checkFollows(last, receipt.statement());
      } else {
        Stream.concat(
                groups.headMap(sequence, false).reversed().values().stream()
                    .map(lower -> lower.last),
                Stream.ofNullable(lastOfTooOld))
            .filter(Objects::nonNull)
            .findFirst()
            .ifPresent(earlier -> TrackSource.checkPrecedes(earlier, receipt));
      }
      groups.tailMap(sequence, false).values().stream()
          .map(higher -> higher.first)
          .filter(Objects::nonNull)
          .findFirst()
          .ifPresent(later -> TrackSource.checkPrecedes(receipt, later));
    }

    private void checkPatience() {
      timer = null;
      if (!objects.isEmpty()) {
        long leftNanos =
            objects.getFirst().sinceNanos() + limits.receiptWithin().toNanos() - System.nanoTime();
        if (leftNanos > 0) {
          timer = thread.schedule(this::checkPatience, leftNanos, TimeUnit.NANOSECONDS);
        } else {
          abandon();
        }
      }
    }

    /** Waits no longer. */
    void abandon() {
      if (objects.isEmpty()) {
        finish();
      } else {
        drop("No receipt came in time");
      }
    }

    private void drop(String why) {
      if (!over) {
        drops.accept(new Notice.Dropped(source.track(), sequence, why));
        finish();
      }
    }

    /**
     * A reset could take back objects that have verified, so even a group that is cut short is
     * finished.
     */
    private void finish() {
      over = true;
      heldBytes -=
          Stream.concat(objects.stream().map(Waiting::object), receipts.stream())
              .mapToLong(half -> half.length)
              .sum();
      objects.clear();
      receipts.clear();
      Stream.of(receiptGroup, mediaGroup).filter(Objects::nonNull).forEach(Track.Group::finish);
      mediaGroup = null;
      receiptGroup = null;
      if (timer != null) {
        timer.cancel(false);
      }
    }
  }
}
