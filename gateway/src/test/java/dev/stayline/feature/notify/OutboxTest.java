package dev.stayline.feature.notify;

import static dev.stayline.boot.Rig.eventually;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.store.GroupCommitJournal;
import dev.stayline.ground.store.StoreContract;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutboxTest {
  @TempDir Path folder;

  /** Takes a notice unless its title is one that it refuses for now. */
  private record Fussy(String id, Predicate<String> refuses, Queue<String> taken) {
    Receiver receiver() {
      return new Receiver(id, id, this::post);
    }

    CompletableFuture<HttpPoster.Answer> post(Notice notice) {
      boolean refused = refuses.test(notice.title());
      if (!refused) {
        taken.add(notice.title());
      }
      return completedFuture(new HttpPoster.Answer(refused ? 503 : 200, "", Duration.ZERO));
    }
  }

  @Test
  void aLongQueueLosesNothingAndWhatFailsHoldsUpNothingElse() throws Exception {
    var back = new AtomicBoolean();
    var away = new Fussy("away", _ -> !back.get(), new ConcurrentLinkedQueue<>());
    var picky = new Fussy("picky", "s0"::equals, new ConcurrentLinkedQueue<>());
    var titles = IntStream.range(0, 300).mapToObj(i -> "s" + i).toList();
    var thread = Executors.newSingleThreadScheduledExecutor();
    try (var store = new SqliteStore(folder.resolve("db"));
        var journal = new GroupCommitJournal(store)) {
      store.commit(
          titles.stream()
              .map(id -> {
                String json = Json.MAPPER.writeValueAsString(new Notice(id, "", "#/", id, null));
                return Write.together(
                    StoreContract.advance(id, 1, 1, null),
                    new NoticeTable(store)
                        .queue(
                            id,
                            0,
                            1,
                            Stream.of("away", "picky", "gone")
                                .map(to -> new NoticeTable.Waiting(id, to, Instant.now(), json))
                                .toList()));
              })
              .toList());

      thread.execute(
          new Outbox(
                  store,
                  journal,
                  Time.system(thread),
                  thread,
                  () -> List.of(away.receiver(), picky.receiver()))
              ::deliver);
      eventually().until(() -> picky.taken().size() == 299);
      assertThat(away.taken()).isEmpty();
      back.set(true);
      eventually().until(() -> new NoticeTable(store).receivers().equals(List.of("picky")));
      assertThat(away.taken()).containsExactlyInAnyOrderElementsOf(titles);
      assertThat(picky.taken()).containsExactlyElementsOf(titles.subList(1, 300));
    } finally {
      thread.shutdownNow();
    }
  }
}
