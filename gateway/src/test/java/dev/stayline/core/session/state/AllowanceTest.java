package dev.stayline.core.session.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.operation.Bounds;
import org.junit.jupiter.api.Test;

class AllowanceTest {
  @Test
  void aChildGetsWhatItsParentHasLeftUnlessItAsksForLess() {
    Allowance parent = new Allowance("make", new Bounds(3600L, 5.0, 2, null, null), "local");
    parent.millis = 600_000;
    parent.cost = 1.25;
    Allowance child =
        parent.confine(new Allowance(null, new Bounds(60L, 100.0, null, null, null), "agent"));
    assertThat(child.bounds).isEqualTo(new Bounds(60L, 3.75, null, null, null));
    assertThat(parent.confine(null).bounds).isEqualTo(new Bounds(3000L, 3.75, null, null, null));
    assertThat(parent.confine(null).check).isNull();
  }
}
