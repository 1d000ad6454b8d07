package dev.stayline.core.provider;

import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSetting;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Commits changes of providers and profiles. Among many hosts it also seals each secret for every
 * host, so that a session finds its provider wherever it runs. Thread-safe, and every method
 * blocks.
 */
public final class ProviderWriter {
  private static final Logger LOG = System.getLogger(ProviderWriter.class.getName());

  /** Each host's public sealing key. A stored format. */
  private record Readers(Map<String, String> byHost) {}

  private final Providers all;
  private final Store store;
  private final Journal journal;
  private final StoredSetting<Readers> readers;

  public ProviderWriter(Providers all, Store store, Journal journal) {
    this.all = all;
    this.store = store;
    this.journal = journal;
    readers =
        new StoredSetting<>(
            store,
            journal,
            "sealing-keys",
            json ->
                json.map(text -> Json.MAPPER.readValue(text, Readers.class))
                    .orElse(new Readers(Map.of())));
  }

  /** Stores what a format 1 home kept in files, and asks the other hosts for their secrets. */
  public void start() throws IOException {
    for (SavedEntries<?> entries : List.of(all.providers, all.profiles)) {
      commit(entries, entries::withOldFile, List.of());
      entries.deleteOldFile();
    }
    if (store instanceof SharedStore shared) {
      readers.changeAndWait(
          known -> {
            Map<String, String> byHost = new HashMap<>(known.byHost());
            byHost.put(shared.hostId(), all.sealing.publicKey());
            return new Readers(byHost);
          },
          List.of());
    }
    shareSecrets();
  }

  /** Seals what this home can open for the hosts that have come since it was stored. */
  public void shareSecrets() {
    try {
      Set<String> hosts = keysOfHosts();
      for (SavedEntries<?> entries : List.of(all.providers, all.profiles)) {
        commit(entries, rows -> entries.sharedWith(rows, hosts), List.of());
      }
    } catch (StoreException e) {
      LOG.log(
          Level.WARNING,
          "Secrets are sealed for new hosts at the next change instead: {0}",
          e.getMessage());
    }
  }

  public SharedSecret seal(String text) {
    return new SharedSecret(all.sealing.seal(text, keysOfHosts()));
  }

  /** Returns nothing if it was sealed before this host came. */
  public Optional<String> open(SharedSecret secret) {
    return all.sealing.open(secret.copies);
  }

  /** Returns the same secret, sealed anew if a host has come since and this one can open it. */
  public SharedSecret forAllHosts(SharedSecret secret) {
    return secret.copies.keySet().containsAll(keysOfHosts())
        ? secret
        : open(secret).map(this::seal).orElse(secret);
  }

  /** A key never follows a provider to a new address, where whoever chose that could read it. */
  public void set(SetProvider given, Write audit) {
    put(
        all.providers,
        given.name(),
        earlier ->
            earlier
                .filter(_ -> given.apiKey() == null)
                .filter(entry -> entry.value().baseUrl().equals(given.baseUrl()))
                .map(entry -> withKeyOf(entry, given))
                .orElse(given),
        audit);
  }

  private static SetProvider withKeyOf(SavedEntries.Entry<SetProvider> earlier, SetProvider given) {
    if (earlier.locked()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "This gateway cannot open the key of the provider '%s'. Give the key again, or remove the provider first",
          given.name());
    }
    return given.withKey(earlier.value().apiKey());
  }

  public void set(Profile given, Write audit) {
    put(all.profiles, given.name(), _ -> given, audit);
  }

  public void removeProvider(String name, Write audit) {
    commit(all.providers, rows -> all.providers.without(rows, name), List.of(audit));
  }

  public void removeProfile(String name, Write audit) {
    commit(all.profiles, rows -> all.profiles.without(rows, name), List.of(audit));
  }

  private <T> void put(
      SavedEntries<T> entries,
      String name,
      Function<Optional<SavedEntries.Entry<T>>, T> edit,
      Write audit) {
    commit(entries, rows -> entries.with(rows, name, edit, keysOfHosts()), List.of(audit));
    // A host may have come between reading the keys and the commit.
    shareSecrets();
  }

  private void commit(
      SavedEntries<?> entries, UnaryOperator<List<SavedEntries.Row>> edit, List<Write> beside) {
    new StoredSetting<>(store, journal, entries.settingName(), SavedEntries::parse)
        .changeAndWait(edit, beside);
    all.learn(store::setting);
  }

  /** A retired host is given no new secret. */
  private Set<String> keysOfHosts() {
    if (!(store instanceof SharedStore shared)) {
      return Set.of();
    }
    Map<String, String> byHost = readers.read().byHost();
    return shared.hosts().stream()
        .filter(host -> !host.isRetired() || host.id().equals(shared.hostId()))
        .flatMap(host -> Stream.ofNullable(byHost.get(host.id())))
        .collect(Collectors.toSet());
  }
}
