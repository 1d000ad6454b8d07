package dev.stayline.ground.git;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.text.OneLine;
import java.util.List;

/** Names files in a message. */
public final class FileNames {
  private static final int MAX_NAMED = 10;

  private FileNames() {}

  public static String of(List<String> paths) {
    return paths.stream()
            .limit(MAX_NAMED)
            .map(path -> "'" + OneLine.of(path) + "'")
            .collect(joining(", "))
        + (paths.size() > MAX_NAMED ? " and %,d more".formatted(paths.size() - MAX_NAMED) : "");
  }
}
