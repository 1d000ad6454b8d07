package dev.stayline.core.agent;

import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a session needs to know about kinds of agent. */
public interface Agents {
  /**
   * Says how to start one process of an agent, or throws a failure that says why it cannot be
   * started.
   */
  Launch launch(String agent, String cwd, String sessionId, String processId);

  /** Returns the agent that a name's command starts, if Stayline can tell. Never blocks. */
  default Optional<KnownAgent> recognise(String agent) {
    return Optional.empty();
  }

  /** Returns an agent's latest answer to {@code initialize}, in any session. */
  default Optional<Handshake> handshake(String agent) {
    return Optional.empty();
  }

  /** Returns a name and, if that is a profile's, the name of its agent. */
  default List<String> namesOf(String agent) {
    return List.of(agent);
  }

  /** Returns the name under which an agent's own files are known, if they are. */
  default String filesName(String agent) {
    return agent;
  }

  /** Returns a name that goes on meaning what this one does now, for a session to keep. */
  String pin(String agent);

  /** Returns the profile that a name stands for, if it is more than a kind of agent. */
  Optional<Profile> profile(String agent);

  /** Returns a sentence on how the agent's user logs in. */
  String loginAdvice(String agent, @Nullable Handshake handshake);

  /** Returns the method by which the agent was last logged in through this gateway, if it was. */
  Optional<String> lastLogin(String agent);

  /** Notes an agent's latest answer to {@code initialize}. */
  void remember(String agent, Handshake handshake);
}
