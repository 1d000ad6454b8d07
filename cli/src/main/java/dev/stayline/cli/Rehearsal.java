package dev.stayline.cli;

import dev.stayline.client.Connection;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Streams a few turns from a scripted agent. A start-up cache keeps what Java learns from that, so
 * a new gateway compiles the way of an event once, and at once. It uses no further door, since all
 * that a cache holds counts as memory even when idle.
 */
final class Rehearsal {
  private static final int TURNS = 3;

  /** It answers each prompt with a burst of chunks, and then with single ones. */
  private static final String AGENT =
      """
      say() {
        sed 's|.*|{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"These are the words of chunk &. "}}}}|'
      }
      while read -r line; do
        case $line in
          *'"initialize"'*) result='{"protocolVersion":1}' ;;
          *'"session/new"'*) result='{"sessionId":"s"}' ;;
          *'"session/prompt"'*)
            seq 50000 | say
            for n in $(seq 300); do echo "$n" | say; done
            result='{"stopReason":"end_turn"}' ;;
          *) continue ;;
        esac
        id=${line#*'"id":'}
        printf '{"jsonrpc":"2.0","id":%s,"result":%s}\\n' "${id%%,*}" "$result"
      done
      """;

  private Rehearsal() {}

  /** Call it before the gateway starts. */
  static void addAgentTo(Home home) throws IOException {
    Files.createDirectories(home.folder());
    Files.writeString(
        home.configFile(),
        "agents.rehearsal.command = " + Json.MAPPER.writeValueAsString(List.of("sh", "-c", AGENT)));
  }

  static void run(Connection local, Path project) {
    String id =
        local
            .call(SessionOperations.CREATE, new CreateSession("rehearsal", project.toString()))
            .join()
            .sessionId();
    local.call(EventOperations.ATTACH, new EventOperations.Attach(id, null, null)).join();
    for (int turn = 1; turn <= TURNS; turn++) {
      String turnId =
          local
              .call(TurnOperations.PROMPT, new SendPrompt(id, "Go on", null, null))
              .join()
              .submissionId();
      local
          .call(DigestOperations.WAIT, new DigestOperations.AwaitTurn(id, turnId, null, null))
          .join();
    }
  }
}
