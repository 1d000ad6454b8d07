package dev.stayline.acp;

import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.rpc.RpcMessage;
import org.jspecify.annotations.Nullable;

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

  /** Something that is not protocol, cut to a bounded length. */
  record Noise(String text) implements AgentLine {}
}
