package dev.stayline.ground.tmux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.process.Executables;
import dev.stayline.ground.process.ProcessFamily;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.Chain;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A private tmux server, with a window for each terminal, which is known by that window's name.
 * Thread-safe, and only its static methods block.
 */
public final class Tmux implements AutoCloseable {
  public static final String REMEDY =
      "Install it with `sudo apt install tmux`, `sudo dnf install tmux` or `brew install tmux`";

  /** It is named from its folder, whose whole path may be too long for a socket. */
  private static final String SOCKET = "tmux.sock";

  private static final int KEYS_AT_ONCE = 512;
  private static final String PANE =
      "'#{window_name} #{pane_id} #{pane_pid} #{pane_dead} #{pane_dead_status} #{pane_dead_signal}'";

  /** Is told on the connection's thread, and must not block. */
  public interface Listener {
    void output(String paneId, byte[] bytes);

    void somethingDied();
  }

  /**
   * A window's one pane.
   *
   * @param exitCode as a shell would give it, once its program has ended
   */
  public record Pane(String name, String id, long pid, @Nullable Integer exitCode) {}

  private final ControlClient client;

  private Tmux(ControlClient client) {
    this.client = client;
  }

  public static Optional<Path> program(String searchPath) {
    return Executables.pinned("tmux", searchPath);
  }

  /** With {@code start}, it starts the server if none runs. */
  public static Tmux attach(String searchPath, Path folder, boolean start, Listener listener)
      throws IOException {
    Path program =
        program(searchPath)
            .orElseThrow(() ->
                ErrorCode.TERMINAL_UNAVAILABLE.because(
                    "Terminals need tmux, which the gateway's machine lacks. %s", REMEDY));
    Path settings = folder.resolve("tmux.conf");
    try (InputStream own = requireNonNull(Tmux.class.getResourceAsStream("tmux.conf"))) {
      Files.write(settings, own.readAllBytes());
    }
    List<String> command =
        new ArrayList<>(
            List.of(program.toString(), "-u", "-S", SOCKET, "-f", settings.toString(), "-C"));
    // A session needs a window that stays.
    command.addAll(
        start
            ? List.of("new-session", "-A", "-s", "stayline", "-n", "idle", "cat", "-")
            : List.of("attach-session", "-t", "stayline"));
    ControlClient client =
        new ControlClient(
            command, folder, familyIn(folder).marker(), line -> dispatch(line, listener));
    try {
      answerOf(client.attached());
      // For the deaths that tmux misses: see panes().
      answerOf(client.run(List.of("refresh-client -B 'dead:%*:#{pane_dead}'")));
    } catch (StaylineException e) {
      client.close();
      throw e;
    }
    return new Tmux(client);
  }

  /** Waits for a command's result. */
  public static <T> T answerOf(CompletableFuture<T> command) {
    try {
      return command.orTimeout(20, TimeUnit.SECONDS).join();
    } catch (CompletionException e) {
      throw StaylineException.in(e)
          .orElse(ErrorCode.TIMEOUT.because("The terminals' tmux server does not answer"));
    }
  }

  /** Ends the server that keeps its files in a folder, and its clients. Blocks. */
  public static void endServer(Path folder) throws IOException, InterruptedException {
    Path socket = folder.resolve(SOCKET);
    if (Files.exists(socket)) {
      Optional<Path> program = program(System.getenv().getOrDefault("PATH", ""));
      if (program.isPresent()) {
        new ProcessBuilder(program.get().toString(), "-S", SOCKET, "kill-server")
            .directory(folder.toFile())
            .start()
            .waitFor(5, TimeUnit.SECONDS);
      }
      // Where there is no /proc, the first has to do. Only the second waits for the end.
      ProcessFamily.hangUp(List.of(familyIn(folder)));
      Files.deleteIfExists(socket);
    }
  }

  private static ProcessFamily familyIn(Path folder) {
    return new ProcessFamily(Chain.hash(folder.toString()).substring(0, 32), Optional.empty());
  }

  private static void dispatch(String line, Listener listener) {
    if (line.startsWith("%output ")) {
      int start = line.indexOf(' ', "%output ".length()) + 1;
      ByteArrayOutputStream bytes = new ByteArrayOutputStream(line.length());
      for (int at = start; at < line.length(); at += line.charAt(at) == '\\' ? 4 : 1) {
        bytes.write(
            line.charAt(at) == '\\' ? Integer.parseInt(line, at + 1, at + 4, 8) : line.charAt(at));
      }
      listener.output(line.substring("%output ".length(), start - 1), bytes.toByteArray());
    } else if (line.startsWith("%window-renamed ") || line.matches("%subscription-changed .* 1")) {
      listener.somethingDied();
    }
  }

  /** Completes when the connection is over, whether or not the server is. */
  public CompletableFuture<None> ended() {
    return client.ended();
  }

  /**
   * A tmux that keeps login records can miss a program's exit while it updates them. The end of any
   * other child makes it look again, and the listener is then told.
   */
  public CompletableFuture<List<Pane>> panes() {
    return client
        .run(List.of("list-panes -s -F " + PANE, "run-shell -b true"))
        .thenApply(printed -> printed.getFirst().stream().map(Tmux::paneOf).toList());
  }

  private static Pane paneOf(String line) {
    String[] field = line.split(" ", -1);
    Integer exitCode = null;
    if (field[3].equals("1") && field[4].matches("\\d+")) {
      exitCode = Integer.parseInt(field[4]);
    } else if (field[3].equals("1") && !field[5].isEmpty()) {
      exitCode = 128 + (field[5].matches("\\d+") ? Integer.parseInt(field[5]) : 0);
    }
    return new Pane(field[0], field[1], Long.parseLong(field[2]), exitCode);
  }

  /** Runs a script, which gets nothing of the server's environment. */
  public CompletableFuture<Pane> open(String name, Path script, int columns, int rows) {
    return client
        .run(
            List.of(
                "new-window -d -P -F %s -n %s /usr/bin/env -i /bin/sh %s"
                    .formatted(PANE, name, ControlClient.quoted(script.toString())),
                resizing(name, columns, rows)))
        .thenApply(printed -> paneOf(printed.getFirst().getFirst()));
  }

  private static String resizing(String name, int columns, int rows) {
    return "resize-window -t :=" + name + " -x " + columns + " -y " + rows;
  }

  public CompletableFuture<None> resize(Pane pane, int columns, int rows) {
    return run(List.of(resizing(pane.name(), columns, rows)));
  }

  public CompletableFuture<None> type(Pane pane, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    List<String> commands = new ArrayList<>();
    for (int at = 0; at < bytes.length; at += KEYS_AT_ONCE) {
      commands.add(
          "send-keys -H -t "
              + pane.id()
              + " "
              + HexFormat.ofDelimiter(" ")
                  .formatHex(bytes, at, Math.min(bytes.length, at + KEYS_AT_ONCE)));
    }
    return run(commands);
  }

  /** Marks it as pasted if the program has asked for that. The text cannot end that mark. */
  public CompletableFuture<None> paste(Pane pane, String text) {
    String plain = text.replace("\r\n", "\n").replaceAll("[\\p{Cc}&&[^\t\n\r]]", "");
    return run(
        plain.isEmpty()
            ? List.of()
            : List.of(
                "set-buffer -b pasted -- " + ControlClient.quoted(plain),
                "paste-buffer -p -d -b pasted -t " + pane.id()));
  }

  /** Stops the reports of a pane's output, until its next {@link #picture}. Its program goes on. */
  public CompletableFuture<None> mute(Pane pane) {
    return run(List.of("refresh-client -A '%s:pause'".formatted(pane.id())));
  }

  /**
   * Gives a pane's picture to {@code taker}, after all output that is in it and before any other.
   */
  public <T> CompletableFuture<T> picture(
      Pane pane, boolean scrollback, Function<PaneSnapshot, T> taker) {
    List<String> commands = new ArrayList<>(PaneSnapshot.commands(pane.id(), scrollback));
    commands.add("refresh-client -A '%s:continue'".formatted(pane.id()));
    return client.run(commands, printed -> taker.apply(PaneSnapshot.of(printed, scrollback)));
  }

  /** Returns the scrollback and the screen as plain text. */
  public CompletableFuture<String> text(Pane pane) {
    return client
        .run(List.of("capture-pane -p -J -S - -t " + pane.id()))
        .thenApply(printed ->
            PaneSnapshot.decoded(String.join("\n", printed.getFirst()))
                .lines()
                .map(String::stripTrailing)
                .collect(joining("\n"))
                .stripTrailing());
  }

  public CompletableFuture<None> remove(Pane pane) {
    return run(List.of("kill-window -t " + pane.id()));
  }

  private CompletableFuture<None> run(List<String> commands) {
    return commands.isEmpty()
        ? completedFuture(None.NONE)
        : client.run(commands).thenApply(_ -> None.NONE);
  }

  @Override
  public void close() throws IOException {
    client.close();
  }
}
