package dev.stayline.core.provider;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.ModelConfig;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every provider and profile. Thread-safe, and only the changes block. */
public final class Providers {
  private static final String FILE = "providers.json";

  private final SavedEntries<SetProvider> providers;
  private final SavedEntries<Profile> profiles;
  private final Map<String, String> environment;
  private final Map<String, String> problems = new HashMap<>();
  private final Set<String> keyVariables = new HashSet<>();
  private final AtomicLong changes = new AtomicLong();

  public Providers(ModelConfig config, Path home, Map<String, String> environment)
      throws ConfigException {
    this.environment = environment;
    providers =
        new SavedEntries<>(
            "provider",
            home.resolve(FILE),
            SetProvider[].class,
            SetProvider::name,
            config.providers().stream().map(this::withKey).toList());
    profiles =
        new SavedEntries<>(
            "profile",
            home.resolve("profiles.json"),
            Profile[].class,
            Profile::name,
            config.profiles());
  }

  /** Returns the files that may hold a key, or a way to use one. */
  public static List<Path> keyFiles(ModelConfig config, Path home) {
    return Stream.concat(
            Stream.of(home.resolve(FILE), home.resolve(BridgeAccess.FILE)),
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
    return new Provider(settings, problems.get(settings.name()));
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
                    providers.isConfigured(each.name())))
            .toList());
  }

  /** A key never follows a provider to a new address, where whoever chose that could read it. */
  public synchronized void set(SetProvider given) throws IOException {
    Optional<SetProvider> earlier =
        providers
            .find(given.name())
            .filter(each -> given.apiKey() == null && each.baseUrl().equals(given.baseUrl()));
    providers.put(given.name(), earlier.map(each -> given.withKey(each.apiKey())).orElse(given));
    changes.incrementAndGet();
  }

  public synchronized void remove(String name) throws IOException {
    providers.put(name, null);
    changes.incrementAndGet();
  }

  /** Counts the changes of providers, on which some capabilities depend. */
  public long changes() {
    return changes.get();
  }

  public List<Profile> profiles() {
    return profiles.all();
  }

  public void putProfile(String name, @Nullable Profile profile) throws IOException {
    profiles.put(name, profile);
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
