package dev.stayline.door.moq;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class MediaDoorTest {
  @Test
  void aGrantThatMeetsAStopIsToldToComeBack() {
    var door = new MediaDoor(Limits.STANDARD, _ -> {});
    var _ = door.relay();
    door.close();
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    assertThat(Rig.refusal(() -> door.openQuic(address)).is(ErrorCode.STOPPING)).isTrue();
  }
}
