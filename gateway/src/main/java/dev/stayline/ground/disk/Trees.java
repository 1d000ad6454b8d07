package dev.stayline.ground.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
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

  /** Adds up the sizes of a folder's files, as far as they can be read. It follows no link. */
  public static long sizeOf(Path folder) throws IOException {
    AtomicLong bytes = new AtomicLong();
    Files.walkFileTree(
        folder,
        new SimpleFileVisitor<Path>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            bytes.addAndGet(attributes.size());
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException unreadable) {
            return FileVisitResult.CONTINUE;
          }
        });
    return bytes.get();
  }

  /** Lists a folder by name. One that does not exist is empty. */
  public static List<Path> children(Path folder) throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children.sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  /** Returns the nearest folder that has a {@code .git}, from this one up, without asking git. */
  public static Optional<Path> checkoutAround(Path folder) {
    return Stream.iterate(folder, Objects::nonNull, Path::getParent)
        .filter(each -> Files.exists(each.resolve(".git")))
        .findFirst();
  }
}
