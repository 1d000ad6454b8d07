package dev.stayline.ground.sandbox;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that it takes to run a command inside walls.
 *
 * @param variables added to the command's environment
 * @param folder where new repositories are looked for, if anywhere
 */
public record Confined(
    Confiner confiner, Walls walls, Map<String, String> variables, @Nullable Path folder) {
  /** Returns it with more of the gateway's own paths open. */
  public Confined reaching(Map<Path, Access> paths) {
    Walls more = walls.copy();
    paths.forEach(more::allow);
    return new Confined(confiner, more, variables, folder);
  }

  /** Returns it with no guards in its folder but those of repositories' own files. */
  public Confined guardingOnlyGit() {
    Walls fewer = walls.copy();
    if (folder != null) {
      fewer.removeFrom(
          folder,
          wall ->
              wall.guarded() && !("/" + folder.relativize(wall.path()) + "/").contains("/.git/"));
    }
    return new Confined(confiner, fewer, variables, folder);
  }

  /** Makes a process run its command inside, in the folder that it has been given. Blocks. */
  public void applyTo(ProcessBuilder process) throws IOException {
    process.command(
        confiner.wrap(walls, process.directory().toPath().toRealPath(), process.command()));
    process.environment().putAll(variables);
    // Or Perl would complain of a locale that is not installed.
    process.environment().put("PERL_BADLANG", "0");
  }
}
