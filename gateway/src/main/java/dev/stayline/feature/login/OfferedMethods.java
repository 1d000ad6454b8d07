package dev.stayline.feature.login;

import dev.stayline.feature.login.LoginOperations.LoginOption;
import dev.stayline.ground.acp.AgentCall;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.LoginMethod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Asks an agent for its ways to log in, and reads the conventions that agents add to ACP's. */
final class OfferedMethods {
  /** How agents that predate ACP's terminal methods name the command that logs them in. */
  private static final String TERMINAL_COMMAND = "terminal-auth";

  private OfferedMethods() {}

  static AgentCall offer() {
    AgentCall offer = Handshake.offer(Handshake.NEWEST);
    offer.params().withObject("/clientCapabilities/_meta").put(TERMINAL_COMMAND, true);
    return offer;
  }

  /** Reads the answer to {@link #offer} of an agent that {@code agentCommand} has started. */
  static List<LoginOption> in(JsonNode answer, List<String> agentCommand) {
    List<LoginMethod> methods = Handshake.of(answer).logins();
    List<LoginOption> options = new ArrayList<>();
    for (int i = 0; i < methods.size(); i++) {
      JsonNode meta = answer.path("authMethods").path(i).path("_meta");
      // Such a method points the agent at a proxy, which is what a provider is for.
      if (!meta.has("gateway")) {
        options.add(option(methods.get(i), meta, agentCommand));
      }
    }
    // First come those that ask least of a newcomer.
    options.sort(Comparator.comparing(LoginOption::takesKey));
    return options;
  }

  private static LoginOption option(LoginMethod method, JsonNode meta, List<String> agentCommand) {
    // Only OpenAI's form of this method stores the key. The others read it from the environment.
    boolean takesKey = meta.at("/api-key/provider").asString("").equals("openai");
    String description =
        meta.has("api-key") && !takesKey
            ? "Uses the key in the gateway's environment. To have Stayline keep a key, add a provider and a profile."
            : method.description();
    return new LoginOption(
        method.id(),
        method.name(),
        description,
        method.terminal()
            ? Stream.concat(agentCommand.stream(), method.arguments().stream()).toList()
            : commandIn(meta.path(TERMINAL_COMMAND), agentCommand.getFirst()),
        method.env(),
        takesKey);
  }

  private static @Nullable List<String> commandIn(JsonNode terminal, String agentProgram) {
    String program = Json.text(terminal, "command");
    return program == null
        ? null
        : Stream.concat(
                // The agent's own program need not be on the search path.
                Stream.of(agentProgram.endsWith("/" + program) ? agentProgram : program),
                terminal.path("args").valueStream().map(word -> word.asString("")))
            .toList();
  }
}
