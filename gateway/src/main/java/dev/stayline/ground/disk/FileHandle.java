package dev.stayline.ground.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.Map;
import java.util.Set;

/**
 * One file or folder, held so that nothing can be swapped in for it. Taking hold never blocks, and
 * opens no FIFO or device.
 *
 * <p>On Linux it is an {@code O_PATH} descriptor, reached through {@code /proc}. Elsewhere it is
 * only a path that was checked once.
 */
public final class FileHandle implements Closeable {
  private static final Path DESCRIPTORS = Path.of("/proc/self/fd");
  private static final boolean ANCHORED = Libc.LINUX && Files.isDirectory(DESCRIPTORS);
  private static final int O_PATH_CLOEXEC = 0x280000;
  private static final int O_NOFOLLOW =
      Set.of("aarch64", "ppc64le").contains(System.getProperty("os.arch")) ? 0x8000 : 0x20000;

  private final int descriptor;
  private final Path path;
  private final PosixFileAttributes attributes;
  private boolean closed;

  private FileHandle(int descriptor, Path path, PosixFileAttributes attributes) {
    this.descriptor = descriptor;
    this.path = path;
    this.attributes = attributes;
  }

  /**
   * Takes hold of what is at a path. If its last name is a symbolic link, that is the link itself.
   */
  public static FileHandle of(Path path) throws IOException {
    int descriptor = ANCHORED ? Libc.open(path, O_PATH_CLOEXEC | O_NOFOLLOW) : -1;
    if (descriptor < 0) {
      // After a failure, this throws what it was.
      PosixFileAttributes attributes =
          Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
      if (ANCHORED) {
        throw new FileSystemException(
            null, null, "It changed while it was being opened, or too many files are open");
      }
      return new FileHandle(-1, path, attributes);
    }
    Path anchor = DESCRIPTORS.resolve(Integer.toString(descriptor));
    try {
      return new FileHandle(
          descriptor, anchor, Files.readAttributes(anchor, PosixFileAttributes.class));
    } catch (IOException e) {
      Libc.close(descriptor);
      throw e;
    }
  }

  public FileHandle child(String name) throws IOException {
    return of(path.resolve(name));
  }

  /** Returns a path that leads here until this is closed. */
  public Path path() {
    return path;
  }

  /** As {@link #path}, for a program that this process starts. */
  public Path pathForOthers() throws IOException {
    return descriptor < 0 ? path : DESCRIPTORS.toRealPath().resolve(Integer.toString(descriptor));
  }

  /** Returns the attributes as they were when hold was taken. */
  public PosixFileAttributes attributes() {
    return attributes;
  }

  /** Returns the device and the inode. */
  public String identity() throws IOException {
    Map<String, Object> numbers = Files.readAttributes(path, "unix:dev,ino");
    return numbers.get("dev") + ":" + numbers.get("ino");
  }

  /** Returns the permission bits. */
  public int mode() throws IOException {
    return (Integer) Files.getAttribute(path, "unix:mode") & 0xfff;
  }

  @Override
  public void close() {
    if (descriptor >= 0 && !closed) {
      closed = true;
      Libc.close(descriptor);
    }
  }

  /** Returns the first bytes of a plain file, and none of anything else, which might never end. */
  public byte[] readStart(int maxBytes) throws IOException {
    if (!attributes().isRegularFile()) {
      return new byte[0];
    }
    try (InputStream in = Files.newInputStream(path())) {
      return in.readNBytes(maxBytes);
    }
  }
}
