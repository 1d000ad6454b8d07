package dev.stayline.boot;

import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Role;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * A line of a feature's {@code access.txt}, which says who may call an operation. It is written
 * apart from the declaration, so a new operation fails its tests until somebody has decided this.
 *
 * @param role the least role, or {@code anyone}
 * @param links what a share link may do: {@code no}, {@code yes}, or only in its {@code own}
 *     session or that session's {@code room}
 * @param agents whether an agent may call it, which the file says with {@code agents} or {@code -}
 * @param params valid parameters, in which {@code $} stands for a session's id
 */
public record AccessLine(
    String operation, String role, String links, boolean agents, String params) {
  /** Returns the lines of all features, by operation. */
  public static List<AccessLine> all() {
    try {
      List<String> lines = new ArrayList<>();
      for (Path feature : Trees.children(Path.of("src/test/java/dev/stayline/feature"))) {
        lines.addAll(Files.readAllLines(feature.resolve("access.txt")));
      }
      return lines.stream()
          .map(line -> line.split(" +", 5))
          .map(cells ->
              new AccessLine(cells[0], cells[1], cells[2], cells[3].equals("agents"), cells[4]))
          .sorted(Comparator.comparing(AccessLine::operation))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  boolean admits(Role caller) {
    return role.equals("anyone") || caller.includes(Role.valueOf(role.toUpperCase(Locale.ROOT)));
  }

  public String about(String sessionId) {
    return params.replace("$", sessionId);
  }
}
