package dev.stayline.core.agent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.process.Processes;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.AgentOperations.LoginMethod;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What an agent is started for without a session: to say what it can do, and to log in or out.
 * Thread-safe.
 */
public final class AgentProbes {
  private static final Logger LOG = System.getLogger(AgentProbes.class.getName());
  private static final Duration INTRODUCE_WITHIN = Duration.ofSeconds(10);
  private static final Duration START_WITHIN = Duration.ofMinutes(1);

  /** A login may wait for a person with a browser. */
  private static final Duration LOG_IN_WITHIN = Duration.ofMinutes(15);

  private interface Task<T> {
    T run(AgentProbe probe, Handshake handshake) throws IOException, InterruptedException;
  }

  private final Roster roster;
  private final Processes processes;
  private final Map<String, CompletableFuture<Handshake>> introductions = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<None>> logins = new ConcurrentHashMap<>();

  public AgentProbes(Roster roster, Processes processes) {
    this.roster = roster;
    this.processes = processes;
  }

  /** Returns the agent's handshake, or nothing if it cannot be started or is slow to answer. */
  public CompletableFuture<Optional<Handshake>> introduce(String agent) {
    if (roster.handshake(agent).isPresent()) {
      return completedFuture(roster.handshake(agent));
    }
    return introductions
        .compute(
            agent,
            (_, earlier) ->
                earlier != null && !earlier.isDone()
                    ? earlier
                    : run(agent, AgentProbe.NOBODY, INTRODUCE_WITHIN, (_, handshake) -> handshake))
        .handle((_, failure) -> {
          if (failure != null) {
            LOG.log(
                Level.DEBUG,
                "No handshake with " + agent + "; starting a session will say why",
                failure);
          }
          return roster.handshake(agent);
        });
  }

  /** Cancelling the result ends the attempt. */
  public CompletableFuture<None> logIn(String agent, String methodId, AgentProbe.User user) {
    return changeLogin(
        agent,
        user,
        (probe, handshake) -> {
          List<String> methods =
              handshake.logins().stream()
                  .filter(login -> !login.terminal())
                  .map(LoginMethod::id)
                  .toList();
          if (!methods.contains(methodId)) {
            throw ErrorCode.INVALID_PARAMS.because(
                "'%s' is not among this agent's logins that need no terminal (%s). %s",
                Content.excerpt(methodId, 64),
                methods.isEmpty() ? "it has none" : String.join(", ", methods),
                roster.loginAdvice(agent, handshake));
          }
          probe.call(handshake.dialect().orElseThrow().logIn(methodId), LOG_IN_WITHIN);
          roster.rememberLogin(agent, methodId);
          return None.NONE;
        });
  }

  public CompletableFuture<None> logOut(String agent) {
    return changeLogin(
        agent,
        AgentProbe.NOBODY,
        (probe, handshake) -> {
          roster.rememberLogin(agent, null);
          if (!handshake.can(Handshake.Ability.LOGOUT)) {
            throw ErrorCode.UNKNOWN_METHOD.because(
                "%s cannot log out through ACP. Do it with its own command, on the gateway's machine",
                agent);
          }
          probe.call(handshake.dialect().orElseThrow().logOut(), START_WITHIN);
          return None.NONE;
        });
  }

  /** Takes the place of an attempt under way, which its user has most likely given up. */
  private CompletableFuture<None> changeLogin(String agent, AgentProbe.User user, Task<None> task) {
    CompletableFuture<None> attempt = run(roster.known(agent), user, START_WITHIN, task);
    Optional.ofNullable(logins.put(agent, attempt)).ifPresent(earlier -> earlier.cancel(false));
    return attempt;
  }

  private <T> CompletableFuture<T> run(
      String agent, AgentProbe.User user, Duration startWithin, Task<T> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread.ofVirtual()
        .start(() -> {
          try (AgentProbe probe =
              new AgentProbe(processes, roster.launchAlone(agent), user, result)) {
            Handshake handshake =
                Handshake.of(probe.call(Handshake.offer(Handshake.NEWEST), startWithin));
            roster.remember(agent, handshake);
            result.complete(task.run(probe, handshake));
          } catch (IOException | RuntimeException | InterruptedException e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }
}
