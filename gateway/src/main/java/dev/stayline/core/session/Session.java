package dev.stayline.core.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.policy.Policy;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.acp.AgentLineParser;
import dev.stayline.ground.capacity.MemoryAccount;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.process.Exit;
import dev.stayline.ground.process.HookFolder;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.OutputReader;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.WorkspaceReopened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.AgentReply;
import dev.stayline.protocol.operation.AgentOperations.CallAgent;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.SessionSettings;
import dev.stayline.protocol.operation.SessionOperations.SetTerms;
import dev.stayline.protocol.operation.TurnOperations.EditQueued;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A session's state machine. Commands, the agent's lines, its exit and the time go in; events and
 * lines for the agent come out through the {@link Ledger}. It writes nothing and starts nothing by
 * itself, and one thread uses it at a time.
 *
 * <p>A command that is refused throws before it has changed anything.
 */
final class Session implements OutputReader.Lines {
  private static final Logger LOG = System.getLogger(Session.class.getName());
  private static final int MAX_HOOK_QUESTION_BYTES = 4 << 20;

  private final String id;
  private final SessionCheckpoint checkpoint;
  private final ModelCalls modelCalls;
  private final SessionEnvironment environment;
  private final Ledger ledger;
  private final Requests requests;
  private final PromptQueue queue;
  private final Changes changes;
  private final Turns turns;
  private final Settings settings;
  private final Extensions extensions;
  private final Enforcement enforcement;
  private final Confinement confinement;
  private final Lifecycle lifecycle;
  private final VoidPrompts voidPrompts;
  private final AgentMessages messages;
  private final RawProcess raw;
  private final Deadlines deadlines;
  private final Timeouts timeouts;
  private final Setup setup;
  private final Contexts contexts;
  private final Steering steering;
  private final Handover handover;
  private final Tasks tasks;
  private final Admission admission;
  private final AgentLineParser parser = new AgentLineParser();
  private @Nullable SessionState announced;
  private MemoryAccount promptMemory = new MemoryAccount(null, () -> {});

  /** The gateway is stopping its agents: prompts not yet delivered wait for the next start. */
  private boolean halted;

  Session(
      String id,
      SessionCheckpoint checkpoint,
      @Nullable StoredSession stored,
      SessionEnvironment environment) {
    this.id = id;
    this.checkpoint = checkpoint;
    this.environment = environment;
    ledger = new Ledger(id, checkpoint, stored, environment);
    modelCalls = new ModelCalls(checkpoint, ledger, environment);
    requests = new Requests(checkpoint, ledger, environment);
    queue = new PromptQueue(checkpoint, ledger, environment.limits());
    changes = new Changes(id, checkpoint, ledger, environment.folders(), environment.time());
    confinement = new Confinement(id, checkpoint, ledger, environment);
    contexts = new Contexts(id, checkpoint, ledger, environment.store());
    turns =
        new Turns(
            checkpoint,
            ledger,
            requests,
            changes,
            confinement,
            contexts,
            (name, content) -> environment.folders().keep(id, name, content),
            this::tasks);
    settings = new Settings(checkpoint, ledger);
    enforcement = new Enforcement(checkpoint, ledger, environment);
    lifecycle =
        new Lifecycle(
            checkpoint, ledger, settings, enforcement, confinement, contexts, environment);
    tasks = Tasks.of(checkpoint, ledger, turns, requests, lifecycle, environment);
    admission = new Admission(id, checkpoint, lifecycle, environment);
    steering = new Steering(checkpoint, ledger, queue, turns);
    handover = new Handover(checkpoint, ledger, lifecycle, contexts, environment);
    voidPrompts = new VoidPrompts(checkpoint, ledger, environment, queue, turns, lifecycle);
    extensions = new Extensions(checkpoint, ledger);
    setup = new Setup(id, checkpoint, ledger, lifecycle, environment.folders());
    messages =
        new AgentMessages(
            checkpoint,
            ledger,
            environment,
            lifecycle,
            turns,
            new TurnEndings(
                checkpoint, ledger, turns, lifecycle, enforcement, modelCalls, tasks.metering()),
            requests,
            settings,
            extensions,
            confinement,
            contexts,
            steering);
    raw = new RawProcess(checkpoint, ledger, lifecycle);
    deadlines = new Deadlines(checkpoint, environment.time(), environment.limits());
    timeouts = new Timeouts(checkpoint, deadlines, lifecycle, environment);
    announced = stored == null ? null : checkpoint.state();
  }

  /** Decides on the first process. */
  void start() {
    tasks.locate();
    setup.worktreeMade();
    lifecycle.start();
  }

  /** Rebuilds a session exactly as it was committed. Call {@link #proceed} to carry on. */
  static Session restore(StoredSession stored, SessionEnvironment environment) {
    Session session =
        new Session(
            stored.row().summary().sessionId(),
            SessionCheckpoint.read(stored),
            stored,
            environment);
    session.modelCalls.inheritCalls();
    return session;
  }

  String id() {
    return id;
  }

  ModelCalls modelCalls() {
    return modelCalls;
  }

  SessionCheckpoint checkpoint() {
    return checkpoint;
  }

  RawProcess raw() {
    return raw;
  }

  /** Returns this session, unless it is a raw process, which only its owner may steer. */
  Session managed() {
    if (checkpoint.raw != null) {
      throw ErrorCode.NOT_OWNED.because(
          "This is a raw process, which its owner steers with the process.* operations");
    }
    return this;
  }

  Changes changes() {
    return changes;
  }

  Contexts contexts() {
    return contexts;
  }

  boolean isHalted() {
    return halted;
  }

  Tasks tasks() {
    return tasks;
  }

  Admission admission() {
    return admission;
  }

  Requests requests() {
    return requests;
  }

  Rewinding rewinding() {
    return new Rewinding(checkpoint, ledger, lifecycle, contexts);
  }

  Ledger ledger() {
    return ledger;
  }

  /**
   * Does whatever has become possible. Every input that may change the checkpoint is followed by
   * this.
   */
  void proceed() {
    ledger.checkpointMayHaveChanged();
    modelCalls.recordInherited();
    voidPrompts.drop();
    if (!halted) {
      handover.advance();
      wakeIfDue();
      tasks.advance(isFree());
    }
    if (mayBeginTurn()
        && !checkpoint.queue.isEmpty()
        && hasMemoryFor(checkpoint.queue.getFirst().seq())) {
      SessionDetail.QueuedPrompt next = checkpoint.queue.getFirst();
      turns.beginIndexed(next.submissionId(), queue.contentOf(next), next.by());
      checkpoint.queue.removeFirst();
    }
    if (!halted) {
      setup.advance();
    }
    SessionCheckpoint.Turn turn = checkpoint.turn;
    if (turn != null && !turn.delivered && !halted && checkpoint.setup == null) {
      advance(turn);
    }
    SessionState state = checkpoint.state();
    if (state != announced) {
      announced = state;
      ledger.add(new StateChanged(state));
    }
    admission.review();
    enforcement.review();
    confinement.review();
    modelCalls.review();
    deadlines.refresh();
  }

  private boolean mayBeginTurn() {
    return isFree() && !tasks.holdsQueue();
  }

  /** Turns from the agent's own program come first, unless it has just failed to start. */
  private boolean isFree() {
    return checkpoint.turn == null
        && !halted
        && checkpoint.successor == null
        && !checkpoint.closed
        && (!checkpoint.isBehindAgent() || (checkpoint.interrupted && !checkpoint.queue.isEmpty()));
  }

  private void wakeIfDue() {
    checkpoint.wakes &= !checkpoint.closed && !checkpoint.archived;
    boolean heldUp = checkpoint.turn == null && !checkpoint.queue.isEmpty() && !isFree();
    if (checkpoint.process == null && checkpoint.setup == null && (checkpoint.wakes || heldUp)) {
      lifecycle.start();
    }
  }

  /** Takes a turn as far as it can go towards its agent. */
  private void advance(SessionCheckpoint.Turn turn) {
    SessionCheckpoint.AgentProcess process = checkpoint.process;
    if (process == null && checkpoint.isBehindAgent()) {
      Failure why =
          ErrorCode.AGENT_UNAVAILABLE
              .because("The agent could not be started, to read what was said in its own program")
              .failure();
      turns.end(TurnEnded.ERROR, null, why);
      checkpoint.interrupted = !checkpoint.queue.isEmpty();
      proceed();
    } else if (process == null) {
      lifecycle.start();
    } else if (process.ready() && enforcement.needsRestart(turn)) {
      restart("the new rules hold");
    } else if (process.ready()
        && !process.dying
        && !changes.holdsBack(turn)
        && !awaitsCommit(turn)
        && hasMemoryFor(turn.seq)) {
      if (confinement.needsRestart()) {
        restart("its sandbox is up to date");
        return;
      }
      if (process.promptedMillis == null) {
        process.promptedMillis = environment.time().wallMillis();
      }
      tasks.locate();
      turns.deliver(turn);
      if (checkpoint.turn == null) {
        proceed(); // It could not be delivered, so the next is due.
      } else {
        steering.interruptIfDue(turn);
      }
    }
  }

  /** A briefing is written from the store, which must have all that came before the turn. */
  private boolean awaitsCommit(SessionCheckpoint.Turn turn) {
    return checkpoint.owesBriefing && !ledger.hasSaved(turn.seq);
  }

  /** Called after each commit. */
  void saved(long seq) {
    boolean waited = checkpoint.turn != null && awaitsCommit(checkpoint.turn);
    ledger.saved(seq);
    if (waited) {
      proceed();
    }
  }

  private void restart(String soThat) {
    if (checkpoint.worksInBackground()) {
      ledger.notice(
          "The agent is started again so that %s, which ends its background work."
              .formatted(soThat));
    }
    lifecycle.stop(SessionCheckpoint.Stop.RESTART);
  }

  /** Has large prompts wait for this memory before they are read back from the store. */
  void readPromptsWith(MemoryAccount memory) {
    promptMemory = memory;
  }

  private boolean hasMemoryFor(long promptSeq) {
    int bytes = promptMemory.isAsking() ? 0 : ledger.bytesToRecall(promptSeq);
    boolean heavy = promptMemory.isAsking() || MemoryBudget.OF_PROCESS.isHeavy(bytes);
    return !heavy || promptMemory.takeForLarge(bytes);
  }

  PromptStored prompt(SendPrompt prompt, String by) {
    String submissionId =
        prompt.submissionId() != null ? prompt.submissionId() : environment.ids().get();
    OptionalLong earlier = ledger.submission(submissionId);
    if (earlier.isPresent()) {
      return new PromptStored(submissionId, earlier.getAsLong());
    }
    requireOpen();
    queue.requireRoom();
    tasks.admit(prompt, submissionId, by);
    long seq;
    if (mayBeginTurn() && checkpoint.queue.isEmpty()) {
      seq = turns.begin(submissionId, prompt.blocks(), by);
    } else {
      seq =
          checkpoint.turn != null && Boolean.TRUE.equals(prompt.steer())
              ? steering.send(checkpoint.turn, submissionId, prompt.blocks(), by)
              : queue.add(submissionId, prompt.blocks(), by);
    }
    checkpoint.interrupted &= !checkpoint.isBehindAgent();
    ledger.addSubmission(submissionId, seq);
    checkpoint.prompted = true;
    return new PromptStored(submissionId, seq);
  }

  void loggedIn() {
    if (!checkpoint.closed) {
      new PromptsAwaitingLogin(checkpoint, ledger).release(id, this::prompt);
    }
  }

  /** Cancels one prompt or, with no id, whatever is under way. The queue goes on. */
  boolean cancel(@Nullable String submissionId, String by) {
    if (submissionId != null && queue.holds(submissionId)) {
      queue.remove(submissionId, "cancelled", by);
      return true;
    }
    SessionCheckpoint.Turn turn = checkpoint.turn;
    if (submissionId != null && (turn == null || !turn.submissionId.equals(submissionId))) {
      return false;
    }
    boolean heldUp = tasks.abandon(by) || checkpoint.awaitsRoom;
    if (checkpoint.awaitsRoom && checkpoint.queue.isEmpty()) {
      admission.giveUp();
    }
    boolean starting =
        checkpoint.process != null && checkpoint.process.phase != SessionCheckpoint.Phase.READY;
    boolean anything =
        turn != null
            || heldUp
            || starting
            || !checkpoint.requests.isEmpty()
            || !checkpoint.awaitingLogin.isEmpty();
    checkpoint.awaitingLogin.clear();
    if (turn != null) {
      turns.cancel(turn, by);
    }
    requests.cancelAll(by);
    if (starting && (checkpoint.queue.isEmpty() || checkpoint.runsScript())) {
      lifecycle.stop(SessionCheckpoint.Stop.START_CANCELLED, by);
    }
    return anything;
  }

  void respond(Respond answer, String by) {
    boolean toldInTurn = checkpoint.turn != null || requests.isOfHook(answer.requestId());
    RequestOpened.Answer option = requests.respond(answer, by);
    if (checkpoint.process == null) {
      setup.answered(option);
    }
    if (option != null && option.kind().equals("allow_always")) {
      confinement.allowingAlways();
    }
    if (answer.message() != null && !toldInTurn) {
      // A subagent has asked, after its turn.
      prompt(new SendPrompt(id, answer.message(), null, null), by);
    }
  }

  void editQueued(EditQueued edit, String by) {
    queue.edit(edit, by);
  }

  void removeQueued(String submissionId, String by) {
    queue.remove(submissionId, "removed", by);
  }

  CompletableFuture<SessionSettings> configure(String setting, JsonNode value, String by) {
    requireOpen();
    return settings.choose(setting, value, by);
  }

  CompletableFuture<AgentReply> call(CallAgent request, String ticket, String by) {
    requireOpen();
    if (halted
        || (checkpoint.process != null
            && (checkpoint.process.stop != null || checkpoint.process.dying))) {
      throw ErrorCode.SESSION_BUSY.because("The agent's process is ending; try again");
    }
    if (checkpoint.setup != null) {
      throw ErrorCode.SESSION_BUSY.because("The worktree has not been set up yet");
    }
    if (checkpoint.process == null) {
      lifecycle.start();
    }
    return extensions.call(request, ticket, by, lifecycle.whenReady());
  }

  void withdrawCall(String ticket) {
    extensions.withdraw(ticket);
  }

  void rename(String title, String by) {
    checkpoint.title = title;
    checkpoint.titledByUser = true;
    ledger.add(new SessionRenamed(title), by);
  }

  void setRules(SetSessionRules change, String by) {
    requireOpen();
    Policy.requireUnchanged(change.expected(), checkpoint.rules);
    List<Rule> rules = change.rules();
    checkpoint.rules = rules;
    ledger.add(new PolicyChanged(rules), by);
    ledger.audit("policy.changed", by, Rule.describe(rules));
  }

  void grant(Grant grant, boolean wanted, String by) {
    requireOpen();
    confinement.grant(grant, wanted, by);
  }

  void move(PinnedFolder place, String by) {
    if (!place.equals(checkpoint.place)) {
      checkpoint.place = place;
      ledger.add(new WorkspaceReopened(place.root()), by);
    }
  }

  /** The snapshots of its folder have stayed with its last host. */
  void arrived(@Nullable PinnedFolder place, String by) {
    if (place != null && !place.equals(checkpoint.place)) {
      changes.forgetSnapshots();
      move(place, by);
    }
  }

  /** An agent that cannot restore its conversation forgets it. */
  CompletableFuture<None> archive(String by) {
    if (checkpoint.turn != null || !checkpoint.queue.isEmpty()) {
      throw ErrorCode.SESSION_BUSY.because("The session is at work. Wait for it, or cancel first");
    }
    if (!checkpoint.archived) {
      requests.cancelAll(by);
      tasks.abandon(by);
      lifecycle.stop(SessionCheckpoint.Stop.SLEEP, by);
      checkpoint.awaitingLogin.clear();
      checkpoint.archived = true;
      checkpoint.unread = false;
      ledger.add(new EventData.SessionArchived(true), by);
    }
    return lifecycle.whenExited();
  }

  /** {@code remade} is its folder, if that is a worktree which had to be made again. */
  void unarchive(@Nullable PinnedFolder remade, String by) {
    if (checkpoint.archived) {
      checkpoint.archived = false;
      ledger.add(new EventData.SessionArchived(false), by);
    }
    if (remade != null) {
      move(remade, by);
      setup.worktreeMade();
    }
  }

  /** Returns this session, unless it is at work or its conversation is elsewhere. */
  Session atRest() {
    requireHere();
    if (checkpoint.turn != null
        || !checkpoint.queue.isEmpty()
        || !checkpoint.requests.isEmpty()
        || checkpoint.successor != null
        || checkpoint.isChecking()
        || checkpoint.runsScript()) {
      throw ErrorCode.SESSION_BUSY.because("The session is at work. Wait for it, or cancel first");
    }
    return this;
  }

  private void requireHere() {
    requireOpen();
    if (checkpoint.isBehindAgent()) {
      throw ErrorCode.SESSION_BUSY.because(
          "This conversation is in the agent's own program. `stayline handback --done %s` brings it back",
          id);
    }
  }

  CompletableFuture<None> handOver(String agent, String by) {
    requireHere();
    handover.to(agent, by);
    if (checkpoint.followUp != null && checkpoint.goesOnByItself()) {
      tasks.pauses().sendNext(checkpoint.followUp);
    }
    return checkpoint.turn != null || checkpoint.successor == null
        ? completedFuture(None.NONE)
        : lifecycle.whenExited();
  }

  CompletableFuture<String> handBack(String by) {
    if (checkpoint.handedBack == null) {
      atRest();
    }
    String command = handover.commandOf(enforcement.agent());
    CompletableFuture<None> asleep = sleep(false, by);
    tasks.abandon(by);
    handover.handedBack(command, by);
    return asleep.thenApply(_ -> command);
  }

  /** An agent reads its own record only as it starts. */
  CompletableFuture<None> catchUp() {
    boolean ending = checkpoint.process == null || checkpoint.process.stop != null;
    if (checkpoint.handedBack == null || !ending) {
      return completedFuture(None.NONE);
    }
    requireOpen();
    checkpoint.wakes = true;
    return lifecycle.whenExited();
  }

  void markRead() {
    checkpoint.unread = false;
    checkpoint.readSeq = ledger.lastSeq();
  }

  void setTerms(SetTerms terms, String by) {
    requireOpen();
    checkpoint.allowance = Allowance.of(terms.check(), terms.bounds(), by);
    ledger.audit("session.terms", by, Json.MAPPER.writeValueAsString(terms));
  }

  void resume(String by) {
    requireHere();
    tasks.resume(by);
    ledger.add(new EventData.SessionNotice("The work is to go on."), by);
  }

  /** Ends an idle process that another session needs the place of, if nothing is lost by that. */
  CompletableFuture<Boolean> makeRoom() {
    if (checkpoint.raw != null
        || checkpoint.state() != SessionState.IDLE
        || (checkpoint.hasContext && !checkpoint.canRestore())
        || timeouts.lookForJobs()) {
      return completedFuture(false);
    }
    lifecycle.stop(SessionCheckpoint.Stop.SLEEP, EventData.BY_GATEWAY);
    return lifecycle.whenExited().thenApply(_ -> true);
  }

  CompletableFuture<None> whenReady() {
    return lifecycle.whenReady();
  }

  CompletableFuture<None> sleep(boolean force, String by) {
    if (checkpoint.turn != null || !checkpoint.requests.isEmpty()) {
      throw ErrorCode.SESSION_BUSY.because("The session is at work. Wait for it, or cancel first");
    }
    if (checkpoint.process != null && checkpoint.hasContext && !checkpoint.canRestore() && !force) {
      throw ErrorCode.CANNOT_RESTORE.because(
          "This agent would forget the conversation. Pass 'force' to end its process anyway");
    }
    if (!force && timeouts.lookForJobs()) {
      throw ErrorCode.SESSION_BUSY.because(
          "Commands or subagents of this session are still running. Pass 'force' to end them with the agent");
    }
    lifecycle.stop(SessionCheckpoint.Stop.SLEEP, by);
    return lifecycle.whenExited();
  }

  CompletableFuture<None> close(String by) {
    if (!checkpoint.closed) {
      List.copyOf(checkpoint.queue)
          .forEach(queued -> queue.remove(queued.submissionId(), "closed", by));
      cancel(null, by);
      lifecycle.stop(SessionCheckpoint.Stop.CLOSED, by);
      checkpoint.closed = true;
      checkpoint.successor = null;
      announced = SessionState.CLOSED;
      ledger.add(new StateChanged(SessionState.CLOSED), by);
    }
    return lifecycle.whenExited();
  }

  /** Ends the process, and starts no other while this gateway runs. */
  CompletableFuture<None> halt(String by) {
    halted = true;
    lifecycle.stop(SessionCheckpoint.Stop.GATEWAY_STOPPED, by);
    return lifecycle.whenExited();
  }

  private void requireOpen() {
    if (checkpoint.closed) {
      throw ErrorCode.SESSION_CLOSED.because("This session is closed. Start a new one");
    }
    if (checkpoint.archived) {
      throw ErrorCode.SESSION_ARCHIVED.because(
          "This session is archived. `stayline unarchive %s` brings it back", id);
    }
  }

  @Override
  public void line(byte[] bytes, int start, int end) {
    if (checkpoint.runsScript()) {
      setup.heard(new String(bytes, start, end - start, UTF_8));
      proceed();
      return;
    }
    if (checkpoint.raw != null) {
      raw.heard(new String(bytes, start, end - start, UTF_8));
      proceed();
      return;
    }
    for (AgentLine line : parser.parse(bytes, start, end)) {
      if (messages.tookAsText(line)) {
        deadlines.heard();
        continue;
      }
      try {
        messages.hear(line);
      } catch (StoreException e) {
        throw e;
      } catch (RuntimeException e) {
        // A fault would read the same line again for ever.
        LOG.log(Level.ERROR, "A line from an agent could not be handled", e);
        ledger.add(
            new AgentDiagnostic(
                "This line could not be handled: "
                    + new String(bytes, start, Math.min(end - start, 1024), UTF_8)));
        if (line instanceof AgentLine.Message(RpcMessage.Request request)) {
          Failure why =
              ErrorCode.INTERNAL.because("The gateway could not handle this request").failure();
          ledger.send(
              RpcMessage.refusal(request.id(), RpcErrors.encode(why, RpcErrors.INTERNAL_ERROR)));
        }
      }
      proceed();
      deadlines.heard();
    }
  }

  @Override
  public void skipped(long length, Envelope envelope) {
    Limits limits = environment.limits();
    AgentLine.PastLimit line =
        new AgentLine.PastLimit(
            envelope,
            "has %d bytes, and may have up to %d (%s)"
                .formatted(
                    length, limits.amount(Limit.AGENT_LINE), limits.sourceOf(Limit.AGENT_LINE)));
    if (checkpoint.raw != null) {
      raw.skipped(line);
    } else if (checkpoint.runsScript()) {
      setup.heard(Output.GAP);
    } else {
      messages.hear(line);
    }
    proceed();
  }

  /** Takes in the questions of the agent's hook. Each is handled once, however often it is seen. */
  void hookChanged(HookFolder hook) throws IOException {
    SessionCheckpoint.Asking asking = requireNonNull(checkpoint.process).asking;
    List<String> ids = hook.questionIds();
    asking.heard |= hook.wasHeard();
    asking.answers.keySet().retainAll(ids);
    requests.keepOfHook(ids);
    for (String question : ids) {
      if (!asking.answers.containsKey(question) && !requests.isOpenForHook(question)) {
        requests.askedByHook(question, hook.question(question, MAX_HOOK_QUESTION_BYTES));
      }
    }
    proceed();
  }

  /** Says how to start the process that has been decided on. */
  Launch launch() {
    SessionCheckpoint.AgentProcess process = requireNonNull(checkpoint.process);
    if (process.script != null) {
      Folders.Worktree worktree =
          environment
              .folders()
              .worktreeOf(id)
              .orElseThrow(() -> ErrorCode.NOT_FOUND.because("The worktree is not on this host"));
      return confinement.applyTo(
          new Launch(process.script.commandLine(), plainLaunch(process.id).env(), worktree.top()),
          process.id);
    }
    return confinement.applyTo(enforcement.applyTo(plainLaunch(process.id), process), process.id);
  }

  /** Says how to run a command as the agent would. */
  Launch launchOf(List<String> command, String processId, boolean confined) {
    Launch plain = plainLaunch(processId);
    Launch agent = confined ? confinement.applyTo(plain, processId) : plain;
    return new Launch(command, agent.env(), agent.cwd(), agent.hookFiles(), agent.confined());
  }

  private Launch plainLaunch(String processId) {
    Launch launch =
        environment.agents().launch(checkpoint.agent(), checkpoint.origin.cwd(), id, processId);
    return environment
        .folders()
        .worktreeOf(id)
        .map(worktree -> launch.withDefaults(worktree.variables()))
        .orElse(launch);
  }

  void launched() {
    requireNonNull(checkpoint.process).launched = true;
    admission.leave();
    ledger.checkpointMayHaveChanged();
  }

  void dying() {
    ledger.checkpointMayHaveChanged();
    requireNonNull(checkpoint.process).dying = true;
  }

  void launchFailed(Failure failure) {
    lifecycle.fail(failure);
    exited(new Exit(null, ""));
  }

  /** Takes the end of the process, after its last line. A delivered prompt is never sent again. */
  void exited(Exit exit) {
    boolean wasReady = requireNonNull(checkpoint.process).phase == SessionCheckpoint.Phase.READY;
    SessionCheckpoint.AgentProcess process = checkpoint.process;
    confinement.workEnded();
    if (checkpoint.runsScript()) {
      setup.exited(exit);
      if (checkpoint.setup == null && !halted && !checkpoint.closed && !checkpoint.archived) {
        lifecycle.start();
      }
      proceed();
      return;
    }
    requests.abandonAll();
    extensions.processEnded();
    Failure failure = lifecycle.exited(exit);
    if (checkpoint.raw != null) {
      raw.exited(failure);
    }
    SessionCheckpoint.Turn turn = checkpoint.turn;
    boolean startFailed = failure != null && !wasReady;
    // A prompt that came while the process was being put away waits for the next one.
    boolean endsTurn = turn != null && (turn.delivered || startFailed);
    if (turn != null && endsTurn) {
      turns.end(
          turn.cancelling
              ? TurnEnded.CANCELLED
              : startFailed ? TurnEnded.ERROR : TurnEnded.INTERRUPTED,
          null,
          failure);
    }
    boolean planned =
        process.stop == SessionCheckpoint.Stop.SLEEP
            || process.stop == SessionCheckpoint.Stop.RESTART
            || process.stop == SessionCheckpoint.Stop.START_CANCELLED;
    checkpoint.interrupted = endsTurn || startFailed || (!planned && !checkpoint.canRestore());
    if (process.stop == SessionCheckpoint.Stop.RESTART
        && checkpoint.contextLoss != null
        && !halted
        && !checkpoint.closed) {
      lifecycle.start(); // At once, so that the loss is announced before the user's next prompt.
    }
    deadlines.reset();
    proceed();
  }

  /** Returns the steady time at which {@link #tick} has something to do. */
  long deadline() {
    return Math.min(
        Math.min(deadlines.next(), confinement.deadline()),
        Math.min(tasks.deadline(), admission.deadline()));
  }

  void tick() {
    boolean swept = confinement.tick();
    boolean admitted = admission.tick();
    if (timeouts.tick() || swept || admitted || (!halted && tasks.isDue())) {
      proceed();
    }
  }
}
