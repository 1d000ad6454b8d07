package dev.stayline.feature.workspace.worktree;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Section;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.ground.disk.ProjectFiles;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [worktree]} table of a repository's {@code .stayline.toml}. Each is run by {@code sh}.
 */
record ProjectCommands(@Nullable String setup, @Nullable String cleanup) {
  private static final String FILE = ".stayline.toml";

  /** Reads a worktree's own file or, until one has been committed, the user's. Blocks. */
  static ProjectCommands read(Path worktree, Path source) {
    Path file =
        (Files.exists(worktree.resolve(FILE), NOFOLLOW_LINKS) ? worktree : source).resolve(FILE);
    try {
      Section table =
          Section.parse(file, ProjectFiles.text(file).orElse(""))
              .withOnly("worktree")
              .section("worktree")
              .withOnly("setup", "cleanup");
      return new ProjectCommands(command(table, "setup"), command(table, "cleanup"));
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
