package dev.stayline.ground.git;

import dev.stayline.ground.sandbox.Repositories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A repository of the gateway's own that has another's objects, and none of its settings or hooks.
 * Git can run there with no walls, and so with the user's keys. Blocks.
 */
public final class EmptyRepository {
  private EmptyRepository() {}

  /** Makes one in an empty folder, and returns {@code git} there, unconfined. */
  public static Git borrowingFrom(Repository lender, Git git, Path empty)
      throws IOException, InterruptedException {
    Git outside = git.unconfinedIn(empty);
    String format = lender.reading().line("rev-parse", "--show-object-format");
    outside.run("init", "--quiet", "--bare", "--template=", "--object-format=" + format).orFail();
    Files.writeString(empty.resolve("objects/info/alternates"), lender.gitPath("objects") + "\n");
    List<String> shallow =
        Repositories.textOf(Path.of(lender.gitPath("shallow")))
            .lines()
            .filter(line -> line.matches("\\p{XDigit}{40}(\\p{XDigit}{24})?"))
            .toList();
    if (!shallow.isEmpty()) {
      Files.write(empty.resolve("shallow"), shallow);
    }
    return outside.withEnvironment(Map.of("GIT_DIR", empty.toString()));
  }
}
