package dev.stayline.core.provider;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.ModelConfig;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.ProviderOperations.ProviderInfo;
import dev.stayline.protocol.operation.ProviderOperations.ProviderList;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every provider and profile, as this host last read them. Thread-safe. */
public final class Providers {
  final Sealing sealing;
  final SavedEntries<SetProvider> providers;
  final SavedEntries<Profile> profiles;
  private final Map<String, String> environment;
  private final Map<String, String> problems = new HashMap<>();
  private final Set<String> keyVariables = new HashSet<>();
  private final AtomicLong changes = new AtomicLong();
  private Runnable onChange = () -> {};

  /** It has only those of the configuration until it has {@link #learn learnt} the others. */
  public Providers(ModelConfig config, Home home, Map<String, String> environment)
      throws ConfigException {
    this.environment = environment;
    sealing = new Sealing(home);
    providers =
        new SavedEntries<>(
            new SavedEntries.Kind<>(
                "provider", SetProvider.class, SetProvider::name, each -> each.withKey(null)),
            config.providers().stream().map(this::withKey).toList(),
            sealing,
            home.path(HomeEntry.FORMAT_1_PROVIDERS));
    profiles =
        new SavedEntries<>(
            new SavedEntries.Kind<>(
                "profile", Profile.class, Profile::name, Profile::withoutSecrets),
            config.profiles(),
            sealing,
            home.path(HomeEntry.FORMAT_1_PROFILES));
  }

  /**
   * Reads the added ones from the store's settings. Blocks. It is synchronized so that the last to
   * read is the last to assign.
   */
  public synchronized void learn(Function<String, Optional<String>> settings) {
    var _ = profiles.learn(SavedEntries.parse(settings.apply(profiles.settingName())));
    if (providers.learn(SavedEntries.parse(settings.apply(providers.settingName())))) {
      changes.incrementAndGet();
      onChange.run();
    }
  }

  /** Names who hears that providers have changed, on any host. It may block. */
  public synchronized void onChange(Runnable listener) {
    onChange = listener;
  }

  /** Returns the files that may hold a key, or a way to use one. */
  public static List<Path> keyFiles(ModelConfig config, Home home) {
    return Stream.concat(
            Stream.of(home.path(HomeEntry.SEALING_KEY), home.path(HomeEntry.BRIDGE)),
            config.providers().stream().flatMap(spec -> Stream.ofNullable(spec.keyFile())))
        .toList();
  }

  /** A missing key stops only that provider, and not the gateway with everybody's sessions. */
  private SetProvider withKey(ModelConfig.ProviderSpec spec) {
    SetProvider settings = spec.settings();
    String source =
        spec.keyFile() != null
            ? spec.keyFile().toString()
            : "the gateway's environment variable " + spec.keyVariable();
    try {
      if (spec.keyVariable() != null) {
        keyVariables.add(spec.keyVariable());
        return settings.withKey(environment.getOrDefault(spec.keyVariable(), ""));
      }
      return spec.keyFile() == null
          ? settings
          : settings.withKey(TextForm.unicodeOf(Files.readAllBytes(spec.keyFile())));
    } catch (IOException | NotUnicodeException | StaylineException e) {
      problems.put(
          settings.name(),
          source + " is missing, empty, or more than a key. Mend that, and restart the gateway");
      return settings;
    }
  }

  public List<Provider> all() {
    return providers.all().stream().map(this::wrap).toList();
  }

  public Provider named(String name) {
    return wrap(providers.named(name));
  }

  private Provider wrap(SetProvider settings) {
    return new Provider(
        settings, providers.problemOf(settings.name()).orElse(problems.get(settings.name())));
  }

  public ProviderList list() {
    return new ProviderList(
        providers.all().stream()
            .map(each ->
                new ProviderInfo(
                    each.name(),
                    each.api(),
                    each.baseUrl(),
                    wrap(each).models(),
                    each.apiKey() != null,
                    each.voice(),
                    providers.isConfigured(each.name()),
                    each.voiceModel(),
                    each.voiceName(),
                    each.contextTokens(),
                    each.textOnly()))
            .toList());
  }

  /** Counts the changes of providers, on which some capabilities depend. */
  public long changes() {
    return changes.get();
  }

  public List<Profile> profiles() {
    return profiles.all();
  }

  /** Says why a profile is without its MCP servers, if it is. */
  public Optional<String> problemOf(Profile profile) {
    return profiles.problemOf(profile.name());
  }

  /**
   * Returns the variables of the gateway's environment that hold a key, each made empty, for every
   * process that it starts.
   */
  public Map<String, String> blanks() {
    List<String> keys =
        providers.all().stream()
            .map(SetProvider::apiKey)
            .filter(Objects::nonNull)
            .filter(Provider::isSecret)
            .toList();
    return environment.entrySet().stream()
        .filter(variable ->
            keyVariables.contains(variable.getKey())
                || keys.stream().anyMatch(variable.getValue()::contains))
        .collect(Collectors.toMap(Map.Entry::getKey, _ -> ""));
  }
}
