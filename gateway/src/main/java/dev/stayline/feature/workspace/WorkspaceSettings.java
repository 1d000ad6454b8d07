package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Section;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [workspace]} table.
 *
 * @param roots null if others than owners may work anywhere
 * @param worktrees null for the usual place, in the home
 */
public record WorkspaceSettings(
    @Nullable List<Path> roots, List<Path> readOnly, @Nullable Path worktrees) {
  static WorkspaceSettings read(Section table) throws ConfigException {
    table.withOnly("roots", "read_only", "worktrees");
    String worktrees = table.text("worktrees");
    return new WorkspaceSettings(
        table.value("roots") == null ? null : paths(table, "roots"),
        paths(table, "read_only"),
        worktrees == null ? null : table.resolve(worktrees));
  }

  private static List<Path> paths(Section table, String key) throws ConfigException {
    String expected = "must be a list of folders that start with / or ~/, such as [\"~/src\"]";
    List<String> folders = table.texts(key, expected);
    if (!folders.stream().allMatch(folder -> RealPath.expandHome(folder).startsWith("/"))) {
      throw table.error(key, expected);
    }
    return folders.stream().map(table::resolve).toList();
  }

  public Path worktreesOf(Home home) {
    return requireNonNullElse(worktrees, home.path(HomeEntry.WORKTREES));
  }
}
