package dev.stayline.ground.disk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import org.apache.commons.io.function.IOConsumer;

/** Writes files that hold secrets. */
public final class PrivateFile {
  private PrivateFile() {}

  public static void write(Path file, String text) throws IOException {
    write(file, out -> out.write(text.getBytes(UTF_8)));
  }

  /** Replaces a file whole and syncs it. It has mode 0600 from its first byte. */
  public static void write(Path file, IOConsumer<OutputStream> writer) throws IOException {
    Path folder = requireNonNull(file.toAbsolutePath().getParent());
    Path draft = Files.createTempFile(folder, ".stayline-", ".tmp");
    try (FileChannel folderItself = FileChannel.open(folder);
        FileChannel content = FileChannel.open(draft, StandardOpenOption.WRITE)) {
      writer.accept(Channels.newOutputStream(content));
      content.force(true);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      folderItself.force(true);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
