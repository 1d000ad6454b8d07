package dev.stayline.core.agent;

import static dev.stayline.protocol.operation.ProviderOperations.BUILT_IN_AGENT;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.agent.known.BridgeWiring;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.Provider;
import dev.stayline.core.provider.Providers;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.text.Excerpt;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What a name stands for when it is more than a kind of agent. Thread-safe. */
final class Profiles {
  /** No name that a user gives has a colon. */
  private static final String PINNED = BUILT_IN_AGENT + ":";

  private final Supplier<Map<String, AgentKind>> kinds;
  private final Providers providers;
  private final BridgeAccess bridge;
  private final Home home;

  Profiles(
      Supplier<Map<String, AgentKind>> kinds, Providers providers, BridgeAccess bridge, Home home) {
    this.home = home;
    this.kinds = kinds;
    this.providers = providers;
    this.bridge = bridge;
  }

  List<Profile> saved() {
    return providers.profiles();
  }

  /**
   * A provider that the built-in agent can use is a profile by itself, and the first of them is
   * that agent's own.
   */
  List<Profile> implied() {
    List<String> usable =
        providers.all().stream()
            .filter(
                provider -> provider.api().isOpenAi() && kinds.get().containsKey(BUILT_IN_AGENT))
            .map(Provider::name)
            .toList();
    return Stream.concat(
            usable.stream()
                .filter(name -> !kinds.get().containsKey(name))
                .map(name -> plain(name, name)),
            usable.stream().limit(1).map(first -> plain(BUILT_IN_AGENT, first)))
        .toList();
  }

  private static Profile plain(String name, String provider) {
    return new Profile(name, null, provider, null, null, null, null, null, null, null, null);
  }

  /**
   * The built-in agent's provider is whichever is first, and a conversation must not move to a
   * newcomer.
   */
  String pin(String name) {
    boolean byOrder =
        name.equals(BUILT_IN_AGENT)
            && saved().stream().noneMatch(profile -> profile.name().equals(name));
    return find(name).filter(_ -> byOrder).map(profile -> PINNED + profile.provider()).orElse(name);
  }

  Optional<Profile> find(String name) {
    if (name.startsWith(PINNED)) {
      return Optional.of(plain(BUILT_IN_AGENT, name.substring(PINNED.length())));
    }
    return Stream.concat(saved().stream(), implied().stream())
        .filter(profile -> profile.name().equals(name))
        .findFirst();
  }

  /**
   * Returns the profile's kind of agent, or throws a failure that says why the profile cannot work.
   */
  AgentKind check(Profile profile) {
    AgentKind kind = kinds.get().get(profile.agentName());
    if (kind == null) {
      throw ErrorCode.NOT_FOUND.because(
          "The profile '%s' names the agent '%s', and the agents are: %s",
          profile.name(),
          Excerpt.of(profile.agentName(), 64),
          String.join(", ", kinds.get().keySet()));
    }
    if (profile.provider() != null) {
      Provider provider = providers.named(profile.provider());
      Optional<KnownAgent> known =
          KnownAgents.startedBy(kind.command()).or(() -> KnownAgents.named(kind.name()));
      Optional<List<Api>> spoken = known.map(KnownAgent::apis);
      if (spoken.isPresent() && !spoken.get().contains(provider.api())) {
        throw ErrorCode.INVALID_PARAMS.because(
            "%s speaks %s, and the provider '%s' has the API %s",
            kind.name(),
            spoken.get().stream().map(Api::toString).collect(joining(" or ")),
            provider.name(),
            provider.api());
      }
      if (known.filter(KnownAgent::needsModel).isPresent()
          && modelsOf(profile, provider).isEmpty()) {
        throw ErrorCode.INVALID_PARAMS.because(
            "%s needs a model: give the profile '%s' one, or its provider a list",
            kind.name(), profile.name());
      }
    }
    return kind;
  }

  private static List<String> modelsOf(Profile profile, Provider provider) {
    return Stream.concat(Stream.ofNullable(profile.model()), provider.models().stream())
        .distinct()
        .toList();
  }

  /** Says what keeps the profile from working, if anything does. */
  Optional<String> problemOf(Profile profile) {
    try {
      check(profile);
      return Optional.ofNullable(profile.provider())
          .flatMap(name -> providers.named(name).problem())
          .or(() -> providers.problemOf(profile));
    } catch (StaylineException e) {
      return Optional.of(e.getMessage());
    }
  }

  /**
   * Returns a process's environment: no provider's key, the agent's own variables, and the way to
   * its provider. Blocks.
   */
  Map<String, String> environment(
      String name, AgentKind kind, Path cwd, String sessionId, String processId) {
    Map<String, String> env = new HashMap<>(providers.blanks());
    env.putAll(kind.env());
    Profile profile = find(name).orElse(null);
    Optional<String> address = bridge.addressOf(sessionId, processId);
    if (profile == null || profile.provider() == null || address.isEmpty()) {
      return env;
    }
    Provider provider = providers.named(profile.provider());
    BridgeWiring.Route route =
        new BridgeWiring.Route(
            provider.settings(),
            address.get(),
            bridge.credentialOf(sessionId, processId),
            modelsOf(profile, provider));
    return new BridgeWiring(env, route, cwd, home.path(HomeEntry.AGENT_SETTINGS))
        .variablesFor(kind.command());
  }
}
