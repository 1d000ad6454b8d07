package dev.stayline.session;

import dev.stayline.disk.Place;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a session needs done on disk. */
public interface Folders {
  /** The state of a folder as a git tree, and how that differs from an earlier one. */
  record Survey(String tree, List<FileDiff> changes, boolean more) {}

  /**
   * Two states of a session's folder.
   *
   * @param from null if there is nothing to compare
   * @param open whether the second is the folder as it is now; {@code to} is then only the last
   *     that was recorded
   */
  record Span(@Nullable String from, @Nullable String to, boolean open) {}

  /** Says whether a folder's changes can be surveyed. It blocks only briefly. */
  boolean isTracked(Place place);

  /** Completes or fails within a limit, on any thread. */
  CompletableFuture<Survey> survey(String sessionId, Place place, @Nullable String before);

  /** Saves an attachment where the agent can read it. It blocks, and is safe to repeat. */
  Path keep(String sessionId, String name, byte[] content) throws IOException;
}
