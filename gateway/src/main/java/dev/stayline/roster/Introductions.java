package dev.stayline.roster;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.access.Device;
import dev.stayline.acp.AgentCall;
import dev.stayline.acp.AgentLine;
import dev.stayline.acp.AgentLineParser;
import dev.stayline.acp.Handshake;
import dev.stayline.process.OutputReader;
import dev.stayline.process.Processes;
import dev.stayline.process.Spool;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/**
 * Finds out what an agent can do before it has a session, for ACP clients that ask. The agent is
 * started only if no handshake with it is known, and ended as soon as it has answered.
 */
public final class Introductions {
  private static final Logger LOG = System.getLogger(Introductions.class.getName());
  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final int MAX_LINE_BYTES = 1 << 20;

  private final Roster roster;
  private final Processes processes;
  private final Map<String, CompletableFuture<Optional<Handshake>>> underWay =
      new ConcurrentHashMap<>();

  public Introductions(Roster roster, Processes processes) {
    this.roster = roster;
    this.processes = processes;
  }

  /**
   * Returns the agent's handshake, or nothing if it cannot be started or is slow to answer. An
   * observer starts no process, not even this one.
   */
  public CompletableFuture<Optional<Handshake>> handshake(String agent, Device asking) {
    Optional<Handshake> known = roster.handshake(agent);
    if (known.isPresent() || !asking.role().includes(Role.DRIVER)) {
      return completedFuture(known);
    }
    // A copy, so that one caller's cancel does not reach the others.
    return underWay
        .computeIfAbsent(
            agent,
            _ -> {
              CompletableFuture<Optional<Handshake>> answer = new CompletableFuture<>();
              Thread.ofVirtual().start(() -> introduce(agent, answer));
              return answer;
            })
        .copy();
  }

  private void introduce(String agent, CompletableFuture<Optional<Handshake>> answer) {
    Semaphore changed = new Semaphore(0);
    try {
      Spool spool =
          processes.launch(
              Ids.next(), roster.launch(agent, roster.neutralFolder()), changed::release);
      try {
        ask(agent, spool, changed);
        answer.complete(roster.handshake(agent));
      } finally {
        spool.stop(false);
        for (boolean waiting = true; waiting && spool.exit() == null; ) {
          waiting = changed.tryAcquire(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        }
        spool.discard();
      }
    } catch (IOException | RuntimeException | InterruptedException e) {
      LOG.log(Level.DEBUG, "No handshake with " + agent + "; starting a session will say why", e);
    } finally {
      underWay.remove(agent);
      answer.complete(Optional.empty());
    }
  }

  private void ask(String agent, Spool spool, Semaphore changed)
      throws IOException, InterruptedException {
    AgentCall offer = Handshake.offer();
    byte[] line =
        new ByteSink(1024)
            .add(RpcMessage.request(0, offer.method(), offer.params()))
            .addByte('\n')
            .toArray();
    spool.completeInput(line, line.length);
    OutputReader output = new OutputReader(spool, 0, MAX_LINE_BYTES);
    OutputReader.Lines listener =
        new OutputReader.Lines() {
          @Override
          public void line(byte[] bytes, int start, int end) {
            for (AgentLine heard : AgentLineParser.parse(bytes, start, end)) {
              if (heard instanceof AgentLine.Message(RpcMessage.Result(_, JsonNode result))) {
                roster.remember(agent, Handshake.of(result));
              }
            }
          }

          @Override
          public void skipped(long length) {}
        };
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (roster.handshake(agent).isEmpty()
        && spool.exit() == null
        && deadline - System.nanoTime() > 0) {
      if (!output.advance(listener)) {
        var _ = changed.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    }
  }
}
