package dev.stayline.ground.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Whole folders. */
public final class Trees {
  private Trees() {}

  /** Deletes a folder with all that is in it, if it exists. It follows no link. */
  public static void delete(Path folder) throws IOException {
    if (Files.isDirectory(folder, NOFOLLOW_LINKS)) {
      if (!Files.isWritable(folder)) {
        var _ = folder.toFile().setWritable(true); // As Go's cache of modules is not.
      }
      for (Path child : children(folder)) {
        delete(child);
      }
    }
    Files.deleteIfExists(folder);
  }

  /** Lists a folder by name. One that does not exist is empty. */
  public static List<Path> children(Path folder) throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children.sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }
}
