package dev.stayline.cli.session;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.TermsOptions;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Bounds;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
    name = "run",
    description = {
      "Run one prompt, and stream the reply.",
      "The reply goes to standard output and all else to standard error. The status is 0 only if the agent finished, and any check passed. It waits through usage limits and passing errors."
    })
public final class RunCommand extends ClientCommand {
  @Parameters(
      paramLabel = "PROMPT",
      description =
          "The prompt. Text on standard input is added to it, or is the prompt if none is given.")
  List<String> words = new ArrayList<>();

  @Mixin PromptOptions source = new PromptOptions();
  @Mixin NewSessionOptions fresh = new NewSessionOptions();

  @Option(
      names = {"-s", "--session"},
      paramLabel = "SESSION",
      description = "Continue this session.")
  @Nullable String session;

  @Mixin TurnOptions answers = new TurnOptions();

  @Mixin TermsOptions terms = new TermsOptions();

  @Option(
      names = {"-d", "--detach"},
      description = "Print the session's id and return, once the prompt is stored.")
  boolean detach;

  @Option(names = "--keep", description = "Leave a new session's agent running afterwards.")
  boolean keep;

  @Override
  public Integer call() throws IOException {
    ScriptedTurn.Policy policy = answers.policy();
    if (session != null
        && (fresh.agent != null
            || fresh.cwd != null
            || fresh.title != null
            || fresh.inWorktree()
            || fresh.readOnly)) {
      throw new WrongUse(
          "--agent, --cwd, --title, --worktree and --read-only are for a new session, and do not go with --session");
    }
    if (detach && policy != ScriptedTurn.Policy.ASK) {
      throw new WrongUse(
          "--approve and --deny need this command to stay. With --detach, use rules or --deny-after");
    }
    Bounds bounds = terms.bounds();
    List<JsonNode> content = source.content(io, words);
    SessionDetail before = session(session != null ? session : fresh.start(this, true));
    String sessionId = before.sessionId();
    if (session != null) {
      fresh.configure(this, sessionId);
    }
    SendPrompt prompt =
        new SendPrompt(sessionId, null, content, Ids.next(), null, terms.check, bounds);
    if (detach) {
      ask(TurnOperations.PROMPT, prompt);
      io.noteIfAtTerminal(
          "It is at work. `stayline top` shows how it goes, and `stayline wait %s` waits for it."
              .formatted(sessionId));
      return report(
          Json.object().put("sessionId", sessionId).put("submissionId", prompt.submissionId()),
          sessionId);
    }
    String stopReason =
        new ScriptedTurn(io, client(), prompt, policy, json)
            .run(session == null ? 0 : before.lastSeq(), before.pendingRequests());
    tidyUp(sessionId);
    return stopReason.equals(TurnEnded.END_TURN) ? DONE : FAILED;
  }

  /** A script may run hundreds of prompts, and must not leave an agent behind for each. */
  private void tidyUp(String sessionId) {
    try {
      ask(SessionOperations.MARK_READ, new SessionRef(sessionId));
      if (session == null && !keep) {
        ask(SessionOperations.SLEEP, new SleepSession(sessionId, true));
      }
    } catch (StaylineException e) {
      io.note("The agent was left running: " + e.getMessage());
    }
    if (session == null && !json) {
      io.note(
          "Session "
              + sessionId
              + (fresh.inWorktree()
                  ? ", in a worktree of its own. `stayline diff "
                      + sessionId
                      + "` shows what changed, and `stayline merge -s "
                      + sessionId
                      + "` merges what is committed."
                  : ""));
    }
  }
}
