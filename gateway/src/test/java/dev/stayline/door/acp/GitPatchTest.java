package dev.stayline.door.acp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GitPatchTest {
  @TempDir Path folder;

  @Test
  void gitAppliesEachPatchToTheOldTextAndGetsTheNew() throws Exception {
    var random = new Random(7);
    var patches = new StringBuilder();
    Map<Path, String> expected = new HashMap<>();
    for (int i = 0; i < 300; i++) {
      List<String> lines =
          new ArrayList<>(Stream.generate(() -> line(random)).limit(random.nextInt(14)).toList());
      String before = i % 10 == 0 ? null : textOf(lines, random);
      for (int edits = random.nextInt(3); edits > 0; edits--) {
        int at = random.nextInt(lines.size() + 1);
        if (at < lines.size() && random.nextBoolean()) {
          lines.remove(at);
        } else {
          lines.add(at, line(random));
        }
      }
      String after = textOf(lines, random);
      Path file = folder.resolve(i + (i % 7 == 0 ? " a\t\"b\"" : ""));
      if (before != null) {
        Files.writeString(file, before);
      }
      GitPatch.between(file.toString(), before, after).ifPresent(patches::append);
      if (before != null || !after.isEmpty()) {
        expected.put(file, after);
      }
    }
    Files.writeString(folder.resolve("patch"), patches);
    // Git takes no absolute paths, so it strips the folder's.
    Rig.sh(folder, "git apply --whitespace=nowarn -p%d patch".formatted(folder.getNameCount() + 1));
    for (var file : expected.entrySet()) {
      assertThat(Files.readString(file.getKey())).isEqualTo(file.getValue());
    }
  }

  private static String line(Random random) {
    return List.of("a", "b", "", "c\r", "--- d").get(random.nextInt(5));
  }

  private static String textOf(List<String> lines, Random random) {
    return String.join("\n", lines) + (lines.isEmpty() || random.nextInt(4) == 0 ? "" : "\n");
  }
}
