package dev.stayline.core.sandbox;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.ground.config.SandboxSettings;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredSetting;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.json.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What owners have granted to all sessions, or to those of an agent or a profile. A session keeps
 * its own. Thread-safe.
 */
public final class Grants {
  public static final String GRANTED = "sandbox.granted";
  public static final String REVOKED = "sandbox.revoked";

  private static final int MAX_GRANTS = 50;

  /**
   * A stored format.
   *
   * @param agent null for all
   */
  public record Entry(@Nullable String agent, Grant grant) {}

  private final StoredSetting<List<Entry>> setting;
  private volatile List<Entry> configured = List.of();
  private volatile List<Entry> stored = List.of();

  public Grants(Store store, Journal journal) {
    setting =
        new StoredSetting<>(
            store,
            journal,
            "sandbox",
            json ->
                json.map(text -> List.of(Json.MAPPER.readValue(text, Entry[].class)))
                    .orElse(List.of()));
    learn();
  }

  /** Takes in what any host has set. Blocks. */
  public synchronized void learn() {
    stored = setting.read();
  }

  void configure(SandboxSettings settings) {
    List<Entry> all = new ArrayList<>();
    settings.grants().forEach(grant -> all.add(new Entry(null, grant)));
    settings
        .byAgent()
        .forEach((agent, grants) -> grants.forEach(grant -> all.add(new Entry(agent, grant))));
    configured = List.copyOf(all);
  }

  public List<Entry> configured() {
    return configured;
  }

  public List<Entry> stored() {
    return stored;
  }

  /** Returns those for all, and those for these agents and profiles. Blocks. */
  List<Grant> of(List<String> names) {
    return Stream.concat(
            configured.stream(),
            stored.stream().filter(entry -> stillLeadsWhereItDid(entry.grant())))
        .filter(entry -> entry.agent() == null || names.contains(entry.agent()))
        .map(Entry::grant)
        .toList();
  }

  /** Adds or removes one, and audits that. Blocks. */
  public void change(Entry entry, boolean wanted, Device by) {
    setting.changeAndWait(
        before -> changed(before, entry, wanted),
        List.of(
            by.audit(
                wanted ? GRANTED : REVOKED,
                null,
                null,
                entry.grant() + ", for " + requireNonNullElse(entry.agent(), "all agents"))));
    learn();
  }

  /** Returns a list with or without one, or refuses that. */
  public static <T> List<T> changed(List<T> before, T one, boolean wanted) {
    List<T> others = before.stream().filter(each -> !each.equals(one)).toList();
    if (!wanted && others.size() == before.size()) {
      throw ErrorCode.NOT_FOUND.because(
          "There is no such grant; `stayline sandbox` lists them. One in stayline.toml is removed there");
    }
    if (wanted && others.size() >= MAX_GRANTS) {
      throw ErrorCode.TOO_LARGE.because(
          "A list has at most %d grants. Grant a folder above several", MAX_GRANTS);
    }
    return wanted ? Stream.concat(others.stream(), Stream.of(one)).toList() : others;
  }

  /** Blocks. */
  public static Path realPathOf(Grant grant) {
    return Walls.real(Path.of(RealPath.expandHome(grant.path())));
  }

  /**
   * A grant through the API names a real path. If that is a link now, an agent may have made it.
   */
  static boolean stillLeadsWhereItDid(Grant grant) {
    return realPathOf(grant).toString().equals(grant.path());
  }
}
