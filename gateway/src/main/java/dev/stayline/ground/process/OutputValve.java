package dev.stayline.ground.process;

import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;

/**
 * Holds an agent's output back while the gateway is far behind with it, and while the disk is full.
 * Where the shim has no Perl, a write that fails ends the agent, so room is reserved for what comes
 * between two inspections. It outlasts a session's faults, which is when it is needed most.
 * Thread-safe.
 */
final class OutputValve {
  private static final Logger LOG = System.getLogger(OutputValve.class.getName());
  private static final long HEADROOM_BYTES = 1 << 20;
  private static final long STDERR_RESERVE_BYTES = 8 << 10;

  private final SpoolFolder folder;
  private final Shim shim;
  private final long maxUnreadBytes;

  private long read;
  private boolean shut;

  /** Not at first, since an earlier gateway may have left it either way. */
  private boolean known;

  private long reservedUpTo;
  private boolean diskFull;
  private boolean retired;

  OutputValve(SpoolFolder folder, long maxUnreadBytes) {
    this.folder = folder;
    this.shim = new Shim(folder);
    this.maxUnreadBytes = maxUnreadBytes;
  }

  /** Reserves room after this much output, and for a complaint. Returns false if there is none. */
  static boolean reserve(SpoolFolder folder, long size) {
    long said = folder.stderr().toFile().length();
    return DiskBlocks.reserve(folder.stderr(), said, said + STDERR_RESERVE_BYTES)
        && DiskBlocks.reserve(folder.output(), size, size + 2 * HEADROOM_BYTES);
  }

  /** Call it about once a second. */
  synchronized void inspect() {
    long size = folder.output().toFile().length();
    if (!retired && reservedUpTo - size < HEADROOM_BYTES) {
      boolean reserved = reserve(folder, size);
      if (reserved) {
        reservedUpTo = size + 2 * HEADROOM_BYTES;
      } else if (!diskFull) {
        LOG.log(
            Level.WARNING, "The disk of {0} is full, so its agent waits for room", folder.path());
      }
      diskFull = !reserved;
    }
    set(size);
  }

  /** Call it whenever the reader looks. It costs nothing while that keeps up. */
  synchronized void adjust(long size, long read) {
    this.read = read;
    if (known || size - read > maxUnreadBytes) {
      set(size);
    }
  }

  /** Leaves it as it is for good, so that a late call cannot hold an agent that is being ended. */
  synchronized void retire() {
    retired = true;
  }

  private void set(long size) {
    boolean wanted = diskFull || size - read > (shut ? maxUnreadBytes / 2 : maxUnreadBytes);
    try {
      if (!retired && (!known || wanted != shut) && shim.holdOutput(wanted)) {
        shut = wanted;
        known = true;
      }
    } catch (IOException e) {
      LOG.log(Level.DEBUG, "The next inspection tries again", e);
    }
  }
}
