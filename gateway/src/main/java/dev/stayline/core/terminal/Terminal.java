package dev.stayline.core.terminal;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.ground.process.ProcessFamily;
import dev.stayline.ground.tmux.Tmux;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One terminal. Thread-safe, and no public method blocks. */
public final class Terminal {
  /** Its pane, through the present connection to the server. */
  private record Live(
      Tmux tmux, Tmux.Pane pane, Broadcast broadcast, Optional<ProcessHandle> first) {}

  final TerminalFolder folder;
  final TerminalWalls walls;
  private volatile TerminalRecord record;
  private volatile @Nullable Live live;

  /** Keeps what is typed in its order. Guarded by this. */
  private CompletableFuture<None> typed = completedFuture(None.NONE);

  Terminal(TerminalFolder folder, TerminalRecord record, TerminalWalls.Keeper keeper) {
    this.folder = folder;
    this.record = record;
    walls = new TerminalWalls(record.sessionId(), folder.walls(), this::family, keeper);
  }

  public TerminalRecord record() {
    return record;
  }

  /** One that has ended with no exit code was lost with its server, and so was its screen. */
  public boolean hasEnded() {
    return live == null || record.exitCode() != null;
  }

  public ProcessFamily family() {
    Live now = live;
    return folder.family(now == null ? Optional.empty() : now.first());
  }

  /** Takes what the server says of it, and says whether that is news of its end. Blocks. */
  boolean found(Tmux tmux, Tmux.Pane pane) throws IOException {
    Live before = live;
    Live now =
        before != null && before.tmux().equals(tmux)
            ? before
            : new Live(
                tmux,
                pane,
                new Broadcast(tmux, pane),
                pane.exitCode() == null ? ProcessHandle.of(pane.pid()) : Optional.empty());
    live = now;
    if (before != null && !before.equals(now)) {
      before.broadcast().redraw();
    }
    if (pane.exitCode() == null || record.exitCode() != null) {
      return false;
    }
    save(record.with(record.shared(), pane.exitCode()));
    now.broadcast().redraw();
    return true;
  }

  /** Notes that the server no longer has it. */
  void lose() {
    Live before = live;
    live = null;
    if (before != null) {
      before.broadcast().redraw();
    }
  }

  /** Takes it off the server, if it is still there. */
  CompletableFuture<None> remove() {
    Live before = live;
    lose();
    return before == null
        ? completedFuture(None.NONE)
        : before.tmux().remove(before.pane()).exceptionally(_ -> None.NONE);
  }

  /** Blocks. */
  void save(TerminalRecord changed) throws IOException {
    folder.save(changed);
    record = changed;
  }

  void output(String paneId, byte[] bytes) {
    Live now = live;
    if (now != null && now.pane().id().equals(paneId)) {
      var _ = walls.inUse();
      now.broadcast().output(bytes);
    }
  }

  public synchronized CompletableFuture<None> write(String text, boolean paste) {
    Live now = running();
    // The next write waits until tmux has been sent this one, and not until tmux has answered.
    CompletableFuture<None> sent = new CompletableFuture<>();
    CompletableFuture<None> earlier = typed;
    typed = sent;
    return earlier
        .thenCompose(_ -> walls.inUse())
        .thenCompose(_ -> {
          CompletableFuture<None> taken =
              paste ? now.tmux().paste(now.pane(), text) : now.tmux().type(now.pane(), text);
          sent.complete(None.NONE);
          return taken;
        })
        .whenComplete((_, _) -> sent.complete(None.NONE));
  }

  public CompletableFuture<None> resize(int columns, int rows) {
    Live now = live;
    return now == null
        ? completedFuture(None.NONE)
        : now.tmux()
            .resize(now.pane(), columns, rows)
            .whenComplete((_, _) -> now.broadcast().redraw());
  }

  public CompletableFuture<String> text() {
    Live now = live;
    return now == null ? completedFuture("") : now.tmux().text(now.pane());
  }

  /** Once it has ended, it always gives its last picture. */
  public CompletableFuture<Broadcast.Frame> follow(@Nullable String cursor, boolean scrollback) {
    Live now = live;
    Broadcast.Frame nothing = new Broadcast.Frame("", "", null);
    return now == null
        ? completedFuture(nothing)
        : now.broadcast()
            .after(hasEnded() ? null : cursor, scrollback)
            .exceptionallyCompose(
                failure -> now.equals(live) ? failedFuture(failure) : completedFuture(nothing));
  }

  private Live running() {
    Live now = live;
    if (now == null || hasEnded()) {
      throw ErrorCode.TERMINAL_ENDED.because(
          "This terminal has ended%s. Open another",
          record.exitCode() == null ? "" : " with status " + record.exitCode());
    }
    return now;
  }
}
