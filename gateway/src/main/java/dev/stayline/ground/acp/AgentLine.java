package dev.stayline.ground.acp;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What one line of an agent's output turned out to be. */
public sealed interface AgentLine {
  /**
   * A {@code session/update}, of which only the envelope has been read.
   *
   * @param extra the notification's other parameters, if it has any
   */
  record SessionUpdate(String sessionId, String kind, RawJson update, @Nullable RawJson extra)
      implements AgentLine {
    SessionUpdate with(RawJson other) {
      return new SessionUpdate(sessionId, kind, other, extra);
    }
  }

  /** Any other JSON-RPC message. */
  record Message(RpcMessage message) implements AgentLine {}

  /**
   * A message that is past a limit.
   *
   * @param why words that follow "The message"
   */
  record PastLimit(Envelope envelope, String why) implements AgentLine {
    /** Returns the error that stands in for it, or that answers it. */
    public Failure failure() {
      return ErrorCode.TOO_LARGE
          .because("The agent's %s was skipped, because it %s", kind(), why)
          .failure();
    }

    private String kind() {
      String method = envelope.method();
      return envelope.isReply()
          ? "reply"
          : method == null
              ? "line"
              : (envelope.id() == null ? "notification " : "request ") + Excerpt.of(method, 100);
    }

    /** Returns the answer that the agent waits for, if it is a request. */
    public Optional<byte[]> answer() {
      return Optional.ofNullable(envelope.method() == null ? null : envelope.id())
          .map(id -> RpcMessage.refusal(id, RpcErrors.encode(failure(), RpcErrors.INTERNAL_ERROR)));
    }

    /** Returns the id of the call that it replies to, if it is a reply. */
    public Optional<JsonNode> repliesTo() {
      return Optional.ofNullable(envelope.isReply() ? envelope.id() : null);
    }
  }

  /** Something that is not protocol, cut to a bounded length. */
  record Noise(String text) implements AgentLine {}
}
