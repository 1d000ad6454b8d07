package dev.stayline.core.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.acp.AgentLineParser;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.process.HookFolder;
import dev.stayline.ground.process.OutputReader;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;

/** Hands each line of a session's process to the part that understands it. */
final class AgentOutput implements OutputReader.Lines {
  private static final Logger LOG = System.getLogger(AgentOutput.class.getName());
  private static final int MAX_HOOK_QUESTION_BYTES = 4 << 20;

  private final AgentLineParser parser = new AgentLineParser();
  private final Session session;
  private final SessionParts parts;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;

  AgentOutput(Session session) {
    this.session = session;
    parts = session.parts();
    checkpoint = session.checkpoint();
    ledger = session.ledger();
  }

  @Override
  public void line(byte[] bytes, int start, int end) {
    if (checkpoint.runsScript()) {
      parts.setup.heard(new String(bytes, start, end - start, UTF_8));
      session.proceed();
      return;
    }
    if (checkpoint.raw != null) {
      parts.raw.heard(new String(bytes, start, end - start, UTF_8));
      session.proceed();
      return;
    }
    for (AgentLine line : parser.parse(bytes, start, end)) {
      if (parts.messages.tookAsText(line)) {
        parts.deadlines.heard();
        continue;
      }
      try {
        parts.messages.hear(line);
      } catch (StoreException e) {
        throw e;
      } catch (RuntimeException e) {
        // A fault would read the same line again for ever.
        LOG.log(Level.ERROR, "A line from an agent could not be handled", e);
        ledger.add(
            new AgentDiagnostic(
                "This line could not be handled: "
                    + new String(bytes, start, Math.min(end - start, 1024), UTF_8)));
        if (line instanceof AgentLine.Message(RpcMessage.Request request)) {
          Failure why =
              ErrorCode.INTERNAL.because("The gateway could not handle this request").failure();
          ledger.send(
              RpcMessage.refusal(request.id(), RpcErrors.encode(why, RpcErrors.INTERNAL_ERROR)));
        }
      }
      session.proceed();
      parts.deadlines.heard();
    }
  }

  @Override
  public void skipped(long length, Envelope envelope) {
    Limits limits = parts.environment.limits();
    AgentLine.PastLimit line =
        new AgentLine.PastLimit(
            envelope,
            "has %d bytes, and may have up to %d (%s)"
                .formatted(
                    length, limits.amount(Limit.AGENT_LINE), limits.sourceOf(Limit.AGENT_LINE)));
    if (checkpoint.raw != null) {
      parts.raw.skipped(line);
    } else if (checkpoint.runsScript()) {
      parts.setup.heard(Output.GAP);
    } else {
      parts.messages.hear(line);
    }
    session.proceed();
  }

  /** Takes in the questions of the agent's hook. Each is handled once, however often it is seen. */
  void hookChanged(HookFolder hook) throws IOException {
    AgentProcess.Asking asking = requireNonNull(checkpoint.process).asking;
    List<String> ids = hook.questionIds();
    asking.heard |= hook.wasHeard();
    asking.answers.keySet().retainAll(ids);
    parts.requests.keepOfHook(ids);
    for (String question : ids) {
      if (!asking.answers.containsKey(question) && !parts.requests.isOpenForHook(question)) {
        parts.requests.askedByHook(question, hook.question(question, MAX_HOOK_QUESTION_BYTES));
      }
    }
    session.proceed();
  }
}
