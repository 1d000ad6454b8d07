package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Folders;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Script;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.process.Exit;
import dev.stayline.protocol.StaylineException;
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
public final class Setup {
  private static final String NAME = "setup";

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Lifecycle lifecycle;
  private final Folders folders;

  public Setup(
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
  public void worktreeMade() {
    folders.worktreeOf(sessionId).ifPresent(made -> made.warnings().forEach(ledger::notice));
    try {
      checkpoint.setup =
          folders.setupCommand(sessionId).isPresent() ? SessionCheckpoint.SetupState.DUE : null;
    } catch (StaylineException unreadable) {
      checkpoint.setup = SessionCheckpoint.SetupState.DUE;
    }
  }

  /** Takes the setup as far as it can go. */
  public void advance() {
    boolean wanted =
        checkpoint.setup == SessionCheckpoint.SetupState.DUE
            || (checkpoint.setup != null && checkpoint.turn != null);
    if (!wanted || checkpoint.closed || checkpoint.archived || !checkpoint.requests.isEmpty()) {
      return;
    }
    if (checkpoint.process == null) {
      start();
    } else if (checkpoint.process.ready()) {
      lifecycle.stop(AgentProcess.Stop.RESTART);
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

  public void heard(String line) {
    AgentProcess process = requireNonNull(checkpoint.process);
    process.script = requireNonNull(process.script).after(line, ledger);
  }

  public void exited(Exit exit) {
    AgentProcess process = requireNonNull(checkpoint.process);
    Script script = requireNonNull(process.script);
    String output =
        script.finish(process.failure == null ? exit.stderr() : process.failure.message(), ledger);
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
          output,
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
            false,
            null,
            title));
    checkpoint.setup = SessionCheckpoint.SetupState.PUT_OFF;
  }

  /** Takes the answer to its question. */
  public void answered(RequestOpened.@Nullable Answer option) {
    if (option != null) {
      checkpoint.setup =
          option.optionId().equals(RequestOpened.SKIP_SETUP)
              ? null
              : SessionCheckpoint.SetupState.DUE;
    }
  }
}
