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

  /** What git is about to do. */
  public enum Use {
    READING,
    WRITING,
    /** It brings a folder to a commit that a person has chosen, guarded files included. */
    UPDATING
  }

  static final GitWalls NONE = new GitWalls(Optional::empty, Optional::empty);

  private final Builder reading;
  private final Builder writing;
  private final Map<Use, Optional<Confined>> built = new ConcurrentHashMap<>();

  /** In the first nothing can be written. The second is an agent's, for hooks and filters. */
  public GitWalls(Builder reading, Builder writing) {
    this.reading = reading;
    this.writing = writing;
  }

  Optional<Confined> of(Use use) throws IOException {
    if (!built.containsKey(use)) {
      built.put(
          use,
          switch (use) {
            case READING -> reading.build();
            case WRITING -> writing.build();
            case UPDATING -> of(Use.WRITING).map(Confined::guardingOnlyGit);
          });
    }
    return requireNonNull(built.get(use));
  }
}
