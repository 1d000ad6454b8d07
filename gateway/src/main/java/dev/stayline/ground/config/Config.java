package dev.stayline.ground.config;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What {@code stayline.toml} says, with defaults for the rest. */
public record Config(
    List<Agent> agents,
    ModelConfig models,
    List<ModuleSpec> modules,
    Network network,
    Folders folders,
    List<Rule> rules,
    NotifySettings notifications,
    RoomSettings rooms,
    @Nullable StoreSettings store,
    HostSettings host,
    LogSettings log,
    Limits limits) {
  /**
   * The {@code [workspace]} table.
   *
   * @param roots null if others than owners may work anywhere
   * @param worktrees null for the usual place, in the home
   */
  public record Folders(
      @Nullable List<Path> roots, List<Path> readOnly, @Nullable Path worktrees) {}

  /** A {@code [modules.NAME]} table. The role is what the module itself may call. */
  public record ModuleSpec(String name, List<String> command, Map<String, String> env, Role role) {
    /** Adds variables, which the module's own override. */
    public ModuleSpec over(Map<String, String> base) {
      Map<String, String> all = new HashMap<>(base);
      all.putAll(env);
      return new ModuleSpec(name, command, all, role);
    }
  }

  /** An {@code [agents.NAME]} table. */
  public record Agent(String name, List<String> command, Map<String, String> env) {}
}
