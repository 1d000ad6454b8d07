package dev.stayline.feature.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

class SnapshotAheadTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  @EnabledOnOs(OS.LINUX)
  void editsBetweenTurnsAreRecordedBeforeThePromptAndAreNeverTheAgents() throws Exception {
    var talk = rig.talkIn("work", "repo; mkdir d; echo 0 > d/mine; echo 0 > theirs; save");
    for (String edit : List.of("first", "second")) {
      String id =
          Rig.sh(talk.cwd(), "echo %s > d/mine; git hash-object d/mine".formatted(edit)).strip();
      Path object =
          rig.home
              .path(HomeEntry.SNAPSHOTS)
              .resolve(talk.id())
              .resolve(id.substring(0, 2))
              .resolve(id.substring(2));
      Rig.eventually().until(() -> Files.exists(object));
    }
    Rig.sh(talk.cwd(), "echo last > d/mine");

    talk.ask("sh echo 1 > theirs");

    assertThat(talk.heard().first(TurnChanges.class).files())
        .extracting(FileDiff::path)
        .containsExactly("theirs");
  }
}
