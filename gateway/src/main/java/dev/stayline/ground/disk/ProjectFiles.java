package dev.stayline.ground.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Reads the small files in which a repository says what it wants. An agent may have written them.
 */
public final class ProjectFiles {
  private static final int MAX_BYTES = 64 * 1024;

  private ProjectFiles() {}

  /** Returns nothing if there is none. Blocks. */
  public static Optional<String> text(Path file) throws IOException {
    if (Files.notExists(file, NOFOLLOW_LINKS)) {
      return Optional.empty();
    }
    try (FileHandle held = FileHandle.of(file)) {
      if (!held.attributes().isRegularFile() || held.attributes().size() > MAX_BYTES) {
        throw ErrorCode.INVALID_PARAMS.because(
            "%s must be a plain file of at most 64 KiB, and no link", file);
      }
      return Optional.of(TextForm.unicodeOf(held.readStart(MAX_BYTES)));
    } catch (NotUnicodeException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "%s:%d: this line is not UTF-8; save the file as UTF-8", file, e.line());
    }
  }
}
