package dev.stayline.core.agent;

import static dev.stayline.protocol.operation.ProviderOperations.BUILT_IN_AGENT;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.core.provider.AgentWiring;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.Provider;
import dev.stayline.core.provider.Providers;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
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

  Profiles(Supplier<Map<String, AgentKind>> kinds, Providers providers, BridgeAccess bridge) {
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
    return new Profile(name, null, provider, null, null, null, null, null, null, null);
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
          Content.excerpt(profile.agentName(), 64),
          String.join(", ", kinds.get().keySet()));
    }
    if (profile.provider() != null) {
      Provider provider = providers.named(profile.provider());
      Optional<List<Api>> spoken = KnownAgents.named(kind.name()).map(KnownAgent::apis);
      if (spoken.isPresent() && !spoken.get().contains(provider.api())) {
        throw ErrorCode.INVALID_PARAMS.because(
            "%s speaks %s, and the provider '%s' has the API %s",
            kind.name(),
            spoken.get().stream().map(Api::toString).collect(joining(" or ")),
            provider.name(),
            provider.api());
      }
      if (kind.name().equals("opencode") && modelsOf(profile, provider).isEmpty()) {
        throw ErrorCode.INVALID_PARAMS.because(
            "opencode needs a model: give the profile '%s' one, or its provider a list",
            profile.name());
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
   * its provider.
   */
  Map<String, String> environment(String name, AgentKind kind, String sessionId, String processId) {
    Map<String, String> env = new HashMap<>(providers.blanks());
    env.putAll(kind.env());
    find(name)
        .filter(profile -> profile.provider() != null)
        .ifPresent(profile -> {
          Provider provider = providers.named(requireNonNull(profile.provider()));
          bridge
              .addressOf(sessionId, processId)
              .ifPresent(address ->
                  env.putAll(
                      AgentWiring.of(
                          provider.api(),
                          address,
                          bridge.credentialOf(sessionId, processId),
                          modelsOf(profile, provider))));
        });
    return env;
  }
}
