package dev.stayline.core.terminal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.ground.tmux.OutputFilter;
import dev.stayline.ground.tmux.PaneSnapshot;
import dev.stayline.ground.tmux.Tmux;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One pane's output on its way to any number of viewers. It holds only the latest, and a viewer who
 * has fallen behind that gets a new picture. Thread-safe, and no method blocks.
 */
public final class Broadcast {
  private static final int KEPT_CHARS = 256 * 1024;

  /** More than is kept, within this time, is a flood. Viewers then get a picture this often. */
  private static final long FLOOD_MILLIS = 300;

  private static final long ANSWER_WITHIN_SECONDS = 25;

  /**
   * What a viewer is to show next.
   *
   * @param picture set if {@code text} takes the place of all before it
   */
  public record Frame(String cursor, String text, @Nullable PaneSnapshot picture) {}

  private final Tmux tmux;
  private final Tmux.Pane pane;

  // All are guarded by this.
  private final StringBuilder kept = new StringBuilder();
  private OutputFilter filter = new OutputFilter();
  private CompletableFuture<None> changed = new CompletableFuture<>();

  /** Changes whenever what viewers have no longer leads to what there is. */
  private String run = Ids.next();

  private long keptFrom;
  private boolean muted;
  private long mutes;
  private long lastAsked = now() - TimeUnit.DAYS.toMillis(1);
  private long burstBegan = now();
  private long burstChars;
  private long quietUntil = now();

  Broadcast(Tmux tmux, Tmux.Pane pane) {
    this.tmux = tmux;
    this.pane = pane;
  }

  private static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  void output(byte[] bytes) {
    synchronized (this) {
      if (muted) {
        return;
      }
      long now = now();
      if (now - burstBegan > FLOOD_MILLIS) {
        burstBegan = now;
        burstChars = 0;
      }
      burstChars += bytes.length;
      if (burstChars > KEPT_CHARS
          || now - lastAsked > TimeUnit.SECONDS.toMillis(2 * ANSWER_WITHIN_SECONDS)) {
        muted = true;
        mutes++;
        quietUntil = burstChars > KEPT_CHARS ? now + FLOOD_MILLIS : now;
        var _ = tmux.mute(pane);
        forget();
      } else {
        kept.append(filter.pass(bytes));
        if (kept.length() > 2 * KEPT_CHARS) {
          kept.delete(0, KEPT_CHARS);
          keptFrom += KEPT_CHARS;
        }
      }
    }
    wake();
  }

  /** Has every viewer take a new picture. */
  void redraw() {
    forget();
    wake();
  }

  private synchronized void forget() {
    run = Ids.next();
    keptFrom = 0;
    kept.setLength(0);
    kept.trimToSize();
  }

  private void wake() {
    CompletableFuture<None> waited;
    synchronized (this) {
      waited = changed;
      changed = new CompletableFuture<>();
    }
    waited.complete(None.NONE);
  }

  /** Waits a while for what follows a cursor. With none, it gives a picture. */
  CompletableFuture<Frame> after(@Nullable String cursor, boolean scrollback) {
    return next(cursor, scrollback, true);
  }

  private synchronized CompletableFuture<Frame> next(
      @Nullable String cursor, boolean scrollback, boolean mayWait) {
    lastAsked = now();
    long from =
        cursor != null
                && !muted
                && cursor.startsWith(run)
                && cursor.substring(run.length()).matches(":\\d{1,15}")
            ? Long.parseLong(cursor.substring(run.length() + 1)) - keptFrom
            : -1;
    if (from < 0 || from > kept.length()) {
      return new CompletableFuture<None>()
          .completeOnTimeout(None.NONE, Math.max(0, quietUntil - lastAsked), TimeUnit.MILLISECONDS)
          .thenCompose(_ -> picture(scrollback));
    }
    if (from == kept.length() && mayWait) {
      // All who wait are answered at that time, so that nothing piles up on the future.
      return changed
          .completeOnTimeout(None.NONE, ANSWER_WITHIN_SECONDS, TimeUnit.SECONDS)
          .thenCompose(_ -> next(cursor, scrollback, false));
    }
    if (changed.isDone()) {
      changed = new CompletableFuture<>();
    }
    return completedFuture(new Frame(cursor(), kept.substring((int) from), null));
  }

  private synchronized CompletableFuture<Frame> picture(boolean scrollback) {
    long earlier = mutes;
    return tmux.picture(pane, scrollback, picture -> taken(picture, earlier));
  }

  /** A picture ends only a mute that was sent before it. */
  private synchronized Frame taken(PaneSnapshot picture, long earlierMutes) {
    if (muted && mutes != earlierMutes) {
      return new Frame("", picture.drawing(), picture);
    } else if (muted) {
      muted = false;
      burstChars = 0;
      filter = new OutputFilter();
    }
    return new Frame(cursor(), picture.drawing(), picture);
  }

  private String cursor() {
    return run + ":" + (keptFrom + kept.length());
  }
}
