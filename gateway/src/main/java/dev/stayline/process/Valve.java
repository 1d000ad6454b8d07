package dev.stayline.process;

import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;

/**
 * Holds an agent's output back while the gateway is far behind with it, and while the disk is full.
 * A write that fails ends the agent, so room is reserved for what comes before the valve shuts.
 */
final class Valve {
  private static final Logger LOG = System.getLogger(Valve.class.getName());
  private static final long HEADROOM_BYTES = 1 << 20;
  private static final long LAST_WORDS_BYTES = 8 << 10;

  private final SpoolFolder folder;
  private final Shim shim;
  private final long maxUnreadBytes;

  private boolean shut;

  /** Not at first, since an earlier gateway may have left it either way. */
  private boolean known;

  private long reservedUpTo;
  private boolean diskFull;
  private boolean retired;

  Valve(SpoolFolder folder, Shim shim, long maxUnreadBytes) {
    this.folder = folder;
    this.shim = shim;
    this.maxUnreadBytes = maxUnreadBytes;
  }

  /** Call it about once a second. */
  synchronized void inspect(long read) {
    long size = folder.output().toFile().length();
    if (!retired && reservedUpTo - size < HEADROOM_BYTES) {
      diskFull = !Blocks.reserve(folder.output(), size, size + 2 * HEADROOM_BYTES);
      if (!diskFull) {
        reservedUpTo = size + 2 * HEADROOM_BYTES;
        long said = folder.stderr().toFile().length();
        var _ = Blocks.reserve(folder.stderr(), said, said + LAST_WORDS_BYTES);
      }
    }
    set(isDue(size - read));
  }

  /** Call it whenever the reader looks. It costs nothing while that keeps up. */
  synchronized void adjust(long unread) {
    if (known || unread > maxUnreadBytes) {
      set(isDue(unread));
    }
  }

  /** Leaves it as it is for good, so that a late call cannot undo a successor's or the end's. */
  synchronized void retire() {
    retired = true;
  }

  private boolean isDue(long unread) {
    return diskFull || unread > (shut ? maxUnreadBytes / 2 : maxUnreadBytes);
  }

  private void set(boolean wanted) {
    if (!retired && (!known || wanted != shut)) {
      try {
        if (shim.holdOutput(wanted)) {
          shut = wanted;
          known = true;
        }
      } catch (IOException e) {
        LOG.log(Level.DEBUG, "The next inspection tries again", e);
      }
    }
  }
}
