package dev.stayline.core.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.core.agent.Agents;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.feed.History;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.session.state.Folders;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.state.StartQueue;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.config.Prices;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.ground.git.snapshot.SessionWork;
import dev.stayline.ground.git.snapshot.TurnRecorder;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.Processes;
import dev.stayline.ground.process.Spool;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.MemoryStore;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GitOperations.Change;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Runs the production sessions and feeds on one thread, with a seed choosing what happens next. The
 * gateway can die between any two steps, and in the middle of any effect on a process. It can also
 * be stopped in an orderly way, with its agents.
 */
final class Simulation implements Time, Processes, Agents, Journal, Folders {
  private static final int MAX_STEPS = 100_000;
  private static final long SLOW_SURVEY_MILLIS = 5000;

  private static final class Crash extends Error {
    private static final long serialVersionUID = 1;
  }

  private record Timer(long at, FutureTask<?> task) {}

  private record Pending(Write write, CompletableFuture<None> synced) {}

  // What outlives a gateway.
  private final Random random;
  private final IntPredicate crashesAt;
  private final IntPredicate failsAt;
  private IntPredicate stopsAt = _ -> false;
  private final int version;
  private final boolean tracked;
  private final Store store = new MemoryStore();
  private final Map<String, SimulatedAgent> agents = new LinkedHashMap<>();
  private final SimulatedAgent.Diary diary = new SimulatedAgent.Diary();
  private final SimulatedClient client;
  private long now;
  private int ids;
  private int steps;
  private int orderlyStops;
  private Throwable failure;

  // What dies with it.
  private final List<Runnable> tasks = new ArrayList<>();
  private final Deque<Runnable> connection = new ArrayDeque<>();
  private final List<Timer> timers = new ArrayList<>();
  private final Deque<Pending> unwritten = new ArrayDeque<>();
  private final Deque<Runnable> unreported = new ArrayDeque<>();
  private Sessions sessions;
  private Feeds feeds;
  private CompletableFuture<None> halted;

  Simulation(long seed, IntPredicate crashesAt, IntPredicate failsAt) {
    this.random = new Random(seed);
    this.crashesAt = crashesAt;
    this.failsAt = failsAt;
    this.version = 1 + (int) (seed % 2);
    this.tracked = seed % 3 != 0;
    this.client = new SimulatedClient(this, random);
  }

  Simulation stoppingAt(IntPredicate when) {
    stopsAt = when;
    return this;
  }

  /** Runs the client's script to its end, checks the promises, and returns the number of steps. */
  int run() throws IOException {
    boot();
    for (boolean moved = true; moved; ) {
      try {
        effect();
        if (halted == null && stopsAt.test(steps)) {
          halted = sessions.halt("me");
        }
        moved = step();
        if (halted != null && halted.isDone()) {
          assertThat(agents.values())
              .as("no agent outlives the stop")
              .allMatch(agent -> agent.exit() != null);
          orderlyStops++;
          boot();
          moved = true;
        }
      } catch (Crash e) {
        boot();
      }
      if (failure != null) {
        throw new AssertionError(failure);
      }
      assertThat(steps).as("steps without an end").isLessThan(MAX_STEPS);
    }
    assertThat(client.isDone())
        .as("nothing can happen, yet the client waits after %s", client.stopReasons)
        .isTrue();
    checkPromises();
    return steps;
  }

  private void boot() throws IOException {
    List.of(tasks, connection, timers, unwritten, unreported).forEach(Collection::clear);
    agents.values().forEach(SimulatedAgent::gatewayDied);
    client.gatewayDied();
    halted = null;
    feeds = new Feeds(new History(store), tasks::add);
    sessions =
        new Sessions(
            new SessionEnvironment(
                this,
                () -> "id" + ++ids,
                Limits.STANDARD,
                Prices.NONE,
                this,
                new Policy(List.of(), store, this),
                UNSIGNED,
                store,
                this,
                this,
                new StartQueue(this, store, this),
                new NoSandbox(),
                this,
                feeds,
                tasks::add));
    sessions.reconcile();
  }

  @Override
  public boolean isTracked(PinnedFolder place) {
    return tracked;
  }

  @Override
  public CompletableFuture<EventData.TurnFiles> snapshot(String sessionId, PinnedFolder place) {
    return survey(() -> new EventData.TurnFiles(tree(), null));
  }

  @Override
  public CompletableFuture<Reverted> revert(
      String sessionId, PinnedFolder place, Reverts.Step step, SessionWork work) {
    throw new AssertionError("Nothing here rewinds files");
  }

  @Override
  public CompletableFuture<Recorded> record(
      String sessionId, PinnedFolder place, TurnRecorder.Turn turn, SessionWork work) {
    var changed =
        new FileDiff("a", null, Change.MODIFIED, false, 1, 1, null, null, null, null, null);
    return survey(() -> {
      if (!turn.before().equals(tree())) {
        fail(new AssertionError("A turn is credited with an edit made while the gateway stood"));
      }
      return new Recorded(
          tree(), turn.before(), tree(), new Diff(List.of(changed), false, List.of()), work);
    });
  }

  /** The user edits the folder during each orderly stop, and at no other time. */
  private String tree() {
    return "tree" + orderlyStops;
  }

  /** A survey takes a step of its own and dies with the gateway. Some are slow, and some fail. */
  private <T> CompletableFuture<T> survey(Supplier<T> result) {
    return CompletableFuture.supplyAsync(
        () -> {
          if (random.nextInt(8) == 0) {
            throw ErrorCode.TIMEOUT.because("slow");
          }
          return result.get();
        },
        task -> {
          if (random.nextInt(3) == 0) {
            var _ = schedule(task, SLOW_SURVEY_MILLIS);
          } else {
            tasks.add(task);
          }
        });
  }

  @Override
  public Path saveAttachment(String sessionId, String name, byte[] content) {
    throw new AssertionError("These prompts have no attachments");
  }

  /** Real signatures would take most of a simulation's time. */
  private static final Signer UNSIGNED =
      new Signer() {
        @Override
        public VerifyingKey publicKey() {
          return new VerifyingKey("");
        }

        @Override
        public String sign(String domain, byte[] message) {
          return "";
        }
      };

  private boolean step() {
    List<Runnable> possible = new ArrayList<>();
    if (!tasks.isEmpty()) {
      possible.add(() -> tasks.remove(random.nextInt(tasks.size())).run());
    }
    Stream.of(connection, unreported)
        .filter(queue -> !queue.isEmpty())
        .forEach(queue -> possible.add(() -> queue.remove().run()));
    if (!unwritten.isEmpty()) {
      possible.add(this::commit);
    }
    agents.values().stream()
        .filter(SimulatedAgent::canStep)
        .forEach(agent -> possible.add(() -> agent.step(random)));
    if (client.canStep()) {
      possible.add(() ->
          client.step(
              sessions,
              feeds,
              store
                  .session(SimulatedClient.SESSION)
                  .map(stored -> stored.row().summary().lastSeq())
                  .orElse(0L)));
    }
    if (possible.isEmpty()) {
      return passTime();
    }
    possible.get(random.nextInt(possible.size())).run();
    return true;
  }

  private boolean passTime() {
    timers.removeIf(timer -> timer.task().isDone());
    Optional<Timer> next = timers.stream().min(Comparator.comparingLong(Timer::at));
    next.ifPresent(timer -> {
      now = Math.max(now, timer.at());
      timer.task().run();
    });
    return next.isPresent();
  }

  /** A commit that is reported as failed may have reached the disk all the same. */
  private void commit() {
    Pending pending = unwritten.remove();
    boolean fails = failsAt.test(steps);
    if (!fails || random.nextBoolean()) {
      store.commit(List.of(pending.write()));
    }
    unreported.add(() -> {
      var _ =
          fails
              ? pending.synced().completeExceptionally(new StoreException("disk full", null))
              : pending.synced().complete(None.NONE);
    });
  }

  private void checkPromises() {
    SessionRow row = store.session(SimulatedClient.SESSION).orElseThrow().row();
    assertThat(client.seen).as("every event is seen").hasSize((int) row.summary().lastSeq());
    assertThat(diary.prompts)
        .as("each prompt arrives once, in order")
        .isEqualTo(client.script.stream().filter(text -> !diary.unread.contains(text)).toList());
    boolean askWasStopped = diary.stoppedDuring.stream().anyMatch(text -> text.startsWith("ask"));
    assertThat(diary.answers)
        .as("the approval arrives once")
        .hasSizeBetween(askWasStopped ? 0 : 1, 1)
        .allMatch(answer -> answer.endsWith("selected"));
    assertThat(client.seen.stream().flatMap(Simulation::words))
        .as("all output and no replay")
        .isEqualTo(diary.chunks);
    assertThat(client.stopReasons.values())
        .as("only what truly died is interrupted")
        .zipSatisfy(client.script, (reason, text) -> assertThat(reason).isIn(endsOf(text)));
    assertThat(agents.values())
        .as("no process or spool is left")
        .allMatch(agent -> agent.discarded);
    assertThat(agents.size())
        .as("a process is replaced only when it died, was deaf or was stopped")
        .isLessThanOrEqualTo(3 + orderlyStops);

    Chain chain = new Chain(Chain.originOf(SimulatedClient.SESSION));
    client.seen.stream().map(Json::bytes).forEach(line -> chain.add(line, 0, line.length));
    assertThat(chain.head()).as("the chain covers what was seen").isEqualTo(row.head());
  }

  /** A turn whose agent was stopped may have ended, or been cancelled, just before. */
  private List<String> endsOf(String text) {
    String usual =
        text.matches("(wait|deaf).*") || diary.refusedByStop.contains(text)
            ? "cancelled"
            : "end_turn";
    if (diary.diedDuring.contains(text)) {
      return List.of("interrupted");
    }
    return diary.stoppedDuring.contains(text) ? List.of(usual, "interrupted") : List.of(usual);
  }

  private static Stream<String> words(Event event) {
    return event.payload() instanceof AgentUpdate(var update)
            && Update.of(update.tree()) instanceof Update.Message message
        ? Stream.of(Content.plainText(message.content()))
        : Stream.empty();
  }

  boolean isStopping() {
    return halted != null;
  }

  /** A point at which the gateway may die. */
  void effect() {
    if (crashesAt.test(++steps)) {
      throw new Crash();
    }
  }

  /** A point at which the disk may also fail. */
  void fallibleEffect() throws IOException {
    effect();
    if (failsAt.test(steps)) {
      throw new IOException("disk full");
    }
  }

  /** For a failure in a callback, where a future would swallow it. */
  void fail(Throwable cause) {
    failure = cause;
  }

  Event stored(long seq) {
    return store
        .batchWith(SimulatedClient.SESSION, seq)
        .orElseThrow()
        .slice(seq, seq)
        .events()
        .getFirst();
  }

  Executor connectionThread() {
    return connection::add;
  }

  @Override
  public CompletableFuture<None> write(Write write) {
    unwritten.add(new Pending(write, new CompletableFuture<>()));
    return unwritten.getLast().synced();
  }

  @Override
  public long wallMillis() {
    return now;
  }

  @Override
  public long steadyMillis() {
    return now;
  }

  @Override
  public Future<?> schedule(Runnable task, long delayMillis) {
    timers.add(new Timer(now + delayMillis, new FutureTask<>(task, null)));
    return timers.getLast().task();
  }

  @Override
  public boolean wasLaunched(String processId) {
    return agents.containsKey(processId);
  }

  @Override
  public Spool launch(String processId, Launch launch, Runnable onChange) {
    effect();
    assertThat(agents.values()).as("one process at a time").allMatch(agent -> agent.exit() != null);
    assertThat(agents.put(processId, new SimulatedAgent(this, diary, version)))
        .as("a second launch")
        .isNull();
    effect();
    return adopt(processId, onChange);
  }

  @Override
  public Spool adopt(String processId, Runnable onChange) {
    // A process that is stopped before its launch has no spool, and counts as dead.
    SimulatedAgent agent =
        agents.computeIfAbsent(processId, _ -> new SimulatedAgent(this, diary, version).neverRun());
    assertThat(agent.discarded).as("a spool that was deleted while it was needed").isFalse();
    agent.onChange = onChange;
    return agent;
  }

  @Override
  public void clearAllBut(Set<String> processIds) {
    agents.keySet().stream().filter(id -> !processIds.contains(id)).forEach(this::clear);
  }

  @Override
  public void clear(String processId) {
    assertThat(agents.get(processId).exit())
        .as("a running process that no session knows of")
        .isNotNull();
    agents.get(processId).discarded = true;
  }

  @Override
  public String pin(String agent) {
    return agent;
  }

  @Override
  public Optional<Profile> profile(String agent) {
    return Optional.empty();
  }

  @Override
  public Launch launch(String agent, String cwd, String sessionId, String processId) {
    return new Launch(List.of(agent), Map.of(), Path.of(cwd));
  }

  @Override
  public String loginAdvice(String agent, Handshake handshake) {
    return "";
  }

  @Override
  public Optional<String> lastLogin(String agent) {
    return Optional.empty();
  }

  @Override
  public void remember(String agent, Handshake handshake) {}
}
