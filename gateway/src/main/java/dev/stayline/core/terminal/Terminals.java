package dev.stayline.core.terminal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.core.session.Sessions;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.ProcessFamily;
import dev.stayline.ground.process.RunningSandbox;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.ground.tmux.Tmux;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This host's terminals. The tmux server runs for as long as there is one, and closing this leaves
 * them all running. Thread-safe.
 */
public final class Terminals implements AutoCloseable, Tmux.Listener {
  private static final Logger LOG = System.getLogger(Terminals.class.getName());

  private final Home home;
  private final Path root;
  private final String searchPath;
  private final Limits limits;
  private final ExecutorService upkeep =
      Executors.newSingleThreadExecutor(Thread.ofVirtual().name("terminals").factory());
  private final ExecutorService looks =
      Executors.newSingleThreadExecutor(Thread.ofVirtual().name("terminal-walls").factory());
  private final TerminalWalls.Keeper keeper;
  private final Map<String, Terminal> all = new ConcurrentHashMap<>();
  private final List<Consumer<TerminalRecord>> endListeners = new CopyOnWriteArrayList<>();

  /** Guarded by this. */
  private @Nullable Tmux tmux;

  public Terminals(
      Home home, String searchPath, Limits limits, Sandbox sandbox, Sessions sessions) {
    this.home = home;
    this.searchPath = searchPath;
    this.limits = limits;
    root = rootOf(home);
    keeper =
        new TerminalWalls.Keeper(
            sandbox,
            looks,
            (sessionId, text) -> {
              var _ = sessions.record(sessionId, List.of(new EventData.SessionNotice(text)), null);
            });
  }

  private static Path rootOf(Home home) {
    return Walls.real(home.path(HomeEntry.TERMINALS));
  }

  public boolean hasTmux() {
    return Tmux.program(searchPath).isPresent();
  }

  /** The listener is told of each program's exit, and must not block. */
  public void onExit(Consumer<TerminalRecord> listener) {
    endListeners.add(listener);
  }

  /** Takes up those that an earlier gateway has left. Blocks. */
  public synchronized void adopt() throws IOException {
    for (TerminalFolder folder : foldersIn(root)) {
      folder
          .read()
          .ifPresent(record -> all.put(record.terminalId(), new Terminal(folder, record, keeper)));
    }
    refresh();
    all.values().forEach(terminal -> terminal.walls.adopted());
  }

  private static List<TerminalFolder> foldersIn(Path root) throws IOException {
    return Trees.children(root).stream()
        .filter(Files::isDirectory)
        .map(TerminalFolder::new)
        .toList();
  }

  /** Called each second. */
  public void tick() {
    all.values().forEach(terminal -> terminal.walls.tick());
  }

  /** Returns them oldest first. */
  public List<Terminal> matching(Predicate<TerminalRecord> which) {
    return all.values().stream()
        .filter(terminal -> which.test(terminal.record()))
        .sorted(Comparator.comparing(terminal -> Instant.parse(terminal.record().openedAt())))
        .toList();
  }

  public List<Terminal> of(String sessionId) {
    return matching(record -> record.login() == null && record.sessionId().equals(sessionId));
  }

  public Optional<Terminal> find(String terminalId) {
    return Optional.ofNullable(all.get(terminalId));
  }

  /** Blocks. */
  public synchronized Terminal open(TerminalRecord record, Launch launch, int columns, int rows)
      throws IOException, InterruptedException {
    if (all.size() >= limits.amount(Limit.TERMINALS)) {
      throw ErrorCode.QUEUE_FULL.because(
          "This host is at its limit terminals, %d. Close one, and try again",
          limits.amount(Limit.TERMINALS));
    }
    if (!Files.isDirectory(launch.cwd())) {
      throw ErrorCode.NOT_FOUND.because("The session's folder, %s, is gone", launch.cwd());
    }
    Tmux server = connect(true);
    Terminal terminal =
        new Terminal(new TerminalFolder(root.resolve(record.name())), record, keeper);
    try {
      terminal.save(record);
      Path script = terminal.folder.writeScript(launch, searchPath);
      found(terminal, server, Tmux.answerOf(server.open(record.name(), script, columns, rows)));
      all.put(record.terminalId(), terminal);
      return terminal;
    } catch (IOException | RuntimeException e) {
      end(List.of(terminal));
      throw e;
    }
  }

  private Tmux connect(boolean start) throws IOException {
    if (tmux == null || tmux.ended().isDone()) {
      tmux = Tmux.attach(searchPath, Files.createDirectories(root), start, this);
      var _ = tmux.ended().thenRun(this::somethingDied);
    }
    return tmux;
  }

  private void found(Terminal terminal, Tmux server, Tmux.Pane pane) throws IOException {
    if (terminal.found(server, pane)) {
      endListeners.forEach(listener -> listener.accept(terminal.record()));
    }
  }

  @Override
  public void output(String paneId, byte[] bytes) {
    all.values().forEach(terminal -> terminal.output(paneId, bytes));
  }

  @Override
  public void somethingDied() {
    var _ = completedFuture(None.NONE).thenRunAsync(this::refresh, upkeep);
  }

  /** Asks the server what has become of each. */
  private synchronized void refresh() {
    Map<String, Terminal> unseen = new HashMap<>();
    all.values().forEach(terminal -> unseen.put(terminal.record().name(), terminal));
    if (unseen.isEmpty() || upkeep.isShutdown()) {
      return;
    }
    try {
      Tmux server = connect(false);
      for (Tmux.Pane pane : Tmux.answerOf(server.panes())) {
        Terminal terminal = unseen.remove(pane.name());
        if (terminal != null) {
          found(terminal, server, pane);
        }
      }
    } catch (IOException e) {
      LOG.log(Level.WARNING, "The terminals cannot be brought up to date: {0}", e.getMessage());
      return;
    } catch (StaylineException e) {
      if (e.is(ErrorCode.TIMEOUT)) {
        somethingDied(); // A slow server is no dead one, so it is asked again.
        return;
      }
      LOG.log(Level.INFO, "The terminals have ended. {0}", e.getMessage());
    }
    unseen.values().forEach(Terminal::lose);
  }

  /** Blocks. */
  public synchronized void share(Terminal terminal, boolean shared) throws IOException {
    if (all.containsValue(terminal)) {
      terminal.save(terminal.record().with(shared, terminal.record().exitCode()));
    }
  }

  /** Ends terminals, with all that they have started. Blocks. */
  public None end(List<Terminal> ending) throws IOException, InterruptedException {
    if (!ending.isEmpty()) {
      ProcessFamily.hangUp(ending.stream().map(Terminal::family).toList());
      ending.forEach(terminal -> terminal.walls.lastLook().join());
      forget(ending);
    }
    return None.NONE;
  }

  private synchronized void forget(List<Terminal> ended) throws IOException, InterruptedException {
    for (Terminal terminal : ended) {
      all.remove(terminal.record().terminalId());
      terminal.remove().join();
      Trees.delete(terminal.folder.path());
    }
    if (all.isEmpty()) {
      Tmux.endServer(rootOf(home));
      if (tmux != null) {
        tmux.close();
        tmux = null;
      }
    }
  }

  /** Finds the confined terminals, with or without a gateway. Blocks. */
  public static List<RunningSandbox> sandboxesIn(Home home) throws IOException {
    return foldersIn(rootOf(home)).stream()
        .flatMap(folder ->
            Guards.read(folder.walls()).stream()
                .map(guards -> new RunningSandbox(guards, folder.family(Optional.empty()))))
        .toList();
  }

  /** Ends every terminal while no gateway runs. Blocks. */
  public static void endAll(Home home) throws IOException, InterruptedException {
    for (TerminalFolder folder : foldersIn(rootOf(home))) {
      ProcessFamily.hangUp(List.of(folder.family(Optional.empty())));
      Trees.delete(folder.path());
    }
    Tmux.endServer(rootOf(home));
  }

  @Override
  public synchronized void close() throws IOException {
    upkeep.shutdown();
    looks.shutdown();
    if (tmux != null) {
      tmux.close();
    }
  }
}
