package dev.stayline.feature.workspace;

import dev.stayline.ground.disk.FileHandle;
import dev.stayline.protocol.operation.WorkspaceOperations.LineEnds;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The start of a regular file: all of it, unless it is large.
 *
 * @param version a hash of a small file, since its time may not show a quick change; for a large
 *     one, of its inode, size and time
 */
@SuppressWarnings("ArrayRecordComponent") // It is large, and read once.
public record FileContents(byte[] start, long size, String version) {
  static final int WHOLE_BYTES = 8 << 20;

  /** Blocks. */
  public static FileContents of(FileHandle file) throws IOException {
    try (InputStream in = Files.newInputStream(file.path())) {
      boolean large = file.attributes().size() > WHOLE_BYTES;
      byte[] start = in.readNBytes(large ? WHOLE_BYTES / 8 : WHOLE_BYTES + 1);
      return large || start.length > WHOLE_BYTES
          ? new FileContents(start, Files.size(file.path()), stamp(file))
          : new FileContents(start, start.length, Chain.hash(start).substring(0, 32));
    }
  }

  /**
   * Returns something that differs once a file has been written to, as far as its size and time
   * show.
   */
  public static String stamp(FileHandle file) throws IOException {
    BasicFileAttributes now = Files.readAttributes(file.path(), BasicFileAttributes.class);
    return Chain.hash(now.fileKey() + " " + now.size() + " " + now.lastModifiedTime())
        .substring(0, 32);
  }

  boolean isWhole() {
    return start.length == size;
  }

  /** Says whether the file is known to have no bytes that are not of an encoding. */
  boolean isExactIn(TextForm form) {
    int from = Math.min(form.markLength(), start.length);
    return isWhole()
        && form.isExact(form.decode(start, from, start.length), start, from, start.length);
  }

  /** Returns nothing for a binary file. */
  Optional<TextForm> form(@Nullable String encoding) {
    return TextForm.of(start, isWhole(), encoding);
  }

  @Nullable LineEnds lineEnds(TextForm form) {
    String text = form.decode(start, form.markLength(), start.length);
    // A sample may end between a CR and its LF.
    return TextForm.lineEndsOf(isWhole() ? text : text.stripTrailing());
  }
}
