package dev.stayline.ground.git;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.sandbox.Confined;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The sandboxes in which git runs in one folder. An agent can write a repository's configuration,
 * if only that of one which it has made, so no git there is trusted with more than the agent is.
 * Each is built at first use. One thread uses it.
 */
public final class GitWalls {
  /** Returns nothing if git is to run unconfined. Blocks. */
  public interface Builder {
    Optional<Confined> build() throws IOException;
  }

  static final GitWalls NONE = new GitWalls(Optional::empty, Optional::empty);

  private final Builder reading;
  private final Builder writing;
  private final Map<Boolean, Optional<Confined>> built = new ConcurrentHashMap<>();

  /** In the first nothing can be written. The second is an agent's, for hooks and filters. */
  public GitWalls(Builder reading, Builder writing) {
    this.reading = reading;
    this.writing = writing;
  }

  Optional<Confined> of(boolean passive) throws IOException {
    if (!built.containsKey(passive)) {
      built.put(passive, (passive ? reading : writing).build());
    }
    return requireNonNull(built.get(passive));
  }
}
