package dev.stayline.cli;

/** Java's own transport, which serves where no native library loads. */
class NioWebSocketCarrierIT extends WebSocketCarrierIT {
  @Override
  boolean nativeTransport() {
    return false;
  }
}
