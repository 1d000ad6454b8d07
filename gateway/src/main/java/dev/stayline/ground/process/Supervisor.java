package dev.stayline.ground.process;

import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.sandbox.Confined;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ProcessOperations.Footprint;
import java.io.File;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Launches shims and follows their spools, with a fixed number of threads however many there are.
 * Closing it leaves the processes running.
 */
public final class Supervisor implements Processes, AutoCloseable {
  private static final Logger LOG = System.getLogger(Supervisor.class.getName());
  private static final Duration CHECK_EVERY = Duration.ofSeconds(1);
  private static final Duration POLL_EVERY = Duration.ofMillis(20);

  /** A spool that has failed at every attempt for so long is given up, and its agent is ended. */
  private static final Duration GIVE_UP_AFTER = Duration.ofMinutes(1);

  /** Work that waits on processes. */
  interface BackgroundTask {
    void run() throws IOException, InterruptedException;
  }

  private final Path root;
  private final long maxUnreadBytes;
  private final WatchService watcher;
  private final ThreadHealth.Watched watcherThread;
  private final Map<WatchKey, FileSpool> watched = new ConcurrentHashMap<>();

  private final Map<WatchKey, FileSpool> watchedHooks = new ConcurrentHashMap<>();

  /** Spools that the system cannot watch promptly, each with the task that polls it. */
  private final Map<FileSpool, Future<?>> polled = new ConcurrentHashMap<>();

  private final Map<SpoolFolder, OutputValve> valves = new ConcurrentHashMap<>();
  private final Map<SpoolFolder, SpoolFaults> faults = new ConcurrentHashMap<>();
  private final Duration giveUpAfter;

  /** Spools that are finished with and could not be cleared away. Each check tries again. */
  private final Set<SpoolFolder> leftovers = ConcurrentHashMap.newKeySet();

  private final ScheduledExecutorService timer = ThreadHealth.timer("spool-checks");
  private final ExecutorService background = Executors.newVirtualThreadPerTaskExecutor();

  private final AtomicInteger launching = new AtomicInteger();
  private volatile int capacity = Integer.MAX_VALUE;

  /** An agent is held back while more than {@code maxUnreadBytes} of its output wait. */
  public Supervisor(Path root, long maxUnreadBytes) throws IOException {
    this(root, maxUnreadBytes, GIVE_UP_AFTER);
  }

  Supervisor(Path root, long maxUnreadBytes, Duration giveUpAfter) throws IOException {
    this.giveUpAfter = giveUpAfter;
    this.maxUnreadBytes = maxUnreadBytes;
    this.root = Files.createDirectories(root);
    watcher = root.getFileSystem().newWatchService();
    watcherThread =
        ThreadHealth.start(
            Thread.ofPlatform().name("spool-watcher").daemon().unstarted(this::watch));
    var _ =
        timer.scheduleWithFixedDelay(
            this::checkAll, CHECK_EVERY.toMillis(), CHECK_EVERY.toMillis(), TimeUnit.MILLISECONDS);
  }

  @Override
  public boolean wasLaunched(String processId) {
    return Files.exists(folderOf(processId).pidFile());
  }

  @Override
  public Spool launch(String processId, Launch launch, Runnable onChange) throws IOException {
    synchronized (launching) {
      requireRoom();
      launching.incrementAndGet();
    }
    try {
      return start(processId, launch, onChange);
    } finally {
      launching.decrementAndGet();
    }
  }

  /** Sets how many processes may run. Those that are running already are left alone. */
  public void limitTo(int processes) {
    capacity = processes;
  }

  public int capacity() {
    return capacity;
  }

  public int running() {
    return watched.size() + polled.size();
  }

  @Override
  public Spool launchScript(String processId, Launch launch, Runnable onChange) throws IOException {
    return start(processId, launch, onChange);
  }

  @Override
  public int room() {
    return capacity - running() - launching.get();
  }

  private void requireRoom() {
    if (room() <= 0) {
      throw ErrorCode.TOO_MANY_AGENTS.because(
          "This host is at its limit running_agents, %d. Free one with `stayline sleep` or `stayline close`, and try again",
          capacity);
    }
  }

  private Spool start(String processId, Launch launch, Runnable onChange) throws IOException {
    SpoolFolder folder = folderOf(processId);
    ProcessBuilder shim =
        new ProcessBuilder(launch.command())
            .directory(launch.cwd().toFile())
            .redirectInput(new File("/dev/null"))
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.appendTo(folder.stderr().toFile()));
    shim.environment().putAll(launch.env());
    shim.environment().put(ProcessTree.MARKER, folder.marker());
    try {
      folder.prepare();
      if (launch.hookFiles() != null) {
        folder.hook().prepare(launch.hookFiles());
      }
      if (!OutputValve.reserve(folder, 0)) {
        throw new IOException("the disk of %s is full".formatted(root));
      }
      if (launch.confined() != null) {
        Confined confined = launch.confined().reaching(folder.openToItsProcess());
        Guards.begin(folder.walls(), confined);
        confined.applyTo(shim);
      }
      // The shim stays outside the walls.
      shim.command(
              Stream.of(
                      Executables.detaching(),
                      List.of("/bin/sh", folder.shim().toString()),
                      shim.command())
                  .flatMap(List::stream)
                  .toList())
          .start();
    } catch (IOException e) {
      // Not retried later, since the same process may be launched again.
      run(() -> Trees.delete(folder.path()));
      throw e;
    }
    return adopt(processId, onChange);
  }

  @Override
  public Spool adopt(String processId, Runnable onChange) {
    SpoolFolder folder = folderOf(processId);
    OutputValve valve =
        valves.computeIfAbsent(folder, _ -> new OutputValve(folder, maxUnreadBytes));
    FileSpool spool =
        new FileSpool(
            folder,
            valve,
            faults.computeIfAbsent(folder, _ -> new SpoolFaults(giveUpAfter)),
            onChange,
            this);
    if (!startWatching(spool)) {
      polled.put(
          spool,
          timer.scheduleWithFixedDelay(
              spool::anythingChanged, 0, POLL_EVERY.toMillis(), TimeUnit.MILLISECONDS));
    }
    spool.checkAlive();
    return spool;
  }

  private boolean startWatching(FileSpool spool) {
    if (watcher.getClass().getSimpleName().startsWith("Polling")) {
      return false; // As on macOS, where the JDK looks only every few seconds.
    }
    try {
      watched.put(
          spool.folder().path().register(watcher, StandardWatchEventKinds.ENTRY_MODIFY), spool);
      Path hook = spool.folder().hook().inbox();
      if (Files.isDirectory(hook)) {
        watchedHooks.put(
            hook.register(
                watcher,
                StandardWatchEventKinds.ENTRY_CREATE,
                StandardWatchEventKinds.ENTRY_DELETE),
            spool);
      }
      return true;
    } catch (IOException outOfWatchesOrBroken) {
      forget(spool);
      return false;
    }
  }

  @Override
  public HookFolder hookOf(String processId) {
    return folderOf(processId).hook();
  }

  @Override
  public Optional<Guards> guardsOf(String processId) {
    return Guards.read(folderOf(processId).walls());
  }

  @Override
  public Optional<Long> pidInsideSandbox(String processId) {
    return familyOf(processId).pidInsideSandbox();
  }

  /** Blocks. */
  public ProcessFamily familyOf(String processId) {
    return familyOf(folderOf(processId));
  }

  private static ProcessFamily familyOf(SpoolFolder folder) {
    return new ProcessFamily(folder.marker(), new Shim(folder).running());
  }

  @Override
  public boolean hasJobs(String processId, long sinceWallMillis) {
    return BackgroundJobs.anyOf(folderOf(processId), sinceWallMillis);
  }

  @Override
  public void clearAllBut(Set<String> processIds) throws IOException {
    for (SpoolFolder folder : folders(root)) {
      if (!processIds.contains(folder.processId())) {
        clear(folder.processId());
      }
    }
  }

  @Override
  public void clear(String processId) {
    SpoolFolder folder = folderOf(processId);
    Optional.ofNullable(valves.get(folder)).ifPresent(OutputValve::retire);
    inBackground(() -> {
      try {
        ProcessTree.end(folder, false);
        delete(folder);
      } catch (IOException e) {
        leaveOver(folder, e);
      }
    });
  }

  /**
   * Ends every process under {@code root} while no gateway runs. Their spools stay, for the next
   * gateway to record what they hold.
   *
   * @return how many were running
   */
  public static int endAll(Path root) throws IOException {
    List<SpoolFolder> folders = folders(root);
    int running =
        (int) folders.stream().filter(folder -> new Shim(folder).running().isPresent()).count();
    try (ExecutorService each = Executors.newVirtualThreadPerTaskExecutor()) {
      folders.forEach(folder -> each.execute(() -> run(() -> ProcessTree.end(folder, true))));
    }
    return running;
  }

  /** Finds the confined processes under {@code root}, with or without a gateway. Blocks. */
  public static List<RunningSandbox> sandboxesIn(Path root) throws IOException {
    return folders(root).stream()
        .flatMap(folder ->
            Guards.read(folder.walls()).stream()
                .map(guards -> new RunningSandbox(guards, familyOf(folder))))
        .toList();
  }

  /** Measures those of these processes that are running. Blocks. */
  public Map<String, Footprint> measure(List<String> processIds) {
    ProcessTable table = ProcessTable.take();
    Map<String, Footprint> measured = new HashMap<>();
    processIds.forEach(id ->
        new Shim(folderOf(id))
            .running()
            .ifPresent(shim -> measured.put(id, table.footprintOf(shim))));
    return measured;
  }

  private static List<SpoolFolder> folders(Path root) throws IOException {
    return Trees.children(root).stream().map(SpoolFolder::new).toList();
  }

  private SpoolFolder folderOf(String processId) {
    return new SpoolFolder(root.resolve(processId));
  }

  void inBackground(BackgroundTask task) {
    try {
      background.execute(() -> run(task));
    } catch (RejectedExecutionException closed) {
      LOG.log(Level.DEBUG, "The next start takes this up again");
    }
  }

  private static void run(BackgroundTask task) {
    try {
      task.run();
    } catch (IOException e) {
      LOG.log(
          Level.WARNING, "A stray process or spool is left to the next start: {0}", e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void forget(FileSpool spool) {
    for (Map<WatchKey, FileSpool> keys : List.of(watched, watchedHooks)) {
      keys.forEach((key, its) -> {
        if (its.equals(spool)) {
          key.cancel();
          keys.remove(key);
        }
      });
    }
    Optional.ofNullable(polled.remove(spool)).ifPresent(poll -> poll.cancel(false));
  }

  void delete(SpoolFolder folder) {
    valves.remove(folder);
    faults.remove(folder);
    try {
      Trees.delete(folder.path());
    } catch (IOException e) {
      leaveOver(folder, e);
    }
  }

  private void leaveOver(SpoolFolder folder, IOException why) {
    if (leftovers.add(folder)) {
      LOG.log(Level.WARNING, "Cannot delete the spool {0} yet: {1}", folder.path(), why);
    }
  }

  private void watch() {
    try {
      while (true) {
        WatchKey key = watcher.take();
        ThreadHealth.survive(() -> dispatch(key));
      }
    } catch (ClosedWatchServiceException | InterruptedException closed) {
      LOG.log(Level.DEBUG, "No longer watching spools");
    }
  }

  private void dispatch(WatchKey key) {
    List<WatchEvent<?>> events = key.pollEvents();
    key.reset();
    Optional.ofNullable(watchedHooks.get(key)).ifPresent(FileSpool::anythingChanged);
    FileSpool spool = watched.get(key);
    if (spool != null) {
      events.forEach(event -> dispatch(event, spool));
    }
  }

  private static void dispatch(WatchEvent<?> event, FileSpool spool) {
    String file = String.valueOf(event.context());
    if (file.equals(SpoolFolder.EXIT)) {
      spool.checkAlive();
    } else if (file.equals(SpoolFolder.OUTPUT)
        || file.equals(SpoolFolder.STDERR)
        || event.kind().equals(StandardWatchEventKinds.OVERFLOW)) {
      spool.outputChanged();
    }
  }

  private List<FileSpool> followed() {
    return Stream.concat(watched.values().stream(), polled.keySet().stream()).toList();
  }

  private void checkAll() {
    for (FileSpool spool : followed()) {
      // A failure that was thrown on would end these checks for all spools.
      ThreadHealth.survive(() -> {
        spool.checkAlive();
        spool.freeSpace();
      });
    }
    valves.values().forEach(OutputValve::inspect);
    leftovers.removeIf(folder -> Files.notExists(folder.path()));
    leftovers.forEach(folder -> clear(folder.processId()));
  }

  @Override
  public void close() throws IOException {
    watcherThread.close();
    timer.shutdownNow();
    background.close();
    followed().forEach(FileSpool::release);
    watcher.close();
  }
}
