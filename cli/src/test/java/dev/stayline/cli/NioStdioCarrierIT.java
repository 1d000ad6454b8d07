package dev.stayline.cli;

import org.junit.jupiter.api.Tag;

/**
 * Java's own transport, which serves where no native library loads. It covers the Unix socket too.
 */
@Tag("long")
class NioStdioCarrierIT extends StdioCarrierIT {
  @Override
  boolean nativeTransport() {
    return false;
  }
}
