package dev.stayline.cli.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.cli.common.Io;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class PromptOptionsTest {
  @ParameterizedTest
  @CsvSource({
    "89504e470d0a1a0a0000000d49484452, image, image/png",
    "ffd8ffdb0043, image, image/jpeg",
    "47494638396101000100, image, image/gif",
    "52494646240000005745425056503820, image, image/webp",
    "524946462400000057415645666d7420, audio, audio/wav",
    "49443303000000000000, audio, audio/mpeg",
    "255044462d312e340a, resource, application/pdf",
    "73656520255044462d312e340a, resource, text/plain", // see %PDF-1.4
    "49443320746167730a, resource, text/plain", // ID3 tags
    "fffe68006900, resource, text/plain",
    "0001020300, resource, application/octet-stream"
  })
  void anAttachmentHasTheTypeThatItsBytesShow(
      String hex, String block, String type, @TempDir Path folder) throws IOException {
    PromptOptions options = new PromptOptions();
    options.noStdin = true;
    options.attachments.add(Files.write(folder.resolve("file"), HexFormat.of().parseHex(hex)));
    Io io = new Io(InputStream.nullInputStream(), System.out, System.err, Map.of(), folder, false);
    JsonNode attached = options.content(io, List.of("look")).getLast();
    assertThat(attached.path("type").stringValue()).isEqualTo(block);
    assertThat(attached.findValue("mimeType").stringValue()).isEqualTo(type);
  }
}
