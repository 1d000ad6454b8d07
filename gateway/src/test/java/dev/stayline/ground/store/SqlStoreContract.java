package dev.stayline.ground.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.core.feed.History;
import dev.stayline.ground.store.sql.EventPacker;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.operation.None;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What both databases do besides: packing. */
public abstract class SqlStoreContract extends StoreContract {
  private final StringBuilder written = new StringBuilder();
  private long lastSeq;
  private int commits;

  private final Journal journal =
      write -> {
        store().commit(List.of(write));
        commits++;
        return completedFuture(None.NONE);
      };

  /** Stores each text as an event in a row of its own. */
  private void append(Stream<String> texts) {
    store()
        .commit(
            texts
                .<Write>map(text -> {
                  var plain = advance("a", ++lastSeq, lastSeq, null);
                  String line = "{\"seq\":%d,\"text\":\"%s\"}\n".formatted(lastSeq, text);
                  written.append(line);
                  return new Write.Advance(
                      plain.row(),
                      plain.checkpoint(),
                      new EventBatch(lastSeq, lastSeq, line.getBytes(UTF_8)),
                      Map.of(),
                      List.of());
                })
                .toList());
  }

  private void pack(BooleanSupplier stop) {
    var packer = new EventPacker(store(), journal);
    packer.due(1).forEach(session -> packer.pack(session, stop));
  }

  private void assertAllComesBack() {
    var read = new StringBuilder();
    for (long next = 1; next <= lastSeq; ) {
      EventBatch batch = new History(store()).catchUp("a", next, Math.min(next + 700, lastSeq));
      assertThat(batch.firstSeq()).isEqualTo(next);
      read.append(new String(batch.lines(), UTF_8));
      next = batch.lastSeq() + 1;
    }
    assertThat(read.compareTo(written)).isZero();
    assertThat(store().countEvents("a")).isEqualTo(lastSeq);
  }

  private long storedBytes() {
    return store().read("SELECT sum(length(lines)) FROM events", row -> row.getLong(1)).getFirst();
  }

  @Test
  void packingThatIsCutShortAtEachCommitKeepsEveryByte() {
    append(IntStream.range(0, 2500).mapToObj(n -> "word " + n % 7));
    append(Stream.of("x".repeat(3 << 20), "after one that stays as it is"));
    for (int round = 0; !new EventPacker(store(), journal).due(1).isEmpty(); round++) {
      int before = commits;
      pack(() -> commits > before);
      assertAllComesBack();
      assertThat(round).isLessThan(6);
    }
    assertThat(storedBytes()).isBetween(3L << 20, (3L << 20) + 15_000);
    append(Stream.of("the next turn"));
    assertAllComesBack();
  }

  @Test
  void outputThatIsRepeatedAsItGrowsIsStoredAboutOnce() {
    byte[] noise = new byte[150_000];
    new Random(1).nextBytes(noise);
    String output = Base64.getEncoder().encodeToString(noise);
    append(IntStream.rangeClosed(1, 100).mapToObj(n -> output.substring(0, 2000 * n)));
    pack(() -> false);
    assertThat(storedBytes()).isLessThan(output.length());
    assertAllComesBack();
  }

  @Test
  void aJumpStaysApartAndDamageIsNamed() {
    append(Stream.of("one", "two"));
    long far = 2 * LostEvents.SHORTEST_JUMP;
    store()
        .commit(
            List.of(new Write.Jump("a", new EventBatch(3, far, "jump\n".getBytes(UTF_8)), "head")));
    store().commit(List.of(advance("a", far + 1, far + 2, null)));
    pack(() -> false);
    assertThat(store().batchWith("a", 9).orElseThrow().lines()).asString(UTF_8).isEqualTo("jump\n");
    assertThat(store().countEvents("a")).isEqualTo(5);

    byte[] pack =
        store()
            .read("SELECT lines FROM events WHERE last_seq = 2", row -> row.getBytes(1))
            .getFirst();
    pack[pack.length / 2] ^= 1;
    store()
        .commit(
            List.of(
                new Write.Rows(
                    null,
                    sql ->
                        sql.update(
                            "UPDATE events SET lines = ? WHERE last_seq = 2", (Object) pack))));
    assertThatThrownBy(() -> store().batchWith("a", 1))
        .hasMessageContaining("packed events are damaged");
  }
}
