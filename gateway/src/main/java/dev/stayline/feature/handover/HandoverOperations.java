package dev.stayline.feature.handover;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.Guests;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations that move a conversation between agents, and in and out of their own programs. */
@OperationGroup.Listed(as = "handovers")
public final class HandoverOperations implements OperationGroup {
  public static final Operation<HandOff, SessionDetail> HAND_OFF =
      new Operation<>(
              "session.handoff",
              Role.DRIVER,
              HandOff.class,
              SessionDetail.class,
              "Gives a session to another agent or profile, and returns when that is ready. During a turn it returns at once, and the agent changes when the turn ends.")
          .openTo(Guests.NONE)
          .waitingForEver();

  public static final Operation<FindConversations, ConversationList> CONVERSATIONS =
      new Operation<>(
              "agent.conversations",
              Role.DRIVER,
              FindConversations.class,
              ConversationList.class,
              "Lists the conversations that an agent keeps itself for a folder, newest first, up to 200.")
          .waitingForEver();

  public static final Operation<ImportSession, SessionDetail> IMPORT =
      new Operation<>(
              "session.import",
              Role.DRIVER,
              ImportSession.class,
              SessionDetail.class,
              "Makes a session of one of those, with its history. If it is one already, it returns that.")
          .waitingForEver();

  public static final Operation<SessionRef, ResumeCommand> HAND_BACK =
      new Operation<>(
              "session.handback",
              Role.DRIVER,
              SessionRef.class,
              ResumeCommand.class,
              "Puts the agent to sleep, and returns the command that goes on with the conversation in its own program.")
          .openTo(Guests.NONE);

  public static final Operation<SessionRef, SessionDetail> TAKE_BACK =
      new Operation<>(
              "session.takeback",
              Role.DRIVER,
              SessionRef.class,
              SessionDetail.class,
              "Wakes the agent, and adds what was said in its own program. The next prompt does that too.")
          .waitingForEver();

  private HandoverOperations() {}

  public record HandOff(String sessionId, String agent) implements AboutSession {}

  public record FindConversations(String agent, String cwd) {}

  /** It has a {@code sessionId} if it is a session's already. */
  public record AgentConversation(
      String agentSessionId,
      @Nullable String title,
      @Nullable String updatedAt,
      @Nullable String sessionId) {}

  public record ConversationList(List<AgentConversation> conversations) {}

  public record ImportSession(String agent, String cwd, String agentSessionId) {
    public ImportSession {
      if (agentSessionId.isBlank() || agentSessionId.length() > 256) {
        throw ErrorCode.INVALID_PARAMS.because("'agentSessionId' must be 1 to 256 characters");
      }
    }
  }

  /** For a shell on the session's machine. */
  public record ResumeCommand(String command) {}
}
