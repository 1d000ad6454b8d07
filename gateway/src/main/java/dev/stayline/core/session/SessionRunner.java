package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.session.Callers.Caller;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.capacity.MemoryAccount;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredLoss;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionSummary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@link Session}: feeds it, commits what it produces, and only then publishes, answers
 * callers and writes to the agent. One commit is in flight at a time while the next one fills.
 *
 * <p>Any fault is treated as a crash: the session in memory is dropped and read again from the
 * store. All state here belongs to the mailbox.
 */
final class SessionRunner {
  private static final Logger LOG = System.getLogger(SessionRunner.class.getName());
  private static final int COMMIT_BYTES = 192 * 1024;
  private static final long RETRY_MILLIS = 1000;

  private record Loaded(
      Session session,
      ProcessReconciler reconciler,
      CheckProcess check,
      MemoryAccount promptMemory) {}

  private final String id;
  private final SessionEnvironment environment;
  private final BiConsumer<String, SessionRunner> onDormant;
  private final Mailbox mailbox;
  private final Alarm alarm;
  private final AtomicBoolean pumpRequested = new AtomicBoolean();

  /** Each is added before its command. */
  private final Callers callers = new Callers();

  /** Their commands, which are bounded by the requests that connections may have in flight. */
  private final Queue<Runnable> commands = new ConcurrentLinkedQueue<>();

  private @Nullable Loaded loaded;
  private @Nullable String releasedProcessId;
  private @Nullable SessionSummary published;
  private List<Runnable> afterNextCommit = new ArrayList<>();
  private boolean writing;
  private boolean erasing;
  private boolean faulted;
  private boolean elsewhere;

  /** Calls {@code onDormant} whenever there is no process, caller or write left. */
  SessionRunner(
      String id, SessionEnvironment environment, BiConsumer<String, SessionRunner> onDormant) {
    this.id = id;
    this.environment = environment;
    this.onDormant = onDormant;
    this.mailbox = new Mailbox(environment.workers());
    this.alarm = new Alarm(environment.time(), deadline -> onMailbox(() -> woken(deadline)));
  }

  boolean hasCallers() {
    return !callers.isEmpty();
  }

  /** Runs a command. Its outcome, even a refusal, is given once all that it saw is stored. */
  <T> CompletableFuture<T> submit(Function<Session, CompletableFuture<T>> command) {
    return enqueue(reply -> run(load().orElseThrow(this::absence), command, reply));
  }

  private StaylineException absence() {
    return elsewhere
        ? ErrorCode.HOST_UNREACHABLE.because(
            "The session has just moved to another host; try again")
        : StoredSession.notFound(id);
  }

  /** Ends this host's part in a session that another has taken over, and its process with it. */
  CompletableFuture<None> letGoIfMoved() {
    return enqueue(reply -> {
      if (loaded != null && !writing && !isOwn(environment.store().session(id))) {
        unload(absence());
        var _ = load();
      }
      callers.answer(reply, None.NONE, null);
    });
  }

  private boolean isOwn(Optional<StoredSession> stored) {
    elsewhere = stored.filter(StoredSession::isElsewhere).isPresent();
    return stored.isPresent() && !elsewhere;
  }

  /** Runs a command on a session with this agent and folder, which is created if there is none. */
  <T> CompletableFuture<T> open(
      String agent,
      String cwd,
      Runnable admit,
      Function<SessionEnvironment, Session> create,
      Function<Session, CompletableFuture<T>> command) {
    return enqueue(reply -> {
      admit.run();
      Session session = load().orElse(null);
      if (session == null && elsewhere) {
        throw absence();
      }
      if (session == null) {
        if (StoredLoss.in(environment.store())
            .filter(loss -> loss.sessions().contains(id))
            .isPresent()) {
          throw ErrorCode.ALREADY_EXISTS.because(
              "The id '%s' was that of a session which the store has lost, and clients may still count its events. Use another",
              id);
        }
        // Refuses an unknown agent or a missing folder before anything is stored.
        environment.agents().launch(agent, cwd, id, "");
        var _ = environment.sandboxes().offer();
        session = attend(create.apply(environment)).session();
      }
      SessionCheckpoint.Origin origin = session.checkpoint().origin;
      if (!origin.agent().equals(agent) || !origin.cwd().equals(cwd)) {
        throw ErrorCode.ALREADY_EXISTS.because(
            "The id '%s' is in use, with another agent or folder", id);
      }
      run(session, command, reply);
    });
  }

  /** Deletes a session that has been closed. The audit trail names {@code by}, if there is one. */
  CompletableFuture<None> erase(@Nullable String by) {
    Write delete =
        by == null
            ? new Write.Delete(id)
            : Write.together(
                new Write.Delete(id),
                new Write.Audit(
                    new AuditRecord(
                        Instant.ofEpochMilli(environment.time().wallMillis()),
                        "session.deleted",
                        by,
                        null,
                        null,
                        id,
                        "")));
    return enqueue(reply -> {
      if (load().isEmpty()) {
        throw absence();
      }
      unload(StoredSession.notFound(id));
      erasing = true;
      var _ =
          environment
              .journal()
              .write(delete)
              .whenComplete((_, failure) ->
                  onMailbox(() -> {
                    erasing = false;
                    if (failure == null) {
                      environment.listener().deleted(id);
                    }
                    callers.answer(
                        reply,
                        None.NONE,
                        failure == null
                            ? null
                            : storageFailed(StaylineException.unwrapped(failure)));
                    requestPump();
                  }));
    });
  }

  private <T> CompletableFuture<T> enqueue(Consumer<Caller<T>> task) {
    Caller<T> reply = callers.add();
    commands.add(() -> {
      try {
        task.accept(reply);
      } catch (StaylineException refused) {
        callers.answer(reply, null, refused);
      } catch (RuntimeException | OutOfMemoryError | StackOverflowError e) {
        callers.markServed(reply);
        fault(e);
      }
    });
    requestPump();
    return reply.outcome;
  }

  /**
   * Runs commands until the next commit is full, so that large prompts are not copied all at once.
   */
  private void takeCommands() {
    while (!commands.isEmpty()
        && (loaded == null || loaded.session().ledger().pendingBytes() < COMMIT_BYTES)) {
      commands.remove().run();
    }
  }

  private <T> void run(
      Session session, Function<Session, CompletableFuture<T>> command, Caller<T> reply) {
    callers.markServed(reply);
    CompletableFuture<T> outcome;
    try {
      outcome = command.apply(session);
    } catch (StaylineException refused) {
      outcome = failedFuture(refused);
    }
    // The session completes its futures on this mailbox.
    var _ =
        outcome.whenComplete(
            (value, failure) -> afterNextCommit.add(() -> callers.answer(reply, value, failure)));
    session.proceed();
  }

  private Optional<Session> load() {
    if (loaded != null) {
      loaded.reconciler().noticeDeath();
      return Optional.of(loaded.session());
    }
    if (erasing) {
      throw StoredSession.notFound(id);
    }
    if (writing) {
      throw ErrorCode.STORAGE_FAILED.because("The session is recovering from a fault; try again");
    }
    Optional<StoredSession> stored = environment.store().session(id);
    if (isOwn(stored)) {
      return stored.map(this::restore);
    }
    if (releasedProcessId != null) {
      environment.processes().clear(releasedProcessId);
      releasedProcessId = null;
    }
    return Optional.empty();
  }

  private Session restore(StoredSession stored) {
    // A commit that was reported as failed may have recorded that process's exit after all.
    if (releasedProcessId != null && !releasedProcessId.equals(stored.row().processId())) {
      environment.processes().clear(releasedProcessId);
    }
    Loaded restored = attend(Session.restore(stored, environment));
    published = stored.row().summary();
    environment.listener().loaded(id, published.lastSeq());
    if (faulted) {
      // The commit that seemed to fail may have landed.
      environment.listener().changed(published);
    }
    rememberHandshake(restored.session().checkpoint());
    try {
      restored
          .reconciler()
          .carryOut(
              ProcessReconciler.Orders.from(restored.session().checkpoint()),
              stored.row().outputOffset(),
              stored.checkpoint());
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
    restored.session().proceed();
    return restored.session();
  }

  private Loaded attend(Session session) {
    MemoryAccount promptMemory =
        new MemoryAccount(MemoryBudget.OF_PROCESS, () -> onMailbox(this::memoryGranted));
    session.readPromptsWith(promptMemory);
    loaded =
        new Loaded(
            session,
            new ProcessReconciler(session, environment, this::requestPump),
            new CheckProcess(session, environment, this::requestPump),
            promptMemory);
    return loaded;
  }

  private void memoryGranted() throws IOException {
    if (loaded != null) {
      loaded.session().proceed();
      loaded.promptMemory().dropUnused();
    }
    pump();
  }

  private void requestPump() {
    if (pumpRequested.compareAndSet(false, true)) {
      onMailbox(() -> {
        pumpRequested.set(false);
        pump();
      });
    }
  }

  private void pump() throws IOException {
    // What is ready goes to the journal first, so that it is written while more is taken in.
    if (loaded != null && loaded.session().ledger().pendingBytes() >= COMMIT_BYTES) {
      commit(loaded.session());
    }
    takeCommands();
    if (loaded == null) {
      if (!writing && !erasing && !alarm.isSet()) {
        onDormant.accept(id, this);
      }
      return;
    }
    Session session = loaded.session();
    commit(session);
    if (loaded.reconciler().listen(COMMIT_BYTES)) {
      requestPump();
    }
    session.tick();
    if (session.ledger().pendingBytes() < COMMIT_BYTES && requireNonNull(loaded).check().follow()) {
      requestPump();
    }
    commit(session);
    survey(requireNonNull(loaded));
    alarm.set(session.deadline());
    if (!writing
        && session.checkpoint().process == null
        && !session.checkpoint().goesOnByItself()
        && !session.parts().changes.isSurveying()
        && !requireNonNull(loaded).promptMemory().isAsking()) {
      onDormant.accept(id, this);
    }
  }

  private void survey(Loaded author) {
    author
        .session()
        .parts()
        .changes
        .startSurvey()
        .ifPresent(survey -> {
          var _ =
              survey.thenAccept(result ->
                  onMailbox(() -> {
                    if (author.equals(loaded)) {
                      result.run();
                      author.session().proceed();
                    }
                    pump();
                  }));
        });
  }

  private void commit(Session session) {
    if (writing) {
      return;
    }
    List<Runnable> answers = afterNextCommit;
    afterNextCommit = new ArrayList<>();
    Write.Advance commit = session.ledger().seal();
    Loaded author = requireNonNull(loaded);
    List<Runnable> freeMemory =
        List.of(author.reconciler().handOverMemory(), author.promptMemory().handOver());
    if (commit == null) {
      freeMemory.forEach(Runnable::run);
      answers.forEach(Runnable::run);
      return;
    }
    ProcessReconciler.Orders orders = ProcessReconciler.Orders.from(session.checkpoint());
    writing = true;
    var _ =
        environment
            .journal()
            .write(commit)
            .whenComplete((_, failure) -> {
              freeMemory.forEach(Runnable::run);
              // Straight from the journal's thread, which saves subscribers a hand-over.
              EventBatch events = commit.events();
              if (failure == null && events != null) {
                // A failure here must not leave the session writing for ever.
                ThreadHealth.survive(() -> environment.listener().appended(id, events));
              }
              onMailbox(() -> {
                writing = false;
                if (failure != null) {
                  fault(failure);
                } else if (author.equals(loaded)) {
                  committed(author, commit, orders);
                  answers.forEach(Runnable::run);
                }
                pump();
              });
            });
  }

  private void committed(
      Loaded author, Write.Advance commit, ProcessReconciler.@Nullable Orders orders)
      throws IOException {
    faulted = false;
    SessionSummary summary = commit.row().summary();
    author.session().saved(summary.lastSeq());
    if (published == null || !looksTheSame(published, summary)) {
      environment.listener().changed(summary);
    }
    published = summary;
    if (commit.checkpoint() != null) {
      rememberHandshake(author.session().checkpoint());
    }
    author.reconciler().carryOut(orders, commit.row().outputOffset(), commit.checkpoint());
  }

  private void rememberHandshake(SessionCheckpoint checkpoint) {
    if (checkpoint.handshake != null
        && checkpoint.process != null
        && checkpoint.process.phase != AgentProcess.Phase.INITIALIZING) {
      environment.agents().remember(checkpoint.origin.agent(), checkpoint.handshake);
    }
  }

  private static boolean looksTheSame(SessionSummary a, SessionSummary b) {
    return a.state() == b.state()
        && a.agent().equals(b.agent())
        && a.unread() == b.unread()
        && a.queued() == b.queued()
        && Objects.equals(a.title(), b.title())
        && a.progress().equals(b.progress());
  }

  private void woken(long deadline) throws IOException {
    if (!alarm.isSetFor(deadline)) {
      return;
    }
    alarm.clear();
    if (loaded == null && writing) {
      alarm.setIn(RETRY_MILLIS);
    } else if (!erasing) {
      var _ = load();
    }
    pump();
  }

  private void fault(Throwable thrown) {
    Throwable cause = StaylineException.unwrapped(thrown);
    if (!faulted) {
      if (cause instanceof StoreException) {
        LOG.log(
            Level.WARNING, "Session {0} is reloaded until it works: {1}", id, cause.getMessage());
      } else {
        LOG.log(Level.ERROR, "Session " + id + " failed, and is reloaded until it works", cause);
      }
    }
    faulted = true;
    unload(storageFailed(cause));
    if (!commands.isEmpty()) {
      requestPump();
    }
    alarm.setIn(RETRY_MILLIS);
  }

  private static StaylineException storageFailed(Throwable cause) {
    return cause instanceof StoreException
            || cause instanceof IOException
            || cause instanceof UncheckedIOException
        ? ErrorCode.STORAGE_FAILED.because(
            "Storage failed: %s. Nothing acknowledged is lost; try again once that is mended",
            cause.getMessage())
        : ErrorCode.INTERNAL.because("The session failed; the gateway's log has the details");
  }

  private void unload(StaylineException why) {
    if (loaded != null) {
      loaded.promptMemory().close();
      loaded.check().end();
      loaded.session().parts().changes.release();
      loaded.session().parts().admission.leave();
      releasedProcessId = loaded.reconciler().release();
      loaded = null;
    }
    afterNextCommit = new ArrayList<>();
    alarm.clear();
    callers.failServed(why);
  }

  private interface Task {
    void run() throws IOException;
  }

  private void onMailbox(Task task) {
    mailbox.execute(() -> {
      try {
        task.run();
      } catch (IOException | RuntimeException | OutOfMemoryError | StackOverflowError e) {
        fault(e);
      }
    });
  }
}
