package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.process.Exit;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs a worktree's setup command ahead of the first prompt. The command takes the place of the
 * session's process, and so outlives the gateway as an agent does. The agent is started once before
 * it, so that a missing login shows at once and settings can be chosen meanwhile.
 */
final class Setup {
  private static final String NAME = "setup";
  private static final int TAIL_CHARS = 3000;

  /** Past this, only the end of the output is kept. */
  private static final long MAX_PRINTED_CHARS = 1 << 20;

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Lifecycle lifecycle;
  private final Folders folders;

  Setup(
      String sessionId,
      SessionCheckpoint checkpoint,
      Ledger ledger,
      Lifecycle lifecycle,
      Folders folders) {
    this.sessionId = sessionId;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.lifecycle = lifecycle;
    this.folders = folders;
  }

  /** Called when the session's folder is new. */
  void worktreeMade() {
    folders.worktreeOf(sessionId).ifPresent(made -> made.warnings().forEach(ledger::notice));
    try {
      checkpoint.setup =
          folders.setupCommand(sessionId).isPresent() ? SessionCheckpoint.SetupState.DUE : null;
    } catch (StaylineException unreadable) {
      checkpoint.setup = SessionCheckpoint.SetupState.DUE;
    }
  }

  /** Takes the setup as far as it can go. */
  void advance() {
    boolean wanted =
        checkpoint.setup == SessionCheckpoint.SetupState.DUE
            || (checkpoint.setup != null && checkpoint.turn != null);
    if (!wanted || checkpoint.closed || checkpoint.archived || !checkpoint.requests.isEmpty()) {
      return;
    }
    if (checkpoint.process == null) {
      start();
    } else if (checkpoint.process.ready()) {
      lifecycle.stop(SessionCheckpoint.Stop.RESTART);
    }
  }

  private void start() {
    try {
      // Read each time, so that a retry runs the command as it has been mended.
      String command = folders.setupCommand(sessionId).orElse(null);
      if (command == null) {
        checkpoint.setup = null;
        return;
      }
      lifecycle.startScript(command);
      ledger.add(new EventData.ScriptStarted(NAME, command));
    } catch (StaylineException e) {
      ask("The worktree's setup cannot be read", e.getMessage(), null);
    }
  }

  /** Returns what to start for a script. */
  static List<String> commandLineOf(SessionCheckpoint.Script script) {
    return List.of("/bin/sh", "-c", "exec /bin/sh -ec \"$0\" 2>&1 </dev/null", script.command());
  }

  void heard(String line) {
    SessionCheckpoint.AgentProcess process = requireNonNull(checkpoint.process);
    SessionCheckpoint.Script script = requireNonNull(process.script);
    String text = Output.abridged(line, 10 * TAIL_CHARS) + "\n";
    String tail = script.tail() + text;
    int cut = Math.max(0, tail.length() - TAIL_CHARS);
    process.script =
        new SessionCheckpoint.Script(
            script.command(),
            script.printed() + text.length(),
            tail.substring(Character.isLowSurrogate(tail.charAt(cut)) ? cut + 1 : cut));
    if (process.script.printed() <= MAX_PRINTED_CHARS) {
      ledger.add(new EventData.ScriptOutput(text));
    }
  }

  void exited(Exit exit) {
    SessionCheckpoint.AgentProcess process = requireNonNull(checkpoint.process);
    SessionCheckpoint.Script script = requireNonNull(process.script);
    String rest =
        (script.printed() > MAX_PRINTED_CHARS ? Output.GAP + "\n" + script.tail() : "")
            + (process.failure == null ? exit.stderr() : process.failure.message());
    if (!rest.isEmpty()) {
      ledger.add(new EventData.ScriptOutput(rest));
    }
    EventData.ScriptEnded end =
        new EventData.ScriptEnded(NAME, process.stop == null ? exit.code() : null);
    ledger.add(end, process.stoppedBy);
    lifecycle.scriptExited();
    if (end.succeeded()) {
      checkpoint.setup = null;
    } else if (!checkpoint.closed && !checkpoint.archived) {
      ask(
          end.exitCode() == null
              ? "The worktree's setup was stopped"
              : "The worktree's setup failed with status " + end.exitCode(),
          script.tail() + (script.printed() > MAX_PRINTED_CHARS ? "" : rest),
          script.command());
    }
  }

  /** It has the form of a request for permission, so that every client can show and answer it. */
  private void ask(String title, String output, @Nullable String command) {
    ObjectNode params =
        Json.object().put("sessionId", requireNonNullElse(checkpoint.agentSessionId, ""));
    ObjectNode call =
        params
            .putObject("toolCall")
            .put("toolCallId", "setup-" + ledger.lastSeq())
            .put("title", title);
    if (command != null) {
      call.put("kind", "execute").putObject("rawInput").put("command", command);
    }
    List<String> lines = output.strip().lines().toList();
    String end = String.join("\n", lines.subList(Math.max(0, lines.size() - 8), lines.size()));
    call.putArray("content").addObject().put("type", "content").set("content", Content.text(end));
    List<RequestOpened.Answer> options =
        List.of(
            new RequestOpened.Answer(RequestOpened.RETRY_SETUP, "Try again", "allow_once"),
            new RequestOpened.Answer(RequestOpened.SKIP_SETUP, "Skip the setup", "reject_once"));
    params.set("options", Json.tree(options));
    RequestOpened question =
        new RequestOpened(
            "r" + (ledger.lastSeq() + 1),
            RequestOpened.Kind.PERMISSION,
            title,
            options,
            params,
            null,
            null);
    checkpoint.requests.add(
        new SessionCheckpoint.Request(
            question.requestId(),
            ledger.add(question),
            Json.tree(NAME),
            question.kind(),
            options,
            false));
    checkpoint.setup = SessionCheckpoint.SetupState.PUT_OFF;
  }

  /** Takes the answer to its question. */
  void answered(RequestOpened.@Nullable Answer option) {
    if (option != null) {
      checkpoint.setup =
          option.optionId().equals(RequestOpened.SKIP_SETUP)
              ? null
              : SessionCheckpoint.SetupState.DUE;
    }
  }
}
