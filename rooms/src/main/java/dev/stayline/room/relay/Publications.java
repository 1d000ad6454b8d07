package dev.stayline.room.relay;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.room.moq.MoqSession;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.TrackSource;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The tracks of one member, and the bounds on all of them together. */
final class Publications {
  /** A track's name is used once, so turning a camera off and on takes another. */
  private static final int MAX_NAMES = 256;

  private static final int MAX_LIVE = 8;
  private static final int RECEIPT_BYTES = 1024;

  /** So many seconds' objects may come at once, as after a stall. */
  private static final int BURST_SECONDS = 4;

  private final MoqSession session;
  private final ScheduledExecutorService thread;
  private final RelayLimits limits;
  private final Consumer<Notice.Dropped> drops;
  private final Set<String> names = new HashSet<>();
  private final Map<String, TrackVerifier> tracks = new LinkedHashMap<>();
  private double tokens;
  private long refilledAtNanos = System.nanoTime();

  Publications(
      MoqSession session,
      ScheduledExecutorService thread,
      RelayLimits limits,
      Consumer<Notice.Dropped> drops) {
    this.session = session;
    this.thread = thread;
    this.limits = limits;
    this.drops = drops;
    this.tokens = BURST_SECONDS * (double) limits.objectsPerSecond();
  }

  /** Says whether a name is new, or throws why it cannot be had. */
  boolean reserve(String track) {
    TrackSource.checkName(track);
    if (names.contains(track)) {
      return false;
    }
    if (names.size() >= MAX_NAMES
        || names.size() - tracks.values().stream().filter(TrackVerifier::isEnding).count()
            >= MAX_LIVE) {
      throw ErrorCode.ROOM_FULL.because(
          "A member may publish %d tracks at once, and %d in one visit", MAX_LIVE, MAX_NAMES);
    }
    return names.add(track);
  }

  void open(TrackSource source) {
    TrackVerifier verifier = new TrackVerifier(source, thread, limits, this::takeToken, drops);
    tracks.put(source.track(), verifier);
    String broadcast = TrackNames.of(source.member());

    session.subscribe(
        broadcast,
        source.track() + TrackSource.RECEIPTS,
        new MoqSession.Terms(3, true, RECEIPT_BYTES),
        verifier.receiptsIn());
    session.subscribe(
        broadcast,
        source.track(),
        new MoqSession.Terms(source.priority(), true, limits.objectBytes()),
        verifier.mediaIn());
  }

  private boolean takeToken() {
    long now = System.nanoTime();
    tokens =
        Math.min(
            BURST_SECONDS * (double) limits.objectsPerSecond(),
            tokens + (now - refilledAtNanos) / 1e9 * limits.objectsPerSecond());
    refilledAtNanos = now;
    if (tokens < 1) {
      return false;
    }
    tokens--;
    return true;
  }

  @Nullable Track served(String name) {
    boolean receipts = name.endsWith(TrackSource.RECEIPTS);
    TrackVerifier verifier =
        tracks.get(
            receipts ? name.substring(0, name.length() - TrackSource.RECEIPTS.length()) : name);
    return verifier == null ? null : receipts ? verifier.receiptsOut : verifier.mediaOut;
  }

  /** Ends all the tracks, and returns the last verified receipt of each that has one. */
  List<String> close() {
    tracks.values().forEach(TrackVerifier::close);
    return tracks.values().stream().flatMap(track -> track.lastReceipt().stream()).toList();
  }
}
