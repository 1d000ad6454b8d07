package dev.stayline.cli;

/**
 * Java's own transport, which serves where no native library loads. It covers the Unix socket too.
 */
class NioStdioCarrierIT extends StdioCarrierIT {
  @Override
  boolean nativeTransport() {
    return false;
  }
}
