package dev.stayline.core.session;

import static java.util.Objects.requireNonNullElseGet;

import dev.stayline.core.agent.Agents;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.session.history.Contexts;
import dev.stayline.core.session.history.PastTurns;
import dev.stayline.core.session.process.Lifecycle;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.SettingsChanged;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.ShellWord;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Gives a session to another agent, or back to its agent's own program. */
record Handover(
    SessionCheckpoint checkpoint,
    Ledger ledger,
    Lifecycle lifecycle,
    Contexts contexts,
    SessionEnvironment environment) {

  void to(String agent, String by) {
    String sessionId = ledger.summary().sessionId();
    environment.agents().launch(agent, checkpoint.origin.cwd(), sessionId, "");
    checkpoint.successor =
        agent.equals(checkpoint.origin.agent()) ? null : new SessionCheckpoint.Successor(agent, by);
  }

  /** Takes a handover as far as it can go. No turn begins until it is done. */
  void advance() {
    SessionCheckpoint.Successor next = checkpoint.successor;
    if (next == null || checkpoint.turn != null || checkpoint.runsScript()) {
      return;
    }
    if (checkpoint.process != null) {
      lifecycle.stop(AgentProcess.Stop.RESTART, next.by());
      return;
    }
    checkpoint.successor = null;
    Agents agents = environment.agents();
    try {
      change(next, agents.pin(next.agent()), agents.profile(next.agent()));
    } catch (StaylineException goneSince) {
      ledger.notice("The session was not handed over. " + goneSince.getMessage());
    }
  }

  private void change(SessionCheckpoint.Successor next, String pinned, Optional<Profile> profile) {
    SessionCheckpoint.Origin old = checkpoint.origin;
    // The process has ended since the last turn did, so all of that turn has been stored.
    Runnable planContext =
        contexts.plan(
            next.agent(), PastTurns.of(environment.store(), ledger.summary().sessionId()));
    List<JsonNode> servers = new ArrayList<>(old.mcpServers());
    environment
        .agents()
        .profile(checkpoint.agent())
        .map(Profile::mcpServers)
        .ifPresent(servers::removeAll);
    profile.map(Profile::mcpServers).ifPresent(servers::addAll);
    checkpoint.origin =
        new SessionCheckpoint.Origin(next.agent(), old.cwd(), servers, old.createdAt());
    checkpoint.pinnedAgent = pinned;
    checkpoint.chosenBefore.put(old.agent(), checkpoint.chosen);
    checkpoint.chosen =
        requireNonNullElseGet(checkpoint.chosenBefore.remove(next.agent()), LinkedHashMap::new);
    checkpoint.handshake = null;
    checkpoint.needsLogin = false;
    checkpoint.usage = null;
    checkpoint.commandsSeq = 0;
    checkpoint.rulesGap = null;
    checkpoint.settings = List.of();
    NewSessions.instruct(profile, checkpoint);
    ledger.add(
        new EventData.HandedOver(
            old.agent(),
            next.agent(),
            "%s takes over from %s.".formatted(next.agent(), old.agent())),
        next.by());
    ledger.add(new SettingsChanged(List.of()));
    ledger.audit("session.handed-over", next.by(), old.agent() + " to " + next.agent());
    addRestrictions(profile.map(Profile::rules).orElse(List.of()));
    planContext.run();
    checkpoint.wakes = true;
  }

  /** A profile is no way around its own deny and ask rules. */
  private void addRestrictions(List<Rule> ofProfile) {
    List<Rule> all =
        Stream.concat(
                ofProfile.stream()
                    .filter(rule -> rule.restricts() && !checkpoint.rules.contains(rule)),
                checkpoint.rules.stream())
            .toList();
    if (!all.equals(checkpoint.rules)) {
      checkpoint.rules = all;
      ledger.add(new PolicyChanged(all));
    }
  }

  /** Returns the command for the agent's own program. Its process must be ended next. */
  String commandOf(Optional<KnownAgent> agent) {
    String id = checkpoint.agentSessionId;
    boolean hasProgram = agent.flatMap(known -> known.resumeCommand("id")).isPresent();
    if (id == null || (hasProgram && (!checkpoint.hasContext || checkpoint.owesBriefing))) {
      throw ErrorCode.CANNOT_RESTORE.because(
          "The agent has no record of its own of this conversation yet. Send it a prompt first");
    }
    List<String> words =
        agent
            .filter(_ -> id.matches("\\w[\\w.-]{0,200}"))
            .flatMap(known -> known.resumeCommand(id))
            .orElseThrow(() ->
                ErrorCode.CANNOT_RESTORE.because(
                    "Stayline knows no program of %s's own. Its id for this conversation is %s",
                    checkpoint.origin.agent(), Excerpt.of(id, 200)));
    return "cd %s && %s"
        .formatted(ShellWord.quoted(checkpoint.origin.cwd()), String.join(" ", words));
  }

  void handedBack(String command, String by) {
    if (checkpoint.handedBack == null) {
      checkpoint.handedBack = command;
      checkpoint.interrupted = false;
      ledger.add(
          new EventData.HandedBack(
              command,
              "The conversation goes on in %s's own program.".formatted(checkpoint.origin.agent())),
          by);
    }
  }
}
