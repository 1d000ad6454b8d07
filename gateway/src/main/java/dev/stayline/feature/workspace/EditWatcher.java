package dev.stayline.feature.workspace;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;

import dev.stayline.ground.disk.Libc;
import dev.stayline.ground.git.snapshot.FolderStamp;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * Has a snapshot taken once the user's edits pause, so that the next prompt need not wait for one.
 * This only saves time: the {@link FolderStamp} alone says whether a snapshot holds. Thread-safe.
 */
final class EditWatcher {
  private static final Logger LOG = System.getLogger(EditWatcher.class.getName());

  /** The user's editors and servers draw on the same allowance of the kernel's watches. */
  private static final int MAX_SESSIONS = 3;

  private static final int MAX_FOLDERS = 1000;

  private static final Duration WATCH_FOR = Duration.ofMinutes(30);
  private static final int MAX_SNAPSHOTS = 50;

  /** The pause grows with each snapshot, since somebody who saves often is not about to prompt. */
  private static final long PAUSE_STEP_MILLIS = 150;

  interface Refresh {
    /** Blocks. It returns the stamp of a snapshot that holds, if the folder can have one. */
    Optional<FolderStamp> stamp() throws InterruptedException, ExecutionException;
  }

  /** Oldest first. Guarded by this. */
  private final SequencedSet<Thread> watches = new LinkedHashSet<>();

  /** Returns what ends the watch. */
  synchronized Runnable watch(Refresh refresh) {
    if (watches.size() == MAX_SESSIONS) {
      watches.removeFirst().interrupt();
    }
    Thread thread = Thread.ofVirtual().name("edit-watcher").start(() -> follow(refresh));
    watches.add(thread);
    return () -> end(thread);
  }

  synchronized void endAll() {
    List.copyOf(watches).forEach(this::end);
  }

  private synchronized void end(Thread thread) {
    if (watches.remove(thread)) {
      thread.interrupt();
    }
  }

  private void follow(Refresh refresh) {
    long deadline = System.nanoTime() + WATCH_FOR.toNanos();
    try {
      Thread.sleep(PAUSE_STEP_MILLIS);
      for (int round = 1; round <= MAX_SNAPSHOTS; round++) {
        FolderStamp stamp = refresh.stamp().orElse(null);
        // Elsewhere, Java watches a folder by reading it again and again.
        if (stamp == null
            || !Libc.LINUX
            || stamp.folders().size() > MAX_FOLDERS
            || !awaitEdits(stamp, round * PAUSE_STEP_MILLIS, deadline)) {
          return;
        }
      }
    } catch (InterruptedException ended) {
      // A prompt has come, or the agent has gone.
    } catch (IOException | ExecutionException | RejectedExecutionException | StaylineException e) {
      LOG.log(Level.DEBUG, "The next prompt takes its own snapshot", e);
    } finally {
      end(Thread.currentThread());
    }
  }

  /** Says whether there were edits and then a pause, before the deadline. */
  private static boolean awaitEdits(FolderStamp stamp, long pauseMillis, long deadline)
      throws IOException, InterruptedException {
    WatchService edits = FileSystems.getDefault().newWatchService();
    try {
      for (Path folder : stamp.folders()) {
        folder.register(edits, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY);
      }
      WatchKey edited =
          stamp.holds()
              ? edits.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
              : edits.poll(pauseMillis, TimeUnit.MILLISECONDS);
      while (edited != null && deadline - System.nanoTime() > 0) {
        edited.pollEvents();
        edited.reset();
        edited = edits.poll(pauseMillis, TimeUnit.MILLISECONDS);
      }
      return deadline - System.nanoTime() > 0;
    } catch (InterruptedException ended) {
      // Closing is work for the kernel, which should not compete with the prompt's own check.
      Thread.sleep(PAUSE_STEP_MILLIS);
      throw ended;
    } finally {
      edits.close();
    }
  }
}
