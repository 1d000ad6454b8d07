package dev.stayline.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.SessionState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DocsTest {
  private static String page(String name) throws IOException {
    return Files.readString(Path.of(System.getProperty("checkout"), "docs", name));
  }

  @Test
  void theOperationReferenceIsCurrent() throws IOException {
    if (Boolean.getBoolean("regenerate")) {
      Files.writeString(
          Path.of(System.getProperty("checkout"), "docs", "operations.md"), OperationsPage.text());
    }
    assertThat(page("operations.md"))
        .as("the page, which says how to regenerate it")
        .isEqualTo(OperationsPage.text());
  }

  @Test
  void theWebAppsTypesAreCurrent() throws IOException {
    Path file = Path.of(System.getProperty("checkout"), "web/src/main/protocol.ts");
    if (Boolean.getBoolean("regenerate")) {
      Files.writeString(file, ProtocolTypes.text());
    }
    assertThat(Files.readString(file))
        .as("the file, which says how to regenerate it")
        .isEqualTo(ProtocolTypes.text());
  }

  @Test
  void everyLimitIsListedWithItsDefault() throws IOException {
    assertThat(page("configuration.md"))
        .contains(
            Arrays.stream(Limit.values())
                .map(limit -> "| `%s` | `%s` |".formatted(limit.key(), limit.standard()))
                .toList());
  }

  @Test
  void everyEventTypeStateAndErrorCodeIsListed() throws IOException {
    var names =
        Stream.of(
                EventTypes.names().stream(),
                Arrays.stream(SessionState.values()).map(SessionState::toString),
                Arrays.stream(ErrorCode.values()).map(ErrorCode::code))
            .flatMap(each -> each);
    assertThat(page("protocol.md")).contains(names.map(name -> "`" + name + "`").toList());
  }
}
