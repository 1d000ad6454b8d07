package dev.stayline.core.session.process;

import dev.stayline.core.sandbox.BlockedPaths;
import dev.stayline.core.sandbox.Sandboxes;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.conversation.Terminal;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.OneLine;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Tells the user, in the conversation, where the agent has met a wall and which grant would open
 * it.
 */
final class WallNotices {
  private static final int MAX_IN_A_TURN = 3;
  private static final int MAX_CALLS = 64;

  /** A failure is told at the end of a command's output. */
  private static final int TAIL_BYTES = 32 * 1024;

  /** What a tool call is about, which its failure may not repeat. */
  private record Subject(List<String> paths, boolean writing) {}

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Sandboxes sandboxes;

  // Of the present turn. They are not stored, so after a restart a notice may come again.
  private final Set<String> told = new HashSet<>();
  private final SequencedMap<String, Subject> subjects = new LinkedHashMap<>();

  WallNotices(SessionCheckpoint checkpoint, Ledger ledger, Sandboxes sandboxes) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.sandboxes = sandboxes;
  }

  void turnEnded() {
    told.clear();
    subjects.clear();
  }

  void heard(AgentLine.SessionUpdate update, Guards guards) {
    if (told.size() >= MAX_IN_A_TURN) {
      return;
    }
    String tail = update.update().tail(TAIL_BYTES);
    boolean ofTerminal = update.kind().startsWith("terminal_");
    if (!ofTerminal
        && !BlockedPaths.mayBeIn(tail)
        && !tail.contains("\"locations\"")
        && !tail.contains("\"failed\"")) {
      return;
    }
    JsonNode fields = update.update().tree();
    BlockedPaths blocked =
        new BlockedPaths(
            guards.walls(),
            guards.mounts(),
            Path.of(checkpoint.origin.cwd()),
            sandboxes::isPrivate);
    Subject subject = subjectOf(fields);
    Stream<BlockedPaths.Blocked> ofFailure =
        subject != null && "failed".equals(Json.text(fields, "status"))
            ? subject.paths().stream().flatMap(path -> blocked.at(path, subject.writing()).stream())
            : Stream.of();
    Stream<String> printed =
        ofTerminal
            ? Stream.of(Terminal.printedIn(fields))
            : Stream.of("content", "rawOutput", "_meta")
                .map(fields::path)
                .flatMap(WallNotices::textsIn);
    Stream.concat(
            printed
                .map(text -> text.substring(Math.max(0, text.length() - TAIL_BYTES)))
                .flatMap(blocked::in),
            ofFailure)
        .forEach(this::tell);
  }

  private @Nullable Subject subjectOf(JsonNode call) {
    String id = Json.text(call, "toolCallId", "");
    List<String> paths =
        call.path("locations")
            .valueStream()
            .limit(4)
            .map(each -> Json.text(each, "path", ""))
            .filter(path -> path.length() < 4096)
            .toList();
    if (!paths.isEmpty() && id.length() < 200) {
      Subject earlier = subjects.get(id);
      subjects.put(
          id,
          new Subject(
              paths,
              "edit".equals(Json.text(call, "kind")) || (earlier != null && earlier.writing())));
      if (subjects.size() > MAX_CALLS) {
        subjects.pollFirstEntry();
      }
    }
    return subjects.get(id);
  }

  /** The two sides of a diff are a file's text, and no output. */
  private static Stream<String> textsIn(JsonNode node) {
    return node.isString()
        ? Stream.of(node.stringValue())
        : "diff".equals(Json.text(node, "type"))
            ? Stream.of()
            : node.valueStream().flatMap(WallNotices::textsIn);
  }

  private void tell(BlockedPaths.Blocked blocked) {
    Grant grant = blocked.grant();
    if (told.size() < MAX_IN_A_TURN && told.add(grant == null ? "" : grant.toString())) {
      ledger.add(
          new SessionNotice(
              OneLine.of(
                  "The sandbox probably stopped the agent at %s, which %s."
                      .formatted(blocked.path(), blocked.why())),
              grant));
    }
  }

  void found(Guards.Finding finding) {
    ledger.add(
        new SessionNotice(
            finding.describe(),
            finding instanceof Guards.Moved ? BlockedPaths.guarded(finding.path()).grant() : null));
  }
}
