package dev.stayline.feature.login;

import dev.stayline.core.Core;
import dev.stayline.core.agent.Roster;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoredSetting;
import dev.stayline.protocol.json.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The method by which each kind of agent was logged in on this host, for those that keep a login
 * only in their process. It is one setting in the store, and holds no secret. Thread-safe.
 */
final class ChosenMethods {
  /** A stored format. */
  private record Chosen(Map<String, String> byAgent) {}

  private final Roster roster;
  private final StoredSetting<Chosen> setting;

  /** Blocks to give the roster what is stored. */
  ChosenMethods(Core core) {
    roster = core.roster();
    setting =
        new StoredSetting<>(
            core.store(),
            core.journal(),
            core.store() instanceof SharedStore shared ? "logins:" + shared.hostId() : "logins",
            json ->
                json.map(text -> Json.MAPPER.readValue(text, Chosen.class))
                    .orElse(new Chosen(Map.of())));
    roster.setLogins(setting.read().byAgent());
  }

  /** Stores an agent's method, or that it has none. Blocks. */
  synchronized void set(String agent, @Nullable String methodId) {
    setting.changeAndWait(
        before -> {
          Map<String, String> byAgent = new TreeMap<>(before.byAgent());
          roster.loginOwner(agent).ifPresent(kind -> byAgent.compute(kind, (_, _) -> methodId));
          return new Chosen(byAgent);
        },
        List.of());
    roster.setLogins(setting.read().byAgent());
  }
}
