package dev.stayline.core.session.process;

import dev.stayline.core.agent.known.Hook;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.core.agent.known.LaunchPlan;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.acp.AgentCall;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.Rule;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes deny and ask rules hold. An agent asks only what its own mode doubts, so each {@link
 * KnownAgent} is started in a way that makes it also ask about whatever a rule could touch. Where
 * that cannot be done, or has not worked, the session says so.
 */
public final class Enforcement {
  private static final String NOT_YET =
      "it is started through another program, and has not run Stayline's hook yet";

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final SessionEnvironment environment;

  /** The last answer of {@link #needs}, since it is asked for after every line of the agent's. */
  private record Needs(KnownAgent agent, List<Rule> global, List<Rule> own, Set<String> all) {}

  private @Nullable Needs needs;
  private long lastTurnSeq;

  public Enforcement(SessionCheckpoint checkpoint, Ledger ledger, SessionEnvironment environment) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.environment = environment;
  }

  /** Decides what a new process is started with. */
  AgentProcess.Asking plan() {
    AgentProcess.Asking asking = new AgentProcess.Asking();
    Optional<KnownAgent> byCommand = environment.agents().recognise(checkpoint.agent());
    asking.planned = true;
    asking.wrapped = byCommand.isEmpty();
    byCommand
        .or(() -> KnownAgents.behind(checkpoint.handshake))
        .or(() ->
            environment.agents().handshake(checkpoint.origin.agent()).flatMap(KnownAgents::behind))
        .ifPresent(agent -> {
          asking.knownAs = agent.name();
          asking.obstacle = agent.obstacle(asking.wrapped).orElse(null);
          if (asking.obstacle == null) {
            asking.given.addAll(needs(agent));
          }
        });
    return asking;
  }

  /** Adds to a launch what has been planned for its process. */
  Launch applyTo(Launch plain, AgentProcess process) {
    AgentProcess.Asking asking = process.asking;
    if (asking.given.isEmpty()) {
      return plain;
    }
    LaunchPlan plan = new LaunchPlan(plain, hookOf(process));
    KnownAgents.named(asking.knownAs).orElseThrow().prepare(asking.given, plan);
    return plan.launch(asking.wrapped);
  }

  void addToOpening(AgentCall opening, AgentProcess process) {
    if (process.asking.hasHook()) {
      KnownAgents.named(process.asking.knownAs)
          .ifPresent(agent -> agent.addToOpening(opening.params().asObject(), hookOf(process)));
    }
  }

  private Hook hookOf(AgentProcess process) {
    return new Hook(environment.processes().hookOf(process.id).path());
  }

  /** Returns the agent that the session's process is, if Stayline knows it. */
  public Optional<KnownAgent> agent() {
    return KnownAgents.named(checkpoint.process == null ? null : checkpoint.process.asking.knownAs)
        .or(() -> KnownAgents.behind(checkpoint.handshake))
        .or(() -> environment.agents().recognise(checkpoint.agent()));
  }

  @SuppressWarnings("ReferenceEquality") // Each list is replaced whole.
  private Set<String> needs(KnownAgent agent) {
    List<Rule> global = environment.policy().restrictions();
    if (needs == null
        || needs.agent() != agent
        || needs.global() != global
        || needs.own() != checkpoint.rules) {
      List<Rule> all =
          Stream.concat(global.stream(), checkpoint.rules.stream().filter(Rule::restricts))
              .toList();
      needs =
          new Needs(
              agent, global, checkpoint.rules, agent.needs(all, Path.of(checkpoint.origin.cwd())));
    }
    return needs.all();
  }

  private boolean hasRestrictions() {
    return !environment.policy().restrictions().isEmpty()
        || checkpoint.rules.stream().anyMatch(Rule::restricts);
  }

  /**
   * Says whether the rules need a new process for a turn, because this one was started without
   * them.
   */
  public boolean needsRestart(OpenTurn turn) {
    if (turn.seq != lastTurnSeq) {
      lastTurnSeq = turn.seq;
      needs = null; // They may depend on the files.
    }
    return needsRestart();
  }

  private boolean needsRestart() {
    AgentProcess process = checkpoint.process;
    return process != null
        && process.asking.obstacle == null
        && hasRestrictions()
        && agent().filter(agent -> !process.asking.given.containsAll(needs(agent))).isPresent();
  }

  /** Follows the rules as they are now, and tells the user of a new gap. */
  public void review() {
    AgentProcess process = checkpoint.process;
    boolean restricted = checkpoint.raw == null && hasRestrictions();
    if (process != null) {
      process.asking.mustAsk = restricted;
    }
    if (!restricted) {
      checkpoint.rulesGap = null;
      checkpoint.announcedGap = null;
    } else if (process != null
        ? process.ready()
        : checkpoint.handshake != null && agent().isEmpty()) {
      String gap = gap(process);
      // Adopting a process adds no event. Some agents first run their hook at their first prompt.
      if (process != null
          && process.asking.planned
          && gap != null
          && !gap.contains(NOT_YET)
          && !gap.equals(checkpoint.announcedGap)) {
        checkpoint.announcedGap = gap;
        ledger.notice(gap);
      }
      checkpoint.rulesGap = gap;
    }
  }

  private @Nullable String gap(@Nullable AgentProcess process) {
    if (process == null || agent().isEmpty()) {
      return holdOnlyWhereItAsks("Stayline has no way to make it ask");
    }
    AgentProcess.Asking asking = process.asking;
    if (asking.obstacle != null) {
      return holdOnlyWhereItAsks(asking.obstacle);
    }
    if (needsRestart()) {
      return (checkpoint.turn != null && checkpoint.turn.delivered) || process.background
          ? "The newest deny and ask rules hold from the next prompt on, when %s is started again with them. Cancel this turn if that cannot wait."
              .formatted(checkpoint.origin.agent())
          : null;
    }
    if (asking.hasHook() && !asking.heard && (asking.overdue || asking.wrapped)) {
      return holdOnlyWhereItAsks(
          asking.overdue
              ? "it does not run Stayline's hook. Its settings may turn hooks or plugins off, or it may run in a container or on another machine"
              : NOT_YET);
    }
    return null;
  }

  private String holdOnlyWhereItAsks(String why) {
    return "Deny and ask rules do not hold for what %s does without asking, because %s."
        .formatted(checkpoint.origin.agent(), why);
  }
}
