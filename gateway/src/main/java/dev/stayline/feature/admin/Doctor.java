package dev.stayline.feature.admin;

import dev.stayline.core.Core;
import dev.stayline.ground.git.GitVersion;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.GatewayOperations.AgentInfo;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Diagnosis;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Looks for what is wrong with a running gateway, and says what to do. Blocks. */
record Doctor(Core core) {
  private static final String OF_A_SERVICE =
      "If the gateway is a service, it has the PATH from when that was installed: run `stayline service install` again from a shell that finds the program";
  private static final long LOW_DISK_BYTES = 512L << 20;
  private static final long WRITE_WITHIN_SECONDS = 5;

  Diagnosis examine() {
    List<Check> checks =
        new ArrayList<>(List.of(journalCheck(), disk(), tools(), git(), agents(), sessions()));
    core.roster().list().agents().stream()
        .filter(agent -> !agent.ready() && core.roster().isConfigured(agent.name()))
        .forEach(agent ->
            checks.add(
                new Check(
                    "agent:" + agent.name(),
                    Health.FAILED,
                    agent.executable() == null ? "Its program cannot be found" : "It is not ready",
                    agent.hint() + (agent.executable() == null ? ". " + OF_A_SERVICE : ""))));
    checks.addAll(core.reporting().checks());
    return new Diagnosis(
        checks.stream().noneMatch(check -> check.health() == Health.FAILED), checks);
  }

  private Check journalCheck() {
    try {
      core.journal()
          .write(new Write.Probe())
          .orTimeout(WRITE_WITHIN_SECONDS, TimeUnit.SECONDS)
          .join();
      return Check.ok("journal", "A write was synced");
    } catch (CompletionException e) {
      return new Check(
          "journal",
          Health.FAILED,
          "A write failed: "
              + (e.getCause() instanceof StoreException why
                  ? why.getMessage()
                  : "it has taken over " + WRITE_WITHIN_SECONDS + " s"),
          (core.store() instanceof SharedStore
                  ? "Start the database, or make room on its disk"
                  : "Make room on the disk of " + core.home().folder() + ", or mend it")
              + ". Agents go on meanwhile");
    }
  }

  private Check disk() {
    long free = core.home().folder().toFile().getUsableSpace();
    String message = "%,d MiB free for %s".formatted(free >> 20, core.home().folder());
    return free >= LOW_DISK_BYTES
        ? Check.ok("disk", message)
        : Check.warning("disk", message, "Make room, or delete old sessions with `stayline prune`");
  }

  private Check tools() {
    List<String> missing =
        Stream.of("cat", "mkfifo").filter(tool -> !core.roster().isOnPath(tool)).toList();
    return missing.isEmpty()
        ? Check.ok("tools", "The shim's tools are on PATH")
        : new Check(
            "tools",
            Health.FAILED,
            "No agent can start without " + String.join(" and ", missing),
            "Start the gateway with /usr/bin and /bin on its PATH");
  }

  private Check git() {
    return GitVersion.problem(core.roster().searchPath())
        .map(problem ->
            Check.warning(
                "git",
                "Diffs, worktrees and the search of files need git. " + problem,
                "Install git %s or later on the gateway's PATH".formatted(GitVersion.OLDEST)))
        .orElseGet(() -> Check.ok("git", "It is on PATH"));
  }

  private Check agents() {
    List<String> ready =
        core.roster().list().agents().stream()
            .filter(agent -> agent.ready() && !agent.name().equals("demo"))
            .map(AgentInfo::name)
            .toList();
    return ready.isEmpty()
        ? Check.warning(
            "agents",
            "No real agent is on the gateway's PATH, which is " + core.roster().searchPath(),
            "`stayline agents` shows how to install one. " + OF_A_SERVICE)
        : Check.ok("agents", "Ready: " + String.join(", ", ready));
  }

  private Check sessions() {
    List<SessionRow> active;
    try {
      active = core.store().activeSessions();
    } catch (StoreException e) {
      return new Check("sessions", Health.FAILED, String.valueOf(e.getMessage()), null);
    }
    List<String> waiting =
        active.stream()
            .map(SessionRow::summary)
            .filter(session -> session.state() == SessionState.REQUIRES_ACTION)
            .map(SessionSummary::sessionId)
            .toList();
    return waiting.isEmpty()
        ? Check.ok("sessions", active.size() + " active, and none waits for an answer")
        : Check.warning(
            "sessions",
            "Waiting for an answer: " + String.join(", ", waiting),
            "`stayline attach SESSION` shows the question");
  }
}
