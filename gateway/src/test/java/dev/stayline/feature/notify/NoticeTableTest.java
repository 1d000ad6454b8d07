package dev.stayline.feature.notify;

import static dev.stayline.ground.store.StoreContract.advance;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.ground.store.BothStores;
import dev.stayline.ground.store.Database;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.EventBatch;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class NoticeTableTest {
  @RegisterExtension static final Database DATABASE = new Database();

  @Test
  void noticesAreQueuedOnceWithTheirCursorAndGoWithTheirSession(@TempDir Path folder)
      throws Exception {
    BothStores.check(
        folder,
        DATABASE,
        store -> {
          var table = new NoticeTable(store);
          var notice = new NoticeTable.Waiting("a", "hook", Instant.EPOCH, "{}");
          var queue = table.queue("a", 0, 3, List.of(notice, notice));
          store.commit(List.of(advance("a", 1, 3, null), advance("b", 1, 1, null), queue));
          assertThatThrownBy(() -> store.commit(List.of(queue)))
              .isInstanceOf(StoreException.Conflict.class);
          assertThat(table.sessionsWithNews()).containsExactly("b");
          var waiting = table.waitingFor("hook", 0, 9);
          assertThat(waiting)
              .extracting(NoticeTable.Numbered::notice)
              .containsExactly(notice, notice);

          store.commit(
              List.of(
                  new Write.Jump(
                      "b", new EventBatch(2, 1L << 50, "lost\n".getBytes(UTF_8)), "after")));
          assertThat(table.sessionsWithNews()).isEmpty();
          store.commit(List.of(table.drop(waiting.getFirst().id())));
          assertThat(table.waitingFor("hook", 0, 9)).containsExactly(waiting.getLast());
          store.commit(List.of(new Write.Delete("a"), advance("a", 1, 1, null)));
          assertThat(table.receivers()).isEmpty();
          assertThat(table.cursorOf("a")).isZero();
        });
  }
}
