package dev.stayline.core.session;

import dev.stayline.core.session.state.Deadlines;
import dev.stayline.ground.capacity.Time;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A session's one timer. For its mailbox. */
final class Alarm {
  private final Time time;
  private final LongConsumer ring;
  private @Nullable Future<?> timer;
  private long at = Deadlines.NEVER;

  /** {@code ring} is given the deadline, on the timer's thread. */
  Alarm(Time time, LongConsumer ring) {
    this.time = time;
    this.ring = ring;
  }

  boolean isSet() {
    return timer != null;
  }

  /** An alarm that was set anew may still ring for its old deadline. */
  boolean isSetFor(long deadline) {
    return deadline == at;
  }

  /** One that is early does no harm, so it is only ever moved to an earlier time, or cleared. */
  void set(long deadline) {
    if (deadline >= at && deadline != Deadlines.NEVER) {
      return;
    }
    if (timer != null) {
      timer.cancel(false);
    }
    at = deadline;
    timer =
        deadline == Deadlines.NEVER
            ? null
            : time.schedule(() -> ring.accept(deadline), deadline - time.steadyMillis());
  }

  void setIn(long millis) {
    set(time.steadyMillis() + millis);
  }

  void clear() {
    set(Deadlines.NEVER);
  }
}
