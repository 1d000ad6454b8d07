package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.ReadTranscript;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.DigestOperations.TurnStatus;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.RemoveQueued;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DigestTest {
  @RegisterExtension final Rig rig = new Rig();

  private TurnReport report(Rig.Talk talk, String submissionId, int seconds) {
    return rig.call(DigestOperations.WAIT, new AwaitTurn(talk.id(), submissionId, seconds, null));
  }

  @Test
  void aWaitFollowsItsOwnPromptThroughTheQueue() throws IOException {
    var talk = rig.talk("v2");
    assertThat(report(talk, null, 60))
        .extracting(TurnReport::status, TurnReport::reply)
        .containsExactly(TurnStatus.ENDED, "");
    String first = talk.send("until " + rig.gate());
    String dropped = talk.send("dropped");
    String second = talk.send("second");
    String failing = talk.send("fail");
    assertThat(report(talk, first, 0).status()).isEqualTo(TurnStatus.WORKING);
    assertThat(report(talk, second, 0).status()).isEqualTo(TurnStatus.QUEUED);
    rig.call(TurnOperations.REMOVE_QUEUED, new RemoveQueued(talk.id(), dropped));
    assertThat(report(talk, dropped, 60).stopReason()).isEqualTo("removed");

    var waiting =
        rig.client().call(DigestOperations.WAIT, new AwaitTurn(talk.id(), second, 600, null));
    Files.createFile(rig.gate());
    assertThat(waiting.join().reply()).isEqualTo("second");
    assertThat(report(talk, null, 60))
        .extracting(TurnReport::submissionId, TurnReport::stopReason, TurnReport::error)
        .containsExactly(failing, "error", "the model said no");
    assertThat(report(talk, first, 60))
        .extracting(TurnReport::reply, TurnReport::replyCut)
        .containsExactly("waiting done", false);
    assertThat(Rig.refusal(() -> report(talk, "unknown", 60)).code()).isEqualTo("not-found");
  }

  @Test
  void deletingTheSessionEndsAWait() {
    var talk = rig.talk("v1");
    talk.send("ask");
    talk.reach(SessionState.REQUIRES_ACTION);
    var waiting =
        rig.client().call(DigestOperations.WAIT, new AwaitTurn(talk.id(), null, 600, true));
    rig.call(SessionOperations.DELETE, talk.ref());
    assertThat(
            waiting
                .handle((report, failure) ->
                    failure == null
                        ? report.stopReason()
                        : StaylineException.in(failure).orElseThrow().code())
                .join())
        .isIn("cancelled", "not-found");
  }

  @Test
  void pagesOfAFloodAddUpToAllOfItAndAReportHasItsEnd() {
    var talk = rig.talk("probe");
    talk.ask("hello");
    String flood = talk.ask("flood 3000 40");
    var report = report(talk, null, 60);
    assertThat(report.replyCut()).isTrue();
    assertThat(flood).endsWith(report.reply());
    assertThat(report.reply()).hasSize(8000);

    var page = rig.call(DigestOperations.TRANSCRIPT, new ReadTranscript(talk.id(), null, 1, null));
    assertThat(page.entries().getFirst().text()).isEqualTo("flood 3000 40");
    List<TranscriptEntry> entries = new ArrayList<>(page.entries());
    while (page.more()) {
      page =
          rig.call(
              DigestOperations.TRANSCRIPT, new ReadTranscript(talk.id(), page.next(), null, null));
      entries.addAll(page.entries());
    }
    assertThat(entries).allMatch(entry -> entry.text().length() < 17_000);
    assertThat(
            entries.stream()
                .filter(entry -> entry.kind() == EntryKind.AGENT)
                .map(TranscriptEntry::text)
                .collect(joining()))
        .isEqualTo(flood);
  }

  @Test
  void oneHugeChunkIsCutAndSaysSo() {
    var talk = rig.talk("probe");
    talk.ask("big 100000");
    assertThat(
            rig.call(DigestOperations.TRANSCRIPT, new ReadTranscript(talk.id(), null, null, 1000))
                .entries()
                .getLast()
                .text())
        .hasSizeLessThan(1100)
        .contains("more characters");
  }
}
