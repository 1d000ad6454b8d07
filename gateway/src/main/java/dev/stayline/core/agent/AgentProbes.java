package dev.stayline.core.agent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.Processes;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Starts agents without a session: to say what they can do, to be tried, and to log in or out.
 * Thread-safe.
 */
public final class AgentProbes {
  private static final Logger LOG = System.getLogger(AgentProbes.class.getName());
  private static final Duration INTRODUCE_WITHIN = Duration.ofSeconds(10);

  /** Starts processes, which are ended when the task that it is given to is over. */
  public interface Starter {
    AgentProbe start(Launch launch, AgentProbe.User user) throws IOException;
  }

  /** Runs on a thread of its own, and may block. */
  public interface Task<T> {
    T run(Starter starter) throws IOException, InterruptedException;
  }

  /** Confines an agent that has no session. */
  public interface Walls {
    Launch around(Launch plain, String filesName, List<String> names);
  }

  private final Roster roster;
  private final Walls walls;
  private final Processes processes;
  private final Map<String, CompletableFuture<Handshake>> introductions = new ConcurrentHashMap<>();

  public AgentProbes(Roster roster, Processes processes, Walls walls) {
    this.walls = walls;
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
                    : run(starter ->
                        shakeHands(
                            agent,
                            starter.start(confined(agent), AgentProbe.NOBODY),
                            INTRODUCE_WITHIN)))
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

  /** Says how to start an agent that has no session, in a sandbox. Blocks. */
  public Launch confined(String agent) {
    return walls.around(roster.launchAlone(agent), roster.filesName(agent), roster.namesOf(agent));
  }

  /** Blocks. */
  public Handshake shakeHands(String agent, AgentProbe probe, Duration patience)
      throws IOException, InterruptedException {
    Handshake handshake = Handshake.of(probe.call(Handshake.offer(Handshake.NEWEST), patience));
    roster.remember(agent, handshake);
    return handshake;
  }

  /** Cancelling the result makes the task's processes give up. */
  public <T> CompletableFuture<T> run(Task<T> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread.ofVirtual()
        .start(() -> {
          List<AgentProbe> started = new ArrayList<>();
          try {
            result.complete(
                task.run((launch, user) -> {
                  started.add(new AgentProbe(processes, launch, user, result));
                  return started.getLast();
                }));
          } catch (IOException | RuntimeException | InterruptedException e) {
            result.completeExceptionally(e);
          } finally {
            started.forEach(AgentProbe::close);
          }
        });
    return result;
  }
}
