package dev.stayline.feature.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileText;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import dev.stayline.protocol.operation.WorkspaceOperations.WriteFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class FileFormsTest {
  @RegisterExtension final Rig rig = new Rig();

  private FileText read(Rig.Talk talk, String path, Long offset, Integer length) {
    return rig.call(
        WorkspaceOperations.READ, new ReadFile(talk.id(), null, path, offset, length, null));
  }

  private void write(Rig.Talk talk, String path, String text, String encoding) {
    rig.call(
        WorkspaceOperations.WRITE,
        new WriteFile(
            talk.id(),
            null,
            path,
            text,
            read(talk, path, null, 1).version(),
            null,
            encoding,
            null));
  }

  @Test
  void everyFormIsReadWholeAndInAnyRangesFoundAndWrittenBackAsItWas() throws Exception {
    var talk = rig.talkIn("work", "");
    for (JsonNode form :
        Json.MAPPER.readTree(Files.readString(Rig.KIT.resolve("file-forms.json")))) {
      String name = form.path("name").stringValue();
      String text = form.path("text").stringValue();
      String lineEnds = form.path("lineEnds").stringValue();
      byte[] bytes = HexFormat.of().parseHex(form.path("hex").stringValue());
      Path file =
          Files.setPosixFilePermissions(
              Files.write(talk.cwd().resolve(name), bytes),
              PosixFilePermissions.fromString("rwxr-x---"));

      FileText whole = read(talk, name, null, null);
      assertThat(List.of(whole.text(), whole.encoding(), Json.tree(whole.lineEnds()).stringValue()))
          .containsExactly(text, form.path("encoding").stringValue(), lineEnds);
      assertThat(talk.call("workspace.list", "").findValuesAsString("name")).contains(name);
      assertThat(
              talk.call("workspace.search", "'text':'%s'".formatted(text.substring(0, 1)))
                  .findValuesAsString("path"))
          .contains(name);
      for (int length = 1; length <= 5; length++) {
        StringBuilder joined = new StringBuilder();
        for (Long offset = 0L; offset != null; ) {
          FileText part = read(talk, name, offset, length);
          joined.append(part.text());
          offset = part.nextOffset();
        }
        assertThat(joined).as("%s in ranges of %d", name, length).hasToString(text);
      }
      for (long offset = 0; offset <= bytes.length + 1; offset++) {
        assertThat(text)
            .as("%s from %d", name, offset)
            .endsWith(read(talk, name, offset, null).text());
      }

      write(talk, name, lineEnds.equals("mixed") ? text : text.replaceAll("\r\n?", "\n"), null);
      assertThat(file).as(name).hasBinaryContent(bytes);
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("rwxr-x---");
    }
  }

  @Test
  void binaryIsReportedAsBinaryAndAnEmptyFileIsText() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "printf 'text\\0' > nul; printf '\\377\\376\\0\\0a\\0\\0\\0' > utf32; printf '\\211\\1\\2\\3\\4\\377' > noise; : > empty");

    assertThat(Stream.of("nul", "utf32", "noise").map(name -> read(talk, name, null, null)))
        .allMatch(file -> file.binary() && file.text() == null && file.size() > 0);
    assertThat(read(talk, "empty", null, null).text()).isEmpty();
  }

  @Test
  void anotherLegacyEncodingSurvivesAnEditAndCanBeNamedAndNoCharacterIsSilentlyLost()
      throws Exception {
    var talk = rig.talkIn("work", "printf '\\344\\340\\220\\n' > f");

    write(talk, "f", read(talk, "f", null, null).text() + "ok", null);
    assertThat(
            talk.call("workspace.read", "'path':'f','encoding':'windows-1251'")
                .path("text")
                .stringValue())
        .isEqualTo("дађ\nok");
    assertThat(
            talk.call("workspace.read", "'path':'f','encoding':'utf-8'")
                .path("lossy")
                .booleanValue())
        .isTrue();
    assertThat(Rig.refusal(() -> write(talk, "f", "a\n😀", null)))
        .hasMessageContaining("U+1F600 in line 2 cannot be written in windows-1252");
    write(talk, "f", "😀", "utf-8");
    assertThat(talk.cwd().resolve("f")).content(UTF_8).isEqualTo("😀");
  }

  @Test
  void aWriteChangesNoByteThatWasNotEdited() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "printf '\\357\\273\\277a\\377\\n' > damaged; printf 'caf\\351\\n' > legacy; printf 'a\\0\\r\\0\\n\\0' > unmarked");

    assertThat(
            Rig.refusal(
                () -> write(talk, "damaged", read(talk, "damaged", null, null).text() + "b", null)))
        .hasMessageContaining("U+FFFD");
    assertThat(Rig.refusal(() -> write(talk, "legacy", "caf\uFFFD\nb", "utf-8")))
        .hasMessageContaining("U+FFFD");
    write(talk, "unmarked", "a\nb", "utf-16le");

    assertThat(Stream.of("damaged", "legacy", "unmarked").map(talk.cwd()::resolve))
        .extracting(file -> HexFormat.of().formatHex(Files.readAllBytes(file)))
        .containsExactly("efbbbf61ff0a", "636166e90a", "61000d000a006200");
  }

  @Test
  void aRangeOfALargeFileIsReadWithoutTheRest() throws Exception {
    var talk = rig.talkIn("work", "");
    Files.writeString(talk.cwd().resolve("f"), "€".repeat(4_000_000) + "end");

    assertThat(read(talk, "f", 11_999_998L, null))
        .extracting(FileText::text, FileText::offset, FileText::nextOffset)
        .containsExactly("€end", 11_999_997L, null);
  }
}
