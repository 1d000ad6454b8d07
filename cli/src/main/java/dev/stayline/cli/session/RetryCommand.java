package dev.stayline.cli.session;

import dev.stayline.cli.chat.Retry;
import dev.stayline.cli.common.SessionCommand;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "retry",
    description = "Send the prompt of a failed turn again, and stream the reply as `run` does.")
public final class RetryCommand extends SessionCommand {
  @Mixin TurnOptions answers = new TurnOptions();

  @Override
  public Integer call() {
    ScriptedTurn.Policy policy = answers.policy();
    SessionDetail failed = session(session);
    SendPrompt prompt = StaylineClient.waitFor(Retry.promptFor(client(), failed));
    String stopReason =
        new ScriptedTurn(io, client(), prompt, policy, json)
            .run(failed.lastSeq(), failed.pendingRequests());
    ask(SessionOperations.MARK_READ, new SessionRef(failed.sessionId()));
    return stopReason.equals(TurnEnded.END_TURN) ? DONE : FAILED;
  }
}
