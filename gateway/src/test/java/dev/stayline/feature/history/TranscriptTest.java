package dev.stayline.feature.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.KeyFile;
import dev.stayline.boot.Rig;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.ProofOperations.ExportSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.proof.BadTranscriptException;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.SigningKey;
import dev.stayline.protocol.proof.TranscriptLines;
import dev.stayline.protocol.proof.TranscriptVerifier;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TranscriptTest {
  @RegisterExtension final Rig rig = new Rig();
  private Rig.Talk talk;
  private VerifyingKey key;

  @BeforeEach
  void converse() throws IOException {
    talk = rig.talk("v1");
    key = VerifyingKey.parse(Files.readString(rig.home.publicKeyFile())).orElseThrow();
    talk.ask("odd");
    talk.ask("second");
    talk.reach(SessionState.IDLE);
  }

  private List<String> export() {
    StringBuilder text = new StringBuilder();
    String cursor = null;
    do {
      var part = rig.call(ProofOperations.EXPORT, new ExportSession(talk.id(), cursor));
      text.append(part.text());
      cursor = part.nextCursor();
    } while (cursor != null);
    return new ArrayList<>(text.toString().lines().toList());
  }

  @Test
  void aStopPacksTheStoreAndTheTranscriptIsTheSame() throws IOException {
    talk = rig.talk("probe");
    talk.ask("flood 20000");
    talk.call("session.close", "");
    List<String> before = export();
    rig.stop();
    assertThat(Files.size(rig.home.path(HomeEntry.DATABASE))).isLessThan(20_000 * 32);
    var _ = rig.gateway();
    List<String> after = export();
    assertThat(firstBad(after)).isEqualTo(-1);
    assertThat(after.subList(1, 20_000).equals(before.subList(1, 20_000))).isTrue();
  }

  /** Returns the first bad event, or -1. */
  private long firstBad(Stream<byte[]> lines, VerifyingKey trusted) {
    var each = lines.iterator();
    try {
      var verifier = new TranscriptVerifier(each.next(), List.of(trusted));
      while (each.hasNext()) {
        verifier.next(each.next());
      }
      verifier.finish();
      return -1;
    } catch (BadTranscriptException e) {
      return e.seq();
    }
  }

  private long firstBad(List<String> lines) {
    return firstBad(lines.stream().map(line -> line.getBytes(UTF_8)), key);
  }

  @Test
  void aLongExportVerifiesAcrossARestartAndNamesItsAuthors() {
    var phone = rig.token(Role.DRIVER);
    rig.restart();
    talk.heard()
        .endOf(
            new Guest(rig, rig.remote(phone), null)
                .call(
                    TurnOperations.PROMPT,
                    new SendPrompt(talk.id(), "é€😀".repeat(300_000), null, null))
                .submissionId());
    talk.ask("last");

    List<String> lines = export();

    assertThat(firstBad(lines)).isEqualTo(-1);
    assertThat(lines.getFirst())
        .contains("{\"deviceId\":\"" + phone.deviceId() + "\",\"name\":\"test\"}");
    assertThat(lines).filteredOn(line -> line.contains("\"type\":\"session.signed\"")).hasSize(4);
    assertThat(rig.call(ProofOperations.KEY, None.NONE).publicKey()).isEqualTo(key.hex());
  }

  @Test
  void aChangedByteIsRefusedAtItsEvent() {
    List<byte[]> lines = export().stream().map(line -> line.getBytes(UTF_8)).toList();
    var random = new Random(1);
    for (int seq = 0; seq < lines.size(); seq++) {
      byte[] line = lines.get(seq);
      for (int at = 0; at < line.length; at += seq == 0 ? 1 : 1 + random.nextInt(20)) {
        int flip = 1 << random.nextInt(8);
        line[at] = (byte) (line[at] ^ flip);
        assertThat(firstBad(lines.stream(), key)).as("byte %d", at).isEqualTo(seq);
        line[at] = (byte) (line[at] ^ flip);
      }
    }
  }

  @Test
  void aRemovedReorderedOrAddedEventACutTailAndAnotherKeyAreRefused() {
    List<String> whole = export();
    for (int seq = 1; seq < whole.size(); seq++) {
      var removed = new ArrayList<>(whole);
      removed.remove(seq);
      var swapped = new ArrayList<>(whole);
      Collections.swap(swapped, seq - 1, seq);
      assertThat(firstBad(removed)).isEqualTo(seq);
      assertThat(firstBad(swapped)).isEqualTo(seq - 1);
      assertThat(firstBad(whole.subList(0, seq))).isEqualTo(seq);
    }
    assertThat(firstBad(Stream.concat(whole.stream(), Stream.of(whole.getLast())).toList()))
        .isEqualTo(whole.size());
    assertThat(
            firstBad(
                whole.stream().map(line -> line.getBytes(UTF_8)),
                SigningKey.generate().publicKey()))
        .isZero();
  }

  /** As somebody could who can write the database, and then has the gateway export it. */
  @ParameterizedTest
  @ValueSource(strings = {"nothing", "session.signed", "session.signed|turn.ended"})
  void aRewrittenChainIsCaughtByTheTurnsSignatureEvenUnderAValidHeader(String hiddenTypes)
      throws Exception {
    List<String> whole = export();
    String forged =
        whole.stream()
            .skip(1)
            .map(line ->
                line.replaceFirst(",\"head\":\"\\w+\"}$", "}\n")
                    .replace("\"odd\"", "\"even\"")
                    .replaceAll(hiddenTypes, "other"))
            .collect(joining());
    var chain = new Chain(Chain.originOf(talk.id()));
    var events = new ByteSink(0);
    TranscriptLines.writeEvents(
        new EventBatch(1, whole.size() - 1, forged.getBytes(UTF_8)), chain, events);
    var file = new ByteSink(0);
    TranscriptLines.writeHeader(
        new TranscriptLines.Header(
            TranscriptLines.FORMAT,
            talk.id(),
            whole.size() - 1,
            chain.head(),
            List.of(),
            "",
            key.hex()),
        KeyFile.open(rig.home),
        file);

    assertThat(firstBad(new String(file.add(events.toArray()).toArray(), UTF_8).lines().toList()))
        .isEqualTo(1);
  }
}
