package dev.stayline.ground.process;

import dev.stayline.ground.disk.Libc;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/** Linux's files about a process. */
final class ProcFiles {
  static final boolean MOUNTED = Libc.LINUX && Files.isDirectory(Path.of("/proc/self"));

  /** From {@code stat}. A zombie has ended, and in a container nobody may ever reap it. */
  record Status(boolean zombie, long parent) {}

  private ProcFiles() {}

  /**
   * Returns nothing if there is no such process.
   *
   * @throws IOException if that cannot be told, as when this process is out of descriptors
   */
  static Optional<byte[]> read(long pid, String name) throws IOException {
    Path folder = Path.of("/proc", Long.toString(pid));
    try {
      return Optional.of(Files.readAllBytes(folder.resolve(name)));
    } catch (IOException e) {
      if (e instanceof NoSuchFileException || Files.notExists(folder)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  static String readOrEmpty(long pid, String name) {
    try {
      return new String(read(pid, name).orElse(new byte[0]), StandardCharsets.ISO_8859_1);
    } catch (IOException notOurs) {
      return "";
    }
  }

  static Optional<Status> status(long pid) throws IOException {
    return read(pid, "stat")
        .map(bytes -> {
          String stat = new String(bytes, StandardCharsets.ISO_8859_1);
          String[] afterName = stat.substring(stat.lastIndexOf(')') + 2).split(" ", 3);
          return new Status(afterName[0].equals("Z"), Long.parseLong(afterName[1]));
        });
  }
}
