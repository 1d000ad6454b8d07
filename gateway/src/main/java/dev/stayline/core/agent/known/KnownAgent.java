package dev.stayline.core.agent.known;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.Quota;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An agent whose ways Stayline knows. Any other works too, through ACP alone. */
public interface KnownAgent {
  /** What a process needs in order to run the hook. */
  String HOOK = "hook";

  String name();

  /** Matches the word of a command that starts it: its program, or its package. */
  Pattern program();

  /** Says whether this is the name that it gives in its handshake. */
  boolean callsItself(String name);

  /** Says how to find, install and log in to it, unless it comes with Stayline. */
  Optional<AgentKind> kind();

  /**
   * Returns the APIs in which it can call the model bridge. With any other it would ignore that.
   */
  default List<Api> apis() {
    return List.of(Api.values());
  }

  /** Says whether it works on a provider only if it is told a model. */
  default boolean needsModel() {
    return false;
  }

  /**
   * Makes a process call the model bridge whatever its user's settings and logins say, and changes
   * none of those. Throws why that cannot be done. It may read and write files.
   */
  default void useBridge(BridgeWiring wiring) throws IOException {}

  /**
   * Returns what a process must have been started with for these deny and ask rules to hold. A
   * process that lacks any of it is started again. It is asked before each prompt, and may read
   * files.
   */
  default Set<String> needs(List<Rule> restrictions, Path folder) {
    return Set.of(HOOK);
  }

  /**
   * Says which files and variables are its own. Its sandbox shows them, and every other hides them.
   */
  default void listOwnFiles(OwnFiles own) {}

  /**
   * Is given a folder with a stand-in for {@code bwrap}, in a sandbox where the real one cannot
   * start.
   */
  default void useInPlaceOfBubblewrap(Path folder, LaunchPlan plan) {}

  /** Names the folder in a project where it would save an answer of "always", if it does. */
  default Optional<String> savesApprovalsIn() {
    return Optional.empty();
  }

  /** Returns variables for a short process that only answers a question about the agent. */
  default Map<String, String> variablesWithNoSession() {
    return Map.of();
  }

  /** Gives a process what it {@link #needs}. */
  void prepare(Set<String> needs, LaunchPlan plan);

  /** Adds to the call that opens or restores a session, in a process that has the hook. */
  default void addToOpening(ObjectNode params, Hook hook) {}

  /**
   * Says why it cannot be made to ask here, if it cannot. It may read files.
   *
   * @param wrapped whether it is started through a program that Stayline does not know
   */
  default Optional<String> obstacle(boolean wrapped) {
    return Optional.empty();
  }

  /** Returns the error, if the last chunk of a turn that it ended as a success is one. */
  default Optional<String> errorIn(JsonNode lastChunk) {
    return Optional.empty();
  }

  /** Returns what a {@code usage_update} says of its allowance, under the name given. */
  default Optional<Quota> quotaIn(JsonNode update, String agent) {
    return Optional.empty();
  }

  /** Says whether it takes a prompt out of its context when that prompt's turn fails. */
  default boolean forgetsFailedPrompts() {
    return false;
  }

  /** Says whether it copies all of a session, whichever message a fork names. */
  default boolean forksOnlyAtTheEnd() {
    return false;
  }

  /** Returns the command that goes on with one of its sessions in its own program. */
  default Optional<List<String>> resumeCommand(String agentSessionId) {
    return Optional.empty();
  }

  /** Returns a replayed message of the user's without what the agent has added to it. */
  default String userWordsIn(String message) {
    return message;
  }

  /** A conversation that an agent keeps itself. {@code updatedAt} is in ISO 8601. */
  record SavedSession(String agentSessionId, @Nullable String title, @Nullable String updatedAt) {}

  /** Reads its conversations in a folder from its files, if it cannot list them. Blocks. */
  default Optional<List<SavedSession>> savedSessions(OwnFiles own, String folder)
      throws IOException {
    return Optional.empty();
  }

  /** Matches a program in any folder, or an npm package of any version. */
  static Pattern programOrPackage(String program, String npmPackage) {
    return Pattern.compile("(.*/)?(%s|%s([@/].*)?)".formatted(program, npmPackage));
  }
}
