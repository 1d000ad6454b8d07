package dev.stayline.disk;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** Writes files that hold secrets. */
public final class PrivateFile {
  private PrivateFile() {}

  /** Replaces a file whole and syncs it. It has mode 0600 from its first byte. */
  public static void write(Path file, String text) throws IOException {
    Path folder = requireNonNull(file.toAbsolutePath().getParent());
    Path draft = Files.createTempFile(folder, ".stayline-", ".tmp");
    try (FileChannel folderItself = FileChannel.open(folder)) {
      Files.writeString(draft, text, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      folderItself.force(true);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
