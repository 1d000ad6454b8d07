package dev.stayline.room.moq;

import dev.stayline.room.moq.Messages.Subscribe;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/**
 * One subscription that this end serves. A group that is still unsent long after the next one began
 * is given up, so a slow subscriber costs a bounded amount and falls no further behind.
 */
final class TrackSender {
  private static final int MAX_GROUPS_UNSENT = 256;
  private static final long LEAST_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private static final class Sending {
    final ByteStream stream;
    long outdatedAtNanos;
    boolean outdated;

    Sending(ByteStream stream) {
      this.stream = stream;
    }
  }

  private final Multiplexer connection;
  private final ByteStream control;
  private final Subscribe request;
  private final Track track;
  private final long lagNanos;
  private final Deque<Sending> groups = new ArrayDeque<>();
  private long firstGroup;
  private boolean checkDue;

  TrackSender(
      Multiplexer connection, ByteStream control, Subscribe request, Track track, Duration lag) {
    this.connection = connection;
    this.control = control;
    this.request = request;
    this.track = track;
    this.firstGroup = request.startGroup();
    long wish = request.maxLatencyMillis();
    this.lagNanos =
        TimeUnit.MILLISECONDS.toNanos(wish > 0 ? Math.min(wish, lag.toMillis()) : lag.toMillis());
  }

  boolean serves(Track other) {
    return track.equals(other);
  }

  void startAt(Track.Group latest) {
    firstGroup = Math.max(firstGroup, latest.sequence);
    send(latest);
  }

  void send(Track.Group group) {
    if (request.endGroup() != Messages.UNSET && group.sequence > request.endGroup()) {
      finish();
    } else if (group.sequence >= firstGroup) {
      skipOld();
      ByteStream stream = connection.open(false, request.priority());
      stream.write(Messages.group(request.id(), group.sequence));
      groups.add(new Sending(stream));
      group.sendOn(stream);
    }
  }

  private void skipOld() {
    long now = System.nanoTime();
    for (Sending old : groups) {
      if (!old.outdated) {
        old.outdated = true;
        old.outdatedAtNanos = now;
      }
    }
    abortLate();
    if (groups.size() >= MAX_GROUPS_UNSENT) {
      groups.removeFirst().stream.abort();
    }
  }

  /** Looks again later while an outdated group is left, since no further one may ever begin. */
  private void abortLate() {
    long now = System.nanoTime();
    for (Sending old : groups) {
      if (old.outdated && old.stream.backlog() > 0 && now - old.outdatedAtNanos > lagNanos) {
        old.stream.abort();
      }
    }
    groups.removeIf(old -> !old.stream.isSending());
    if (!checkDue && !groups.isEmpty() && groups.getFirst().outdated) {
      checkDue = true;
      var _ =
          connection
              .thread()
              .schedule(
                  () -> {
                    checkDue = false;
                    abortLate();
                  },
                  Math.max(lagNanos, LEAST_CHECK_NANOS),
                  TimeUnit.NANOSECONDS);
    }
  }

  /** The track is over. Its end is told after its groups, which have their time to leave. */
  void finish() {
    track.remove(this);
    control.priority = -1;
    control.finish();
    var _ = connection.thread().schedule(this::cancel, lagNanos, TimeUnit.NANOSECONDS);
  }

  /** The subscriber has gone. */
  void cancel() {
    track.remove(this);
    groups.forEach(each -> each.stream.abort());
    groups.clear();
    control.finish();
  }
}
