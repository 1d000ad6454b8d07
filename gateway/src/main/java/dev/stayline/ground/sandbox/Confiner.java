package dev.stayline.ground.sandbox;

import dev.stayline.protocol.SandboxKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** One way in which an operating system confines a command. Immutable. */
public sealed interface Confiner permits Bubblewrap, Landlock, Seatbelt {
  SandboxKind kind();

  /** Says, a sentence for each, which walls it cannot build on this machine. */
  List<String> gaps();

  /** Says whether it can show one path in place of another, and so give a private {@code /tmp}. */
  default boolean mounts() {
    return false;
  }

  /**
   * Builds walls in a sandbox that is running, and says whether that has worked. Blocks.
   *
   * @param inside the id of any process in the sandbox
   */
  default boolean cover(long inside, List<Wall> walls) {
    return false;
  }

  /**
   * Returns a command that runs another inside walls, or fails before that has begun. Blocks.
   *
   * @param cwd a real path
   */
  List<String> wrap(Walls walls, Path cwd, List<String> command) throws IOException;
}
