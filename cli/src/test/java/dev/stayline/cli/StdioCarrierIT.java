package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.client.Endpoint;
import dev.stayline.protocol.json.Json;
import java.io.FilterInputStream;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StdioCarrierIT extends CarrierContract {
  @Override
  Endpoint.Subprocess endpoint() {
    return new Endpoint.Subprocess(
        Installation.command("stdio"), Map.of("STAYLINE_HOME", stayline.home.folder().toString()));
  }

  @Test
  void whatIsPipedInIsAnsweredAfterTheInputHasEnded() throws Exception {
    String requests =
        """
        {"id":1,"method":"session.create","params":{"agent":"probe","cwd":"/"}}
        {"id":2,"method":"session.list"}\
        """;
    assertThat(
            stayline
                .pipeToProcess(requests.getBytes(UTF_8), "stdio")
                .out()
                .lines()
                .map(Json.MAPPER::readTree))
        .allMatch(reply -> reply.has("result"))
        .extracting(reply -> reply.path("id").intValue())
        .containsExactlyInAnyOrder(1, 2);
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
