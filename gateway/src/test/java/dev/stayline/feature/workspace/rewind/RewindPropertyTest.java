package dev.stayline.feature.workspace.rewind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An agent and a user change the same files at random, with rewinds in between. */
@Tag("slow")
class RewindPropertyTest {
  private static final int STEPS = 25;

  @RegisterExtension final Rig rig = new Rig();
  private Random random;
  private Path folder;
  private int names;

  static LongStream seeds() {
    return LongStream.rangeClosed(1, Boolean.getBoolean("long") ? 30 : 1);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noEditOfTheUsersIsEverLost(long seed) throws Exception {
    random = new Random(seed);
    var talk =
        rig.talkIn(
            "plain",
            "work",
            "repo; for n in 1 2 3; do seq ${n}00 ${n}40 > f$n; done; printf '\\0' > f4.bin; save");
    folder = talk.cwd();
    List<String> turns = new ArrayList<>(List.of(talk.turn("say: hello")));
    talk.call("session.wait", "");
    Map<String, String> beforeRewind = null;
    boolean rewound = false;
    for (int step = 0; step < STEPS; step++) {
      Map<String, String> before = files();
      Map<String, String> undone = beforeRewind;
      beforeRewind = null;
      int choice = random.nextInt(undone == null ? 10 : 14);
      if (choice < 4) {
        turns.add(talk.turn("run: " + edit("agent") + "; " + (choice == 0 ? edit("agent") : ":")));
        talk.call("session.wait", "");
      } else if (choice < 7) {
        Rig.sh(folder, edit("user"));
      } else if (choice < 9 || !rewound) {
        talk.call(
            "session.rewind",
            "'conflicts':'keep','conversation':%s,'submissionId':'%s'"
                .formatted(random.nextBoolean(), turns.get(random.nextInt(turns.size()))));
        assertThat(usersWords(files())).as("step %d", step).containsAll(usersWords(before));
        beforeRewind = before;
        rewound = true;
      } else {
        talk.call("session.unrewind", "'conflicts':'keep'");
        assertThat(usersWords(files())).as("step %d", step).containsAll(usersWords(before));
        if (undone != null) {
          assertThat(files()).as("step %d", step).isEqualTo(undone);
        }
      }
    }
  }

  /**
   * Returns a command. An agent deletes nothing of the user's, which would be no rewind's fault.
   */
  private String edit(String who) throws Exception {
    Map<String, String> files = files();
    String word = who + ++names;
    if (files.isEmpty()) {
      return "echo %s > f%1$s".formatted(word);
    }
    String file = List.copyOf(files.keySet()).get(random.nextInt(files.size()));
    return switch (random.nextInt(8)) {
      case 0 -> "mv %s m%d%s".formatted(file, names, file.endsWith(".bin") ? ".bin" : "");
      case 1 -> "mkdir -p d; (echo %s; seq %d00 %2$d20) > d/n%2$d".formatted(word, names);
      case 2 -> "printf '\\0 %s' > b%d.bin".formatted(word, names);
      case 3 -> files.get(file).contains("user") ? ":" : "rm -f " + file;
      default ->
          file.endsWith(".bin")
              ? "printf ' %s' >> %s".formatted(word, file)
              : "sed -i '%da %s' %s".formatted(1 + random.nextInt(20), word, file);
    };
  }

  private Map<String, String> files() throws Exception {
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        if (!file.startsWith(folder.resolve(".git"))) {
          files.put(folder.relativize(file).toString(), Files.readString(file));
        }
      }
    }
    return files;
  }

  private static List<String> usersWords(Map<String, String> files) {
    return Pattern.compile("user\\d+")
        .matcher(String.join(" ", files.values()))
        .results()
        .map(MatchResult::group)
        .toList();
  }
}
