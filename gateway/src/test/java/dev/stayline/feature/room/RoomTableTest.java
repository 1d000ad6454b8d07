package dev.stayline.feature.room;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.store.BothStores;
import dev.stayline.ground.store.Database;
import dev.stayline.ground.store.GroupCommitJournal;
import dev.stayline.room.service.RoomStore;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class RoomTableTest {
  @RegisterExtension static final Database DATABASE = new Database();

  @Test
  void keepsEachRoomsLinesInOrderUnderItsLatestCover(@TempDir Path folder) throws Exception {
    BothStores.check(
        folder,
        DATABASE,
        store -> {
          var closed = new RoomStore.Header("a", "s", "first", false, 0);
          var open = new RoomStore.Header("b", null, "second", true, 2);
          var newest = new RoomStore.Header("c", "s", "third", true, 0);
          try (var journal = new GroupCommitJournal(store)) {
            var table = new RoomTable(store, journal);
            table.append(new RoomStore.Header("a", "s", "first", true, 1), List.of("z", "y"));
            table.append(open, List.of("other"));
            table.append(newest, List.of());
            table.append(closed, List.of("x"));

            assertThat(table.lines("a")).containsExactly("z", "y", "x");
            assertThat(table.header("a")).hasValue(closed);
            assertThat(table.header("d")).isEmpty();
            assertThat(table.headers(null, 0)).containsExactly(newest, open);
            assertThat(table.headers("s", 9)).containsExactly(newest, closed);
          }
        });
  }
}
