package dev.stayline.protocol.operation;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations on the providers of models, whose keys the gateway keeps. */
@OperationGroup.Listed(as = "providers")
public final class ProviderOperations implements OperationGroup {
  public static final Operation<None, ProviderList> LIST =
      new Operation<>(
          "provider.list",
          Role.DRIVER,
          None.class,
          ProviderList.class,
          "Lists the providers, and whether each has a key. No operation returns one.");

  public static final Operation<SetProvider, None> SET =
      new Operation<>(
          "provider.set",
          Role.OWNER,
          SetProvider.class,
          None.class,
          "Registers a provider, or replaces it. Without `apiKey`, an earlier key is kept only if `baseUrl` is the same. `voice` says which of OpenAI's two voice APIs it has.");

  public static final Operation<Named, None> REMOVE =
      new Operation<>(
          "provider.remove",
          Role.OWNER,
          Named.class,
          None.class,
          "Forgets a registered provider and its key. Further calls to it are refused.");

  public static final Operation<None, ProfileList> PROFILES =
      new Operation<>(
          "profile.list",
          Role.OWNER,
          None.class,
          ProfileList.class,
          "Lists the profiles. Of their MCP servers, which may hold secrets, it gives only the names.");

  public static final Operation<Profile, None> SET_PROFILE =
      new Operation<>(
          "profile.set",
          Role.OWNER,
          Profile.class,
          None.class,
          "Saves a profile, or replaces it. Its name then works wherever an agent's does. The three limits are for each session, and hold for existing ones at once.");

  public static final Operation<Named, None> REMOVE_PROFILE =
      new Operation<>(
          "profile.remove",
          Role.OWNER,
          Named.class,
          None.class,
          "Forgets a saved profile. Its sessions stay readable, and cannot be woken until it is back.");

  /** The agent that comes with Stayline, and needs only a provider. */
  public static final String BUILT_IN_AGENT = "builtin";

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");

  private ProviderOperations() {}

  /** The protocol in which a provider's models are called. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum Api {
    OPENAI_CHAT,
    OPENAI_RESPONSES,
    ANTHROPIC,
    GEMINI;

    public boolean isOpenAi() {
      return this == OPENAI_CHAT || this == OPENAI_RESPONSES;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** OpenAI's two APIs for realtime voice. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum VoiceApi {
    REALTIME,
    LIVE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * A provider's settings.
   *
   * @param models the first is the default
   * @param contextTokens the size of its models' context, for agents that do not know them
   * @param textOnly whether its models take no pictures
   */
  public record SetProvider(
      String name,
      Api api,
      String baseUrl,
      @Nullable List<String> models,
      @Nullable String apiKey,
      @Nullable VoiceApi voice,
      @Nullable String voiceModel,
      @Nullable String voiceName,
      @Nullable Long contextTokens,
      @Nullable Boolean textOnly) {
    public SetProvider {
      checkName(name);
      baseUrl = checkedUrl(baseUrl);
      // A pasted key often brings a line end along.
      apiKey = apiKey == null ? null : apiKey.strip();
      if (apiKey != null && !apiKey.matches("[!-~]{1,8192}")) {
        throw ErrorCode.INVALID_PARAMS.because(
            "The key is empty, or has a space or another character that no key has");
      }
      if (models != null) {
        models.forEach(ProviderOperations::checkModel);
      }
      if (contextTokens != null && (contextTokens < 1024 || contextTokens > 1_000_000_000)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "A context has from 1024 to 1000000000 tokens, such as 128000");
      }
      if (voice != null && !api.isOpenAi()) {
        throw ErrorCode.INVALID_PARAMS.because(
            "Only a provider with one of OpenAI's APIs can have voice");
      }
    }

    public SetProvider withKey(@Nullable String key) {
      return new SetProvider(
          name, api, baseUrl, models, key, voice, voiceModel, voiceName, contextTokens, textOnly);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  /**
   * One that is {@code configured} comes from {@code stayline.toml}, and can be changed only there.
   */
  public record ProviderInfo(
      String name,
      Api api,
      String baseUrl,
      List<String> models,
      boolean hasKey,
      @Nullable VoiceApi voice,
      boolean configured,
      @Nullable String voiceModel,
      @Nullable String voiceName,
      @Nullable Long contextTokens,
      @Nullable Boolean textOnly) {}

  public record ProviderList(List<ProviderInfo> providers) {}

  public record Named(String name) {}

  /**
   * An agent with its settings.
   *
   * @param agent by default the built-in one
   * @param rules what each new session's own approval rules start as
   * @param maxBytes of requests and replies together
   * @param fallback the agents or profiles that take over, in order, at a usage limit
   */
  public record Profile(
      String name,
      @Nullable String agent,
      @Nullable String provider,
      @Nullable String model,
      @Nullable String instructions,
      @Nullable List<JsonNode> mcpServers,
      @Nullable List<Rule> rules,
      @Nullable Long maxTokens,
      @Nullable Long maxCalls,
      @Nullable Long maxBytes,
      @Nullable List<String> fallback) {
    public Profile {
      fallback = fallback == null || fallback.isEmpty() ? null : List.copyOf(fallback);
      Stream.ofNullable(fallback).flatMap(List::stream).forEach(ProviderOperations::checkName);
      checkName(name);
      SessionOperations.checkMcpServers(mcpServers);
      if (model != null) {
        checkModel(model);
      }
      boolean builtIn = agent == null || agent.equals(BUILT_IN_AGENT);
      if (provider == null
          && (builtIn || maxTokens != null || maxCalls != null || maxBytes != null)) {
        throw ErrorCode.INVALID_PARAMS.because(
            builtIn
                ? "A profile needs an agent, a provider, or both"
                : "Limits need a provider, since only calls through the gateway are counted");
      }
      if (builtIn && mcpServers != null && !mcpServers.isEmpty()) {
        throw ErrorCode.INVALID_PARAMS.because("The built-in agent takes no MCP servers");
      }
    }

    /** Leaves only the names of its MCP servers. */
    public Profile withoutSecrets() {
      List<JsonNode> servers =
          mcpServers == null
              ? null
              : mcpServers.stream()
                  .<JsonNode>map(server ->
                      Json.object()
                          .put("name", Json.text(server, "name"))
                          .put(server.has("url") ? "url" : "command", "…"))
                  .toList();
      return new Profile(
          name,
          agent,
          provider,
          model,
          instructions,
          servers,
          rules,
          maxTokens,
          maxCalls,
          maxBytes,
          fallback);
    }

    public String agentName() {
      return requireNonNullElse(agent, BUILT_IN_AGENT);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  public record ProfileList(List<Profile> profiles) {}

  private static void checkName(String name) {
    if (!NAME.matcher(name).matches()) {
      throw ErrorCode.INVALID_PARAMS.because("A name is up to 64 letters, digits or . _ -");
    }
  }

  private static void checkModel(@Nullable String model) {
    if (model == null || !model.matches("[^\\p{Cntrl}]{1,200}") || model.isBlank()) {
      throw ErrorCode.INVALID_PARAMS.because("A model's name is 1 to 200 characters, on one line");
    }
  }

  /** The message does not quote it, since what is wrong with it may be a password. */
  private static String checkedUrl(String text) {
    String url = text.strip().replaceFirst("/+$", "");
    try {
      URI parsed = new URI(url);
      if (url.matches("https?://[^?#@]+")
          && parsed.getHost() != null
          && parsed.getPort() <= 0xffff) {
        return url;
      }
    } catch (URISyntaxException e) {
      throw badUrl();
    }
    throw badUrl();
  }

  private static StaylineException badUrl() {
    return ErrorCode.INVALID_PARAMS.because(
        "The base URL must be http(s)://HOST[:PORT][/PATH], with no password or query, such as http://127.0.0.1:11434/v1");
  }
}
