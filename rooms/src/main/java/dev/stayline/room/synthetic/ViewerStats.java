package dev.stayline.room.synthetic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.room.moq.Subscriber;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement;
import dev.stayline.room.record.TrackSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** Counts what some viewers get. Thread-safe. */
public final class ViewerStats {
  private record Place(TrackSource source, long group, long number) {}

  private final LongAdder subscriptions = new LongAdder();
  private final LongAdder objects = new LongAdder();
  private final LongAdder receipts = new LongAdder();
  private final LongAdder bytes = new LongAdder();
  private final Histogram delayMicros = new ConcurrentHistogram(TimeUnit.MINUTES.toMicros(10), 3);
  private final Queue<Signed<Statement.Receipt>> verified = new ConcurrentLinkedQueue<>();

  /**
   * Has a participant take every track and its receipts. Call it on the participant's thread.
   *
   * @param checking whether it also verifies each object against its receipt, and keeps the
   *     receipts
   */
  public void seat(Participant viewer, boolean checking) {
    Map<Place, byte[]> halves = new HashMap<>();
    BiConsumer<Place, byte[]> onReceipt =
        (place, receipt) -> {
          if (checking) {
            otherHalf(halves, place, receipt).ifPresent(object -> check(place, object, receipt));
          }
          receipts.increment();
        };
    BiConsumer<Place, byte[]> onObject =
        (place, object) -> {
          delayMicros.recordValue(
              Math.clamp(
                  SyntheticTrack.ageNanos(object) / 1000,
                  0,
                  delayMicros.getHighestTrackableValue()));
          if (checking) {
            otherHalf(halves, place, object).ifPresent(receipt -> check(place, object, receipt));
          }
          bytes.add(object.length);
          objects.increment();
        };
    viewer.onTrack(source -> {
      String track = source.track();
      viewer.subscribe(
          source.member(), track + TrackSource.RECEIPTS, 3, numbering(source, onReceipt));
      viewer.subscribe(source.member(), track, source.priority(), numbering(source, onObject));
    });
  }

  /** Returns an object's receipt or a receipt's object, or else keeps this one until that comes. */
  private static Optional<byte[]> otherHalf(Map<Place, byte[]> halves, Place place, byte[] half) {
    byte[] other = halves.remove(place);
    if (other == null) {
      halves.put(place, half);
    }
    return Optional.ofNullable(other);
  }

  private Subscriber numbering(TrackSource source, BiConsumer<Place, byte[]> each) {
    return new Subscriber() {
      @Override
      public Subscriber.GroupReader group(long sequence) {
        long[] next = {0};
        return object -> each.accept(new Place(source, sequence, next[0]++), object);
      }

      @Override
      public void accepted() {
        subscriptions.increment();
      }
    };
  }

  /** One that fails closes the viewer's connection. */
  private void check(Place place, byte[] object, byte[] receipt) {
    verified.add(
        place.source().check(new String(receipt, UTF_8), place.group(), place.number(), object));
  }

  /** Each track counts twice, with its companion. */
  public long subscriptions() {
    return subscriptions.sum();
  }

  public long objects() {
    return objects.sum();
  }

  public long receipts() {
    return receipts.sum();
  }

  public long bytes() {
    return bytes.sum();
  }

  /** Returns the receipts that have verified, in the order of their chains. */
  public List<String> verified() {
    return verified.stream()
        .sorted(Comparator.comparingLong(receipt -> receipt.statement().n()))
        .map(Signed::line)
        .toList();
  }

  /** It means something only for publishers in this process. */
  public double delayMillisAt(double percentile) {
    return Math.round(delayMicros.getValueAtPercentile(percentile) / 100.0) / 10.0;
  }
}
