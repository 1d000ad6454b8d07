package dev.stayline.ground.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class MemoryTest {
  private static final int KIB = 1024;

  private final AtomicLong nanos = new AtomicLong();
  private final HeldBytes held = new HeldBytes(200 * KIB, 64 * KIB, nanos::get);

  @Test
  void loansAreGrantedInOrderAndOneThatIsGivenUpHoldsUpNoOther() {
    var pool = new MemoryPool(10);
    var first = pool.borrow(6);
    var tooMuch = pool.borrow(1000);
    var givenUp = pool.borrow(10);
    var little = pool.borrow(1);
    assertThat(first.granted()).isCompleted();
    assertThat(little.granted()).isNotDone();

    givenUp.close();
    first.close();
    first.close();
    assertThat(tooMuch.granted()).isCompleted();
    assertThat(little.granted()).isNotDone();
    tooMuch.close();
    assertThat(little.granted()).isCompleted();
    assertThat(pool.borrow(10).granted()).isNotDone();
  }

  @Test
  void aLargeMessageWithNoRoomIsRefusedWhileSmallAndTinyOnesGetThrough() {
    var large = held.begin();
    assertThat(large.add(new byte[200 * KIB])).isTrue();
    assertThat(held.begin().add(new byte[65 * KIB])).isFalse();
    assertThat(held.begin().add(new byte[64 * KIB])).isTrue();
    assertThat(held.begin().add(new byte[5 * KIB])).isFalse();
    assertThat(held.begin().add(new byte[4 * KIB])).isTrue();
    large.close();
    assertThat(held.begin().add(new byte[100 * KIB])).isTrue();
  }

  @Test
  void aSlowSenderGivesWayButAMessageThatHasArrivedDoesNot() {
    var arrived = held.begin();
    var slow = held.begin();
    assertThat(arrived.add(new byte[100 * KIB]) && arrived.complete()).isTrue();
    assertThat(slow.add(new byte[100 * KIB])).isTrue();
    nanos.set(HeldBytes.SLOW_AFTER.toNanos());

    assertThat(held.begin().add(new byte[100 * KIB])).isTrue();
    assertThat(slow.complete()).isFalse();
    assertThat(arrived.take()).hasSize(100 * KIB);
  }
}
