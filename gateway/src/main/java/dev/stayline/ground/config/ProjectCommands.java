package dev.stayline.ground.config;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.ground.disk.FileErrors;
import dev.stayline.ground.disk.ProjectFiles;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a repository's {@code .stayline.toml} names. Each is run by {@code sh}.
 *
 * @param named those that a user can start in a terminal
 */
public record ProjectCommands(
    @Nullable String setup, @Nullable String cleanup, Map<String, String> named) {
  private static final String FILE = ".stayline.toml";

  /** Reads a worktree's own file or, until one has been committed, the user's. Blocks. */
  public static ProjectCommands read(Path worktree, Path source) {
    Path file =
        (Files.exists(worktree.resolve(FILE), NOFOLLOW_LINKS) ? worktree : source).resolve(FILE);
    try {
      Section all =
          Section.parse(file, ProjectFiles.text(file).orElse("")).withOnly("worktree", "commands");
      Section table = all.section("worktree").withOnly("setup", "cleanup");
      Map<String, String> named = new LinkedHashMap<>();
      for (String name : all.section("commands").keys()) {
        Optional.ofNullable(command(all.section("commands"), name))
            .ifPresent(command -> named.put(name, command));
      }
      return new ProjectCommands(command(table, "setup"), command(table, "cleanup"), named);
    } catch (ConfigException e) {
      throw ErrorCode.INVALID_PARAMS.because("%s", e.getMessage());
    } catch (IOException e) {
      throw FileErrors.about(file.toString(), e);
    }
  }

  private static @Nullable String command(Section table, String key) throws ConfigException {
    String command = table.text(key);
    return command == null || command.isBlank() ? null : command.strip();
  }
}
