package dev.stayline.cli;

import org.junit.jupiter.api.Tag;

/** Java's own transport, which serves where no native library loads. */
@Tag("long")
class NioWebSocketCarrierIT extends WebSocketCarrierIT {
  @Override
  boolean nativeTransport() {
    return false;
  }
}
