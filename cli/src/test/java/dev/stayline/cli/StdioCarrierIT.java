package dev.stayline.cli;

import dev.stayline.client.Endpoint;
import java.io.FilterInputStream;
import java.io.IOException;
import java.util.Map;

class StdioCarrierIT extends CarrierContract {
  @Override
  Endpoint.Subprocess endpoint() {
    return new Endpoint.Subprocess(
        Installation.command("stdio"), Map.of("STAYLINE_HOME", stayline.home.folder().toString()));
  }

  /** The process ends by itself when the gateway does. */
  @Override
  Wire wire() throws IOException {
    var builder = new ProcessBuilder(endpoint().command());
    builder.environment().putAll(endpoint().env());
    Process stdio = builder.start();
    return Wire.over(
        new FilterInputStream(stdio.getInputStream()) {
          @Override
          public void close() {
            stdio.toHandle().destroy();
          }
        },
        stdio.getOutputStream());
  }
}
