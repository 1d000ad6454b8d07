package dev.stayline.ground.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The Unix sockets that have a path. A read-only mount does not close them. */
final class ListeningSockets {
  private static final Pattern PATH = Pattern.compile("(?m)^\\S+:(?: +\\S+){6} (/.*)$");

  private ListeningSockets() {}

  /** Returns real paths. Blocks. */
  static List<Path> all() throws IOException {
    return PATH.matcher(new String(Files.readAllBytes(Path.of("/proc/net/unix")), UTF_8))
        .results()
        .map(line -> line.group(1))
        .distinct()
        .map(path -> Walls.real(Path.of(path)))
        .filter(path ->
            !path.startsWith("/dev") && !Files.isDirectory(path) && !Files.isRegularFile(path))
        .toList();
  }
}
