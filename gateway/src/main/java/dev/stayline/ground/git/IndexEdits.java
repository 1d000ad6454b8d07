package dev.stayline.ground.git;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Changes the index that a git has been given. Blocks. */
public final class IndexEdits {
  private IndexEdits() {}

  public static void put(Git indexing, Map<String, TreeEntry> entries)
      throws IOException, InterruptedException {
    update(
        indexing,
        entries.entrySet().stream()
            .map(at -> at.getValue().mode() + " " + at.getValue().id() + "\t" + at.getKey())
            .toList(),
        "--add",
        "--replace",
        "--index-info");
  }

  public static void update(Git indexing, List<String> rawLines, String... options)
      throws IOException, InterruptedException {
    if (!rawLines.isEmpty()) {
      indexing
          .feedRaw(
              rawLines, Stream.concat(Stream.of("update-index", "-z"), Stream.of(options)).toList())
          .orFail();
    }
  }
}
