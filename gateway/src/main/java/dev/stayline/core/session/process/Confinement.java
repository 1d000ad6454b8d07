package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.agent.Agents;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.core.sandbox.Grants;
import dev.stayline.core.sandbox.SandboxSubject;
import dev.stayline.core.sandbox.Sandboxes;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Deadlines;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.SessionState;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has a session's processes confined, and keeps their walls as the owner's grants and the files
 * change.
 */
public final class Confinement {
  private static final long SWEEP_EVERY_MILLIS = 1000;

  private static final long SWEEP_WHEN_IDLE_MILLIS = 10_000;
  private static final String FROM_BEFORE =
      "This agent was started before Stayline confined agents. It is confined from its next start: `stayline sleep` ends this process.";

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final SessionEnvironment environment;
  private final WallNotices notices;

  // Not stored. The guards are read from their file at first use.
  private @Nullable String guardedProcess;
  private Optional<Guards> guards = Optional.empty();
  private boolean workedSinceSweep;
  private boolean turnLeftJobs = true;
  private long nextSweep = Deadlines.NEVER;

  public Confinement(
      String sessionId,
      SessionCheckpoint checkpoint,
      Ledger ledger,
      SessionEnvironment environment) {
    this.sessionId = sessionId;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.environment = environment;
    notices = new WallNotices(checkpoint, ledger, environment.sandboxes());
  }

  /** A child has the grants of an agent or a profile only if its parent has them too. */
  public static List<String> namesOf(SessionCheckpoint checkpoint, Agents agents) {
    SessionCheckpoint.Parent parent = checkpoint.parent;
    return Stream.concat(
            Stream.of(checkpoint.origin.agent()), agents.namesOf(checkpoint.agent()).stream())
        .distinct()
        .filter(name -> parent == null || parent.names().contains(name))
        .toList();
  }

  private AgentProcess.Built wanted() {
    return new AgentProcess.Built(
        environment
            .sandboxes()
            .grantsOf(namesOf(checkpoint, environment.agents()), checkpoint.grants),
        KnownAgents.behind(checkpoint.handshake)
            .filter(_ -> environment.agents().recognise(checkpoint.agent()).isEmpty())
            .map(KnownAgent::name)
            .orElseGet(() -> environment.agents().filesName(checkpoint.agent())));
  }

  /** Decides on a new process's sandbox, so that this is stored before the process can exist. */
  void plan(AgentProcess process) {
    try {
      Sandboxes.Offer offer = environment.sandboxes().offer();
      checkpoint.sandbox = offer.kind();
      checkpoint.sandboxGaps = offer.gaps();
      process.walls = offer.kind() == SandboxKind.OFF ? null : wanted();
      process.hiddenBackups = environment.sandboxes().hiddenBackups();
    } catch (StaylineException _) {
      // The launch fails with it, and the turn with that.
    }
  }

  /** Confines the session's process, or a command that is to run as it would. */
  Launch applyTo(Launch plain, String processId) {
    boolean isScript = false;
    if (checkpoint.process != null && checkpoint.process.id.equals(processId)) {
      plan(checkpoint.process);
      isScript = checkpoint.runsScript();
    }
    AgentProcess.Built wanted = wanted();
    PinnedFolder place = checkpoint.place;
    return environment
        .sandboxes()
        .confine(
            plain,
            new SandboxSubject(
                sessionId,
                wanted.filesName(),
                place == null || isScript ? Walls.real(plain.cwd()) : Path.of(place.root()),
                place == null ? checkpoint.origin.cwd() : place.origin(),
                wanted.grants(),
                checkpoint.parent == null ? List.of() : checkpoint.parent.guards(),
                checkpoint.origin.mcpServers()),
            processId);
  }

  public void grant(Grant grant, boolean wanted, String by) {
    checkpoint.grants = Grants.changed(checkpoint.grants, grant, wanted);
    ledger.audit(wanted ? Grants.GRANTED : Grants.REVOKED, by, grant.toString());
    boolean waits = wanted && checkpoint.process != null && wouldForget();
    ledger.add(
        new SessionNotice(
            "The agent may %s%s %s%s"
                .formatted(
                    wanted ? "" : "no longer ",
                    grant.access(),
                    grant.path(),
                    waits
                        ? " from its next start. It cannot restore a conversation, so that waits for `stayline sleep --force`."
                        : ", from its next prompt on.")),
        by);
  }

  /**
   * An agent that saved "always" in its project would have that set aside as planted. If it finds
   * the folder there and closed, it keeps the answer for as long as its process runs.
   */
  public void allowingAlways() {
    Optional<Path> folder =
        guards()
            .flatMap(_ -> KnownAgents.named(wanted().filesName()))
            .flatMap(KnownAgent::savesApprovalsIn)
            .map(name -> Walls.real(Path.of(checkpoint.origin.cwd())).resolve(name));
    if (folder.isPresent()) {
      sweep(false);
      if (folder.get().toFile().mkdir()) {
        var _ =
            environment
                .sandboxes()
                .sweep(requireNonNull(checkpoint.process).id, guards.orElseThrow(), false, false);
      }
    }
  }

  private boolean wouldForget() {
    return checkpoint.hasContext && !checkpoint.canRestore();
  }

  /**
   * Brings the walls up to date just before a prompt, and says whether that takes a new process. A
   * wider sandbox is not worth a conversation, and a narrower one is.
   */
  public boolean needsRestart() {
    AgentProcess process = requireNonNull(checkpoint.process);
    sweep(true);
    AgentProcess.Built built = process.walls;
    if (built == null) {
      return false;
    }
    if (!environment.sandboxes().hiddenBackups().stream()
        .allMatch(backup -> process.hiddenBackups.stream().anyMatch(Path.of(backup)::startsWith))) {
      return true;
    }
    AgentProcess.Built wanted = wanted();
    return !wanted.equals(built)
        && (!wouldForget()
            || built.filesName() == null
            || !wanted.grants().containsAll(built.grants()));
  }

  /** Called after everything that happens to the session. */
  public void review() {
    AgentProcess process = checkpoint.process;
    if (process != null && process.launched && checkpoint.sandbox == null) {
      checkpoint.sandbox = SandboxKind.OFF;
      checkpoint.sandboxGaps = List.of(FROM_BEFORE);
    }
    if (process != null && process.walls != null && isAtWork(process) && !workedSinceSweep) {
      workedSinceSweep = true;
      nextSweep = environment.time().steadyMillis() + SWEEP_EVERY_MILLIS;
    } else if (process != null && process.walls != null && nextSweep == Deadlines.NEVER) {
      nextSweep = environment.time().steadyMillis() + SWEEP_WHEN_IDLE_MILLIS;
    }
  }

  private boolean isAtWork(AgentProcess process) {
    return checkpoint.raw != null
        ? checkpoint.state() == SessionState.RUNNING
        : process.script != null
            || (checkpoint.turn != null && checkpoint.turn.delivered)
            || (process.jobsUnchecked && turnLeftJobs)
            || checkpoint.worksInBackground();
  }

  public long deadline() {
    return nextSweep;
  }

  /** Says whether it had anything to do. */
  public boolean tick() {
    if (environment.time().steadyMillis() < nextSweep) {
      return false;
    }
    boolean worked = workedSinceSweep;
    long before = ledger.lastSeq();
    // At the end of work in the background, which has no turn to end.
    sweep(worked && checkpoint.process != null && !isAtWork(checkpoint.process));
    review();
    // A look that finds nothing must not keep an idle session awake.
    return worked || ledger.lastSeq() > before;
  }

  /** Called as a turn or a process ends, so that what is found belongs to it. */
  public void workEnded() {
    review();
    if (workedSinceSweep && checkpoint.process != null) {
      AgentProcess process = checkpoint.process;
      // The session's own look comes a second later, and what its user does meanwhile is theirs.
      turnLeftJobs =
          process.promptedMillis != null
              && (checkpoint.turn == null || checkpoint.turn.usedTools)
              && environment.processes().hasJobs(process.id, process.promptedMillis);
      sweep(true);
    }
    notices.turnEnded();
  }

  private void sweep(boolean thorough) {
    AgentProcess process = checkpoint.process;
    boolean worked = workedSinceSweep || (process != null && isAtWork(process));
    workedSinceSweep = false;
    nextSweep = Deadlines.NEVER;
    if (process == null || guards().isEmpty()) {
      return;
    }
    for (Guards.Finding finding :
        environment.sandboxes().sweep(process.id, guards.get(), worked, thorough)) {
      // Until a new repository has walls, it is disarmed after each turn. That costs less than
      // the conversation or a running server would.
      boolean rebuild =
          finding instanceof Guards.Open
              || (finding instanceof Guards.NewRepository
                  && !wouldForget()
                  && !checkpoint.worksInBackground());
      if (rebuild && process.walls != null) {
        process.walls = new AgentProcess.Built(process.walls.grants(), null);
        ledger.checkpointMayHaveChanged();
      }
      if (!(finding instanceof Guards.NewRepository)) {
        notices.found(finding);
      }
    }
  }

  private Optional<Guards> guards() {
    AgentProcess process = checkpoint.process;
    if (process == null || process.walls == null || !process.launched) {
      return Optional.empty();
    }
    if (!process.id.equals(guardedProcess)) {
      guardedProcess = process.id;
      guards = environment.processes().guardsOf(process.id);
    }
    return guards;
  }

  /** Takes an update about a tool call or a terminal. */
  public void heard(AgentLine.SessionUpdate update) {
    guards().ifPresent(own -> notices.heard(update, own));
  }
}
