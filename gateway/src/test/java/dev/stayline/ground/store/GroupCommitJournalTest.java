package dev.stayline.ground.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class GroupCommitJournalTest {
  @Test
  void aCommitThatRunsOutOfMemoryFailsAloneAndIsCountedAsFailing() {
    var first = new AtomicBoolean(true);
    var store =
        (Store)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Store.class},
                (_, _, _) -> {
                  if (first.getAndSet(false)) {
                    throw new OutOfMemoryError("staged");
                  }
                  return null;
                });
    try (var journal = new GroupCommitJournal(store)) {
      assertThatThrownBy(journal.write(new Write.Delete("a"))::join)
          .hasCauseInstanceOf(OutOfMemoryError.class);
      assertThat(journal.tally().failing()).isTrue();
      journal.write(new Write.Delete("b")).join();
      assertThat(journal.tally().failing()).isFalse();
    }
  }

  @Test
  void writesThatWaitTogetherShareACommitAndNoneIsReportedBeforeIt() throws Exception {
    var groups = new LinkedBlockingQueue<List<?>>();
    var synced = new Semaphore(0);
    var slowDisk =
        (Store)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Store.class},
                (_, _, arguments) -> {
                  groups.add((List<?>) arguments[0]);
                  synced.acquire();
                  return null;
                });
    try (var journal = new GroupCommitJournal(slowDisk)) {
      var first = journal.write(new Write.Delete("a"));
      assertThat(groups.take()).hasSize(1);
      var second = journal.write(new Write.Delete("b"));
      var third = journal.write(new Write.Delete("c"));
      assertThat(first).isNotDone();

      synced.release();
      assertThat(groups.take()).isEqualTo(List.of(new Write.Delete("b"), new Write.Delete("c")));
      assertThat(first).isCompleted();
      assertThat(second).isNotDone();
      synced.release();
      third.join();
    }
  }
}
