package dev.stayline.core.agent.known;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The environment that points one process at the model bridge, while it is put together. */
public final class BridgeWiring extends Variables {
  /** The variable that has the process's credential. */
  static final String KEY = "STAYLINE_MODEL_KEY";

  /** What the bridge is called among an agent's own providers. */
  static final String NAME = "stayline";

  /**
   * Where a process finds its provider.
   *
   * @param provider without its key
   * @param models those to offer, the default first
   */
  public record Route(
      SetProvider provider, String address, String credential, List<String> models) {
    Api api() {
      return provider.api();
    }

    /** Returns the base URL as the API's own SDK wants it. */
    String url() {
      return api().isOpenAi() ? address + "/v1" : address;
    }
  }

  final Route route;
  final Path cwd;

  /** For the settings that Stayline writes in place of a user's own. It may not exist yet. */
  final Path settingsFolder;

  public BridgeWiring(Map<String, String> given, Route route, Path cwd, Path settingsFolder) {
    super(given);
    this.route = route;
    this.cwd = cwd;
    this.settingsFolder = settingsFolder;
  }

  /** Returns the variables for a command, or throws why it would go around the bridge. Blocks. */
  public Map<String, String> variablesFor(List<String> command) {
    Optional<KnownAgent> known = KnownAgents.startedBy(command);
    try {
      if (known.isPresent()) {
        addCommonVariables();
        known.get().useBridge(this);
      } else {
        // A script may start any of them, or an agent that reads only the common variables.
        for (KnownAgent agent : KnownAgents.ALL) {
          if (agent.apis().contains(route.api())) {
            agent.useBridge(this);
          }
        }
        addCommonVariables();
      }
    } catch (IOException e) {
      throw ErrorCode.AGENT_UNAVAILABLE.because(
          "The agent cannot be given its settings for the provider '%s': %s",
          route.provider().name(), e);
    }
    return env;
  }

  private void addCommonVariables() {
    Api api = route.api();
    env.put("STAYLINE_MODEL_PROVIDER", route.provider().name());
    env.put("STAYLINE_MODEL_API", api.toString());
    env.put("STAYLINE_MODEL_URL", route.url());
    env.put(KEY, route.credential());
    env.put("STAYLINE_MODELS", String.join("\n", route.models()));
    String prefix = api.isOpenAi() ? "OPENAI" : api.name();
    env.put(api == Api.GEMINI ? "GOOGLE_GEMINI_BASE_URL" : prefix + "_BASE_URL", route.url());
    env.put(prefix + "_API_KEY", route.credential());
    route.models().stream().findFirst().ifPresent(model -> env.put(prefix + "_MODEL", model));
    // A proxy that the user has set for the outside could not reach this address.
    List<String> direct =
        Stream.of(Optional.of("127.0.0.1"), variable("NO_PROXY"), variable("no_proxy"))
            .flatMap(Optional::stream)
            .distinct()
            .toList();
    // Most programs take a star for every host only if it stands alone.
    String hosts = direct.contains("*") ? "*" : String.join(",", direct);
    env.putAll(Map.of("NO_PROXY", hosts, "no_proxy", hosts));
  }
}
