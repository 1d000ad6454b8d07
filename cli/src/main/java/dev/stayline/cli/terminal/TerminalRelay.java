package dev.stayline.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.client.Connection;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.terminal.TerminalOperations;
import dev.stayline.feature.terminal.TerminalOperations.FollowTerminal;
import dev.stayline.feature.terminal.TerminalOperations.ResizeTerminal;
import dev.stayline.feature.terminal.TerminalOperations.TerminalOutput;
import dev.stayline.feature.terminal.TerminalOperations.WriteTerminal;
import dev.stayline.ground.tmux.PaneSnapshot;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IORunnable;
import org.jline.terminal.Attributes;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.NonBlockingReader;

/** Joins this process's terminal to one of the gateway's, through any reconnection. */
public final class TerminalRelay {
  private static final char DETACH = 0x1d;

  /** Pastes are always marked here, since only tmux knows whether the program wants that. */
  private static final String MARK_PASTES = "\033[?2004h";

  private static final String PASTE_START = "\033[200~";
  private static final String PASTE_END = "\033[201~";

  private final ClientCommand command;
  private final String terminalId;
  private final boolean mayType;
  private final CompletableFuture<Optional<TerminalOutput>> over = new CompletableFuture<>();

  /** Whether the size is this terminal's, and not another viewer's. */
  private volatile boolean fits;

  /** Belongs to the thread that draws, until that is over. */
  private boolean onAlternateScreen;

  public TerminalRelay(ClientCommand command, String terminalId, boolean mayType) {
    this.command = command;
    this.terminalId = terminalId;
    this.mayType = mayType;
  }

  /** Returns its exit status, or nothing if the user has detached. */
  public Optional<Integer> run() throws IOException {
    Optional<TerminalOutput> last;
    try (Terminal own =
        TerminalBuilder.builder().system(true).encoding(UTF_8).graphemeCluster(false).build()) {
      Attributes before = own.enterRawMode();
      Attributes raw = own.getAttributes();
      raw.setLocalFlag(Attributes.LocalFlag.ISIG, false);
      raw.setOutputFlag(Attributes.OutputFlag.OPOST, false);
      own.setAttributes(raw);
      own.handle(Terminal.Signal.WINCH, _ -> resize(own));
      resize(own);
      // What the user had on the screen moves up, and is not drawn over.
      own.writer().print("\r\n".repeat(own.getHeight()));
      Thread.ofPlatform().daemon().start(() -> guarded(() -> readKeys(own)));
      Thread.ofPlatform().daemon().start(() -> guarded(() -> draw(own)));
      try {
        last = StaylineClient.waitFor(over);
      } finally {
        synchronized (this) {
          own.writer()
              .print(
                  (onAlternateScreen ? PaneSnapshot.MAIN_SCREEN : "")
                      + PaneSnapshot.PLAIN_MODES
                      + "\r\n");
          own.flush();
        }
        own.setAttributes(before);
      }
    }
    last.ifPresent(end ->
        command.io.note(
            end.exitCode() == null
                ? "This terminal was lost, as at a reboot."
                : "The terminal has ended with status %d.".formatted(end.exitCode())));
    return last.map(end -> requireNonNullElse(end.exitCode(), 1));
  }

  private void guarded(IORunnable work) {
    try {
      work.run();
    } catch (IOException | RuntimeException e) {
      over.completeExceptionally(e);
    }
  }

  private void resize(Terminal own) {
    if (mayType && own.getWidth() > 0) {
      fits = true;
      var _ =
          command
              .client()
              .insist(
                  TerminalOperations.RESIZE,
                  new ResizeTerminal(
                      terminalId,
                      Math.clamp(own.getWidth(), 2, TerminalOperations.MAX_COLUMNS),
                      Math.clamp(own.getHeight(), 2, TerminalOperations.MAX_ROWS)));
    }
  }

  private void draw(Terminal own) {
    for (String cursor = null; ; ) {
      // The user's own scrollback keeps what has been shown once.
      TerminalOutput output =
          command.ask(
              TerminalOperations.FOLLOW, new FollowTerminal(terminalId, cursor, cursor != null));
      cursor = output.cursor();
      if (output.columns() != null) {
        fits = output.columns() == own.getWidth() && Objects.equals(output.rows(), own.getHeight());
      }
      synchronized (this) {
        if (over.isDone()) {
          return;
        }
        int entered = output.text().lastIndexOf(PaneSnapshot.ALTERNATE_SCREEN);
        int left = output.text().lastIndexOf(PaneSnapshot.MAIN_SCREEN);
        onAlternateScreen = entered == left ? onAlternateScreen : entered > left;
        own.writer().print(output.text() + (output.text().contains("2004") ? MARK_PASTES : ""));
        own.flush();
      }
      if (output.ended()) {
        over.complete(Optional.of(output));
        return;
      }
    }
  }

  private void readKeys(Terminal own) throws IOException {
    NonBlockingReader keys = own.reader();
    for (int key = 0; key >= 0 && key != DETACH; ) {
      StringBuilder typed = new StringBuilder();
      boolean pasting = false;
      for (key = keys.read(); key >= 0 && key != DETACH; key = keys.read()) {
        typed.append((char) key);
        String end = typed.substring(Math.max(0, typed.length() - PASTE_START.length()));
        pasting = end.equals(PASTE_START) || (pasting && !end.equals(PASTE_END));
        if (!Character.isHighSurrogate((char) key) && keys.peek(pasting ? 1000 : 1) < 0) {
          break;
        }
      }
      if (mayType && !typed.isEmpty()) {
        if (!fits) {
          resize(own);
        }
        type(typed.toString());
      }
    }
    over.complete(Optional.empty());
  }

  /** Keys that meet no connection are dropped. Nobody can tell what they would do later. */
  private void type(String text) {
    CompletableFuture<Connection> connection = command.client().connection();
    if (connection.state() == Future.State.SUCCESS) {
      for (String part :
          text.split(
              "(?=" + Pattern.quote(PASTE_START) + ")|(?<=" + Pattern.quote(PASTE_END) + ")", 0)) {
        boolean pasted = part.startsWith(PASTE_START);
        var _ =
            connection
                .resultNow()
                .call(
                    TerminalOperations.WRITE,
                    new WriteTerminal(
                        terminalId, part.replace(PASTE_START, "").replace(PASTE_END, ""), pasted));
      }
    }
  }
}
