package dev.stayline.core.session;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.session.state.Folders;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.task.ModelPermit;
import dev.stayline.core.session.turn.DeviceWork;
import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.ModelUsed;
import dev.stayline.protocol.operation.AgentOperations.AgentReply;
import dev.stayline.protocol.operation.AgentOperations.CallAgent;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.SessionOperations.ConfigureSession;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.RenameSession;
import dev.stayline.protocol.operation.SessionOperations.SessionSettings;
import dev.stayline.protocol.operation.SessionOperations.SetTerms;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TurnOperations.CancelOutcome;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.EditQueued;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.RemoveQueued;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The commands on sessions. None blocks, those on one session take effect in the order of the
 * calls, and each completes once its effect is stored. {@code by} is the acting device's id.
 */
public final class Sessions {
  private static final Logger LOG = System.getLogger(Sessions.class.getName());

  /** After these, the session may be somebody else's, or its creator may be about to try again. */
  private static final Set<ErrorCode> NOT_ABOUT_THE_START =
      Set.of(
          ErrorCode.ALREADY_EXISTS,
          ErrorCode.NOT_OWNED,
          ErrorCode.OUTSIDE_WORKSPACE,
          ErrorCode.STOPPING,
          ErrorCode.STORAGE_FAILED,
          ErrorCode.HOST_UNREACHABLE,
          ErrorCode.INTERNAL);

  private final SessionEnvironment environment;
  private final Runners runners;

  public Sessions(SessionEnvironment environment) {
    this.environment = environment;
    runners = new Runners(environment);
    environment
        .starts()
        .putToSleepWith(id -> runners.submit(id, session -> session.commands().makeRoom()));
    environment.policy().onChange(runners::reviewAll);
  }

  Runners runners() {
    return runners;
  }

  /**
   * Takes up every session that was at work, and clears away processes that belong to none. A
   * broken session holds up no other. This blocks only to list them.
   */
  public void reconcile() throws IOException {
    List<SessionRow> active = environment.store().activeSessions();
    environment
        .processes()
        .clearAllBut(
            active.stream()
                .map(SessionRow::processId)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet()));
    // A failure is logged and retried by the runner.
    for (SessionRow row : active) {
      var _ = runners.act(row.summary().sessionId(), _ -> {});
    }
    environment.workers().execute(this::purge);
  }

  /**
   * Creates a session and, unless it is to start in the background, waits for its agent. If that
   * start fails, or the returned future is cancelled, the session is deleted again.
   *
   * @param caller an agent gets a child of its own session, and never another that has this id
   * @param admit may refuse, and may block. It runs in the order of the commands on this session
   * @param place pins the folder, likewise, if the session is new
   * @return the session's id
   */
  public CompletableFuture<String> create(
      CreateSession request, Device caller, Runnable admit, Supplier<PinnedFolder> place) {
    return create(request, null, caller, admit, place);
  }

  /** As the other, for a session that may go on from an earlier conversation. */
  public CompletableFuture<String> create(
      CreateSession request,
      @Nullable Beginning beginning,
      Device caller,
      Runnable admit,
      Supplier<PinnedFolder> place) {
    String by = caller.id();
    String parent = caller.isAgent() ? caller.sessionId() : null;
    String id = request.sessionId() != null ? request.sessionId() : environment.ids().get();
    CompletableFuture<String> created = new CompletableFuture<>();
    var _ =
        runners
            .withRunnerForNewWork(
                id,
                runner ->
                    runner.open(
                        request.agent(),
                        request.cwd(),
                        admit,
                        _ ->
                            new NewSessions(environment)
                                .create(id, request, place.get(), by, parent, beginning),
                        session -> {
                          requireChildOf(parent, session.managed());
                          return Boolean.TRUE.equals(request.background())
                              ? completedFuture(None.NONE)
                              : session.parts().admission.whenReadyOrWaiting();
                        }))
            .whenComplete((_, failure) -> {
              if (failure == null) {
                created.complete(id);
              } else if (failure instanceof StaylineException refusal
                  && NOT_ABOUT_THE_START.stream().anyMatch(refusal::is)) {
                created.completeExceptionally(failure);
              } else {
                var _ =
                    deleteIfUnused(id, by)
                        .whenComplete((_, _) -> created.completeExceptionally(failure));
              }
            });
    var _ =
        created.exceptionally(_ -> {
          if (created.isCancelled()) {
            var _ = deleteIfUnused(id, by);
          }
          return id;
        });
    return created;
  }

  private static void requireChildOf(@Nullable String parent, Session session) {
    if (parent != null && !parent.equals(session.ledger().summary().parent())) {
      throw ErrorCode.ALREADY_EXISTS.because("The id '%s' is in use", session.id());
    }
  }

  public CompletableFuture<None> grant(String sessionId, Grant grant, boolean wanted, String by) {
    return runners.act(sessionId, session -> session.commands().grant(grant, wanted, by));
  }

  /** Says how to run a command as a session's agent would, as the process with this id. */
  public CompletableFuture<Launch> launchOf(
      String sessionId, List<String> command, String processId, boolean confined) {
    return runners.submit(
        sessionId,
        session ->
            completedFuture(session.parts().launches.ofCommand(command, processId, confined)));
  }

  public CompletableFuture<PromptStored> prompt(SendPrompt prompt, String by) {
    return runners.withRunnerForNewWork(
        prompt.sessionId(),
        runner ->
            runner.submit(
                session -> completedFuture(session.managed().turnCommands().prompt(prompt, by))));
  }

  /**
   * Runs the prompts that this host's sessions of an agent have kept for its login. Blocks to list
   * them.
   */
  public CompletableFuture<None> loggedIn(String agent) {
    List<CompletableFuture<None>> released = new ArrayList<>();
    environment
        .store()
        .forEachSession(session -> {
          Failure error = session.lastTurn() == null ? null : session.lastTurn().error();
          if (session.agent().equals(agent) && error != null && error.is(ErrorCode.AUTH_REQUIRED)) {
            // Another host's session refuses, and waits for a login there.
            released.add(
                runners
                    .act(session.sessionId(), loaded -> loaded.turnCommands().loggedIn())
                    .exceptionally(_ -> None.NONE));
          }
        });
    return Futures.allOf(released.stream()).thenApply(_ -> None.NONE);
  }

  public CompletableFuture<CancelOutcome> cancel(CancelTurn cancel, String by) {
    return runners.submit(
        cancel.sessionId(),
        session ->
            completedFuture(
                new CancelOutcome(
                    session.managed().turnCommands().cancel(cancel.submissionId(), by))));
  }

  public CompletableFuture<None> respond(Respond answer, String by) {
    return runners.act(answer.sessionId(), session -> session.turnCommands().respond(answer, by));
  }

  public CompletableFuture<None> editQueued(EditQueued edit, String by) {
    return runners.act(edit.sessionId(), session -> session.turnCommands().editQueued(edit, by));
  }

  public CompletableFuture<None> removeQueued(RemoveQueued removal, String by) {
    return runners.act(
        removal.sessionId(),
        session -> session.turnCommands().removeQueued(removal.submissionId(), by));
  }

  public CompletableFuture<SessionSettings> configure(ConfigureSession change, String by) {
    return withDeadline(
        runners.submit(
            change.sessionId(),
            session -> session.turnCommands().configure(change.setting(), change.value(), by)),
        "the change of '" + change.setting() + "'");
  }

  /**
   * Given the provider's name, {@code estimate} says what the call costs at least, or refuses it.
   */
  public CompletableFuture<ModelPermit> admitModelCall(
      String sessionId, String processId, long requestBytes, Function<String, ModelUsed> estimate) {
    return runners.submit(
        sessionId,
        session ->
            completedFuture(session.parts().modelCalls.admit(processId, requestBytes, estimate)));
  }

  /** Stores what a call has cost so far, which is recorded if the gateway ends before it does. */
  public CompletableFuture<None> noteModelCall(String sessionId, long callId, ModelUsed soFar) {
    return runners.act(sessionId, session -> session.parts().modelCalls.note(callId, soFar));
  }

  /** {@code truncation} tells the user that the provider has dropped part of the request. */
  public CompletableFuture<None> recordModelCall(
      String sessionId, long callId, ModelUsed use, @Nullable String truncation) {
    return runners.act(
        sessionId, session -> session.parts().modelCalls.record(callId, use, truncation));
  }

  /** Cancelling the result withdraws the call from the agent. */
  public CompletableFuture<AgentReply> call(CallAgent request, String by) {
    String ticket = environment.ids().get();
    CompletableFuture<AgentReply> reply =
        runners
            .withRunnerForNewWork(
                request.sessionId(),
                runner ->
                    runner.submit(
                        session -> session.managed().turnCommands().call(request, ticket, by)))
            .copy();
    var _ =
        reply.whenComplete((_, _) -> {
          if (reply.isCancelled()) {
            var _ =
                runners.act(
                    request.sessionId(), session -> session.turnCommands().withdrawCall(ticket));
          }
        });
    return reply;
  }

  /** Stops the wait for an agent's reply after as long as a start may take. */
  <T> CompletableFuture<T> withDeadline(CompletableFuture<T> reply, String what) {
    Future<?> timer =
        environment
            .time()
            .schedule(
                () ->
                    reply.completeExceptionally(
                        ErrorCode.AGENT_TIMEOUT.because("The agent has not answered %s", what)),
                environment.limits().millis(Limit.START_WITHIN));
    var _ = reply.whenComplete((_, _) -> timer.cancel(false));
    return reply;
  }

  public CompletableFuture<None> rename(RenameSession rename, String by) {
    return runners.act(
        rename.sessionId(), session -> session.commands().rename(rename.title(), by));
  }

  public CompletableFuture<None> setRules(SetSessionRules change, String by) {
    return runners.act(
        change.sessionId(),
        session -> {
          environment.policy().requireNotRevoked(by);
          session.managed().commands().setRules(change, by);
        });
  }

  /**
   * Removes revoked devices' allow rules. Their prompts go with any command, by {@link
   * VoidPrompts}.
   */
  public CompletableFuture<None> dropRevokedWork(String sessionId) {
    return runners.act(
        sessionId,
        session ->
            DeviceWork.dropRevokedRules(session.checkpoint(), session.ledger(), environment));
  }

  public CompletableFuture<None> move(String sessionId, PinnedFolder place, String by) {
    return runners.act(sessionId, session -> session.commands().move(place, by));
  }

  /**
   * Takes up a session that has been another host's. It has no {@code place} here if its folder is
   * missing.
   */
  public CompletableFuture<None> arrived(
      String sessionId, @Nullable PinnedFolder place, String by) {
    return runners
        .act(sessionId, session -> session.commands().arrived(place, by))
        .thenCompose(_ -> dropRevokedWork(sessionId))
        .thenCompose(_ ->
            runners.submit(
                sessionId,
                session -> {
                  environment.listener().changed(session.ledger().summary());
                  return completedFuture(None.NONE);
                }));
  }

  /**
   * Completes once an edit can no longer count as that of a turn that has ended. It never fails.
   */
  public CompletableFuture<None> whenSurveyed(String sessionId) {
    return runners.whenSurveyed(sessionId).exceptionally(_ -> None.NONE);
  }

  public CompletableFuture<Folders.Span> span(ReadChanges request) {
    return runners.submit(request.sessionId(), session -> session.parts().changes.span(request));
  }

  /** Tells the conversation of something that a feature has done. It belongs to no turn. */
  public CompletableFuture<None> record(
      String sessionId, List<EventData> events, @Nullable String by) {
    return runners.act(
        sessionId, session -> events.forEach(event -> session.ledger().add(event, by, null)));
  }

  /** Completes when the process has ended, and the last turn's changes are recorded. */
  public CompletableFuture<None> archive(String sessionId, String by) {
    return surveyedAfter(
        sessionId, runners.submit(sessionId, session -> session.managed().commands().archive(by)));
  }

  public CompletableFuture<None> unarchive(
      String sessionId, @Nullable PinnedFolder remade, String by) {
    return runners.act(sessionId, session -> session.commands().unarchive(remade, by));
  }

  public CompletableFuture<None> markRead(String sessionId) {
    return runners.act(sessionId, session -> session.commands().markRead());
  }

  public CompletableFuture<None> pin(String sessionId, boolean pinned) {
    return runners.act(sessionId, session -> session.checkpoint().pinned = pinned);
  }

  public CompletableFuture<None> setTerms(SetTerms terms, String by) {
    return runners.act(
        terms.sessionId(), session -> session.managed().commands().setTerms(terms, by));
  }

  public CompletableFuture<None> resume(String sessionId, String by) {
    return runners.act(sessionId, session -> session.managed().turnCommands().resume(by));
  }

  /** Returns what an open request for permission would do. */
  public CompletableFuture<ToolUse> useOf(String sessionId, String requestId) {
    return runners.submit(
        sessionId, session -> completedFuture(session.parts().requests.useOf(requestId)));
  }

  /** Completes when the process has ended, as do {@link #close} and {@link #delete}. */
  public CompletableFuture<None> sleep(String sessionId, boolean force, String by) {
    return runners.submit(sessionId, session -> session.managed().commands().sleep(force, by));
  }

  public CompletableFuture<None> close(String sessionId, String by) {
    return surveyedAfter(
        sessionId, runners.submit(sessionId, session -> session.managed().commands().close(by)));
  }

  /** Whoever closes a session may remove its folder next. */
  private CompletableFuture<None> surveyedAfter(String sessionId, CompletableFuture<None> closed) {
    return closed.thenCompose(
        _ -> runners.submit(sessionId, session -> session.parts().changes.whenSettled()));
  }

  public CompletableFuture<None> delete(String sessionId, String by) {
    return eraseAfter(
        sessionId, runners.submit(sessionId, session -> session.commands().close(by)), by);
  }

  /**
   * Deletes a session unless anything has happened in it since it was as given, and says whether it
   * did.
   */
  public CompletableFuture<Boolean> deleteIfStill(SessionSummary seen, String by) {
    return eraseAfter(
            seen.sessionId(),
            runners.submit(
                seen.sessionId(),
                session -> {
                  if (session.ledger().lastSeq() != seen.lastSeq()
                      || !session.checkpoint().origin.createdAt().equals(seen.createdAt())) {
                    throw ErrorCode.SESSION_BUSY.because("The session is in use");
                  }
                  return session.commands().close(by);
                }),
            by)
        .thenApply(_ -> true)
        .exceptionallyCompose(failure ->
            StaylineException.in(failure)
                    .filter(why -> why.is(ErrorCode.SESSION_BUSY) || why.is(ErrorCode.NOT_FOUND))
                    .isPresent()
                ? completedFuture(false)
                : failedFuture(failure));
  }

  /** Deletes a session whose start failed or was given up, unless somebody has prompted it. */
  private CompletableFuture<None> deleteIfUnused(String sessionId, String by) {
    return eraseAfter(
        sessionId,
        runners.submit(
            sessionId,
            session -> {
              if (session.managed().checkpoint().prompted) {
                throw ErrorCode.SESSION_BUSY.because("The session is in use");
              }
              return session.commands().close(by);
            }),
        null);
  }

  private CompletableFuture<None> eraseAfter(
      String sessionId, CompletableFuture<None> closed, @Nullable String auditedAs) {
    return surveyedAfter(sessionId, closed)
        .thenCompose(_ -> runners.withRunner(sessionId, runner -> runner.erase(auditedAs)))
        .whenComplete((_, _) -> environment.workers().execute(this::purge));
  }

  /**
   * Ends every agent, and refuses new work from then on. Queued prompts wait for the next start.
   */
  public CompletableFuture<None> halt(String by) {
    return runners.halt(by);
  }

  public void letGoIfMoved(String sessionId) {
    runners.letGoIfMoved(sessionId);
  }

  public void letGoOfMoved() {
    runners.letGoOfMoved();
  }

  private void purge() {
    try {
      if (environment.store().needsPurge()) {
        var _ =
            environment
                .journal()
                .write(new Write.Purge())
                .thenRunAsync(this::purge, environment.workers());
      }
    } catch (StoreException e) {
      LOG.log(
          Level.WARNING,
          "Deleted history is erased at the next start instead: {0}",
          e.getMessage());
    }
  }
}
