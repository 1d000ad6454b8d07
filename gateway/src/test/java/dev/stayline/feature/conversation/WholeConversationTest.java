package dev.stayline.feature.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Recording;
import dev.stayline.boot.Rig;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.ReadTranscript;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.protocol.operation.SearchOperations;
import dev.stayline.protocol.operation.SearchOperations.Hit;
import dev.stayline.protocol.operation.SearchOperations.SearchSessions;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Rules, pages, transcripts and search see whole tool calls and whole messages. */
class WholeConversationTest {
  private static final String ASK = "{'ask':{'toolCallId':'0'}}";

  @RegisterExtension final Rig rig = new Rig();
  private final List<String> script = new ArrayList<>();

  private Rig.Talk scripted() throws IOException {
    Path file = rig.folder.resolve("script.json");
    Files.writeString(file, script.toString().replace('\'', '"'));
    rig.extraConfig =
        """
        policy = [
          { action = 'deny', path = '**/.env' }, { action = 'allow', kind = 'edit' },
          { action = 'deny', command = 'git push' }, { action = 'allow', kind = 'execute' },
        ]
        agents.scripted = { command = ['node', '%s'], env = { AGENT_LOG = '%s', AGENT_SCRIPT = '%s' } }
        """
            .formatted(Rig.KIT.resolve("quirks-agent.mjs"), rig.folder.resolve("agent.log"), file);
    return rig.talk("scripted");
  }

  private void edit(String path) {
    script.add(
        "{'sessionUpdate':'tool_call','toolCallId':'0','title':'Edit %1$s','kind':'edit','locations':[{'path':'%1$s'}]}"
            .formatted(path));
  }

  private void update(String id, String fields) {
    script.add("{'sessionUpdate':'tool_call_update','toolCallId':'%s',%s}".formatted(id, fields));
  }

  private void say(String id, String text, int times) {
    script.addAll(
        Collections.nCopies(
            times,
            "{'sessionUpdate':'agent_message_chunk','messageId':'%s','content':{'type':'text','text':'%s'}}"
                .formatted(id, text)));
  }

  private static List<String> verdicts(Rig.Talk talk) {
    return talk.heard().all(RequestResolved.class).stream().map(RequestResolved::verdict).toList();
  }

  private List<Event> snapshot(Rig.Talk talk) {
    var late = new Recording();
    rig.newClient().follow(new Attach(talk.id(), null, null), late);
    return late.snapshot.join().history();
  }

  private List<String> transcript(Rig.Talk talk, Integer maxChars) {
    return rig
        .call(DigestOperations.TRANSCRIPT, new ReadTranscript(talk.id(), null, null, maxChars))
        .entries()
        .stream()
        .map(TranscriptEntry::text)
        .toList();
  }

  @Test
  void aCallUnderAFinishedIdStandsAlone() throws IOException {
    edit(".env");
    script.add(ASK);
    update("0", "'status':'failed','title':null");
    edit("notes.txt");
    script.add(ASK);
    update("0", "'status':'completed'");
    var talk = scripted();
    talk.ask("Please");

    assertThat(verdicts(talk)).containsExactly("denied", "allowed");
    assertThat(transcript(talk, null)).contains("Edit .env (failed)", "Edit notes.txt (completed)");
    assertThat(snapshot(talk))
        .filteredOn(event ->
            event.type().equals("request.opened") || event.data().text("toolCallId") != null)
        .extracting(event -> Json.text(event.data().tree(), "title"))
        .containsExactly(
            "Edit .env",
            "Use a tool",
            "Edit .env",
            "Edit notes.txt",
            "Use a tool",
            "Edit notes.txt");
  }

  private void announcePush() {
    script.add(
        "{'sessionUpdate':'tool_call','toolCallId':'0','title':'Run','kind':'execute','rawInput':{'command':'git push'}}");
  }

  @Test
  void aRefusedRequestThatIsSentAgainKeepsItsCommand() throws IOException {
    announcePush();
    script.addAll(
        Collections.nCopies(3, "{'ask':{'toolCallId':'0','title':'Run','kind':'execute'}}"));
    script.add(
        "{'ask':{'toolCallId':'0','title':'Run','kind':'execute','rawInput':{'command':'ls'}}}");
    var talk = scripted();
    talk.ask("Please");

    assertThat(verdicts(talk)).containsExactly("denied", "denied", "denied", "allowed");
  }

  @Test
  void aSubagentsRequestDoesNotReplaceTheCommandOfACallWithItsId() throws IOException {
    announcePush();
    script.add(
        "{'ask':{'toolCallId':'0','rawInput':{'command':'ls'}},'with':{'sessionId':'child'}}");
    script.add(ASK);
    var talk = scripted();
    talk.ask("Please");

    assertThat(verdicts(talk)).containsExactly("allowed", "denied");
  }

  @Test
  void aSnapshotKeepsOutputAsPiecesWhenTheirCallBeganBeforeIt() throws IOException {
    announcePush();
    IntStream.range(0, 1500).forEach(n -> update("other" + n, "'status':'completed'"));
    script.add(
        "{'sessionUpdate':'tool_call_content_chunk','toolCallId':'0','content':{'type':'content','content':{'type':'text','text':'more'}}}");
    var talk = scripted();
    talk.ask("Please");

    assertThat(snapshot(talk))
        .filteredOn(event -> "0".equals(event.data().text("toolCallId")))
        .extracting(event -> event.data().text("sessionUpdate"))
        .containsExactly("tool_call_content_chunk");
  }

  @Test
  void aRuleJudgesTheWholeCallHoweverLongAgoItBeganAndAfterARestart() throws IOException {
    edit(".env");
    IntStream.range(0, 1500).forEach(n -> update("other" + n, "'status':'completed'"));
    script.add("{'ask':{'toolCallId':'pause'}}");
    update("0", "'locations':[{'path':'notes.txt'}]");
    script.add("{'ask':{'toolCallId':'0','kind':'edit'}}");
    var talk = scripted();
    String turn = talk.send("Please");
    String pause =
        talk.reach(SessionState.REQUIRES_ACTION).pendingRequests().getFirst().requestId();
    rig.restart();
    rig.call(TurnOperations.RESPOND, new Respond(talk.id(), pause, "go", null));
    talk.heard().endOf(turn);

    assertThat(verdicts(talk)).containsExactly("allowed", "denied");
  }

  @Test
  void noRuleAllowsACallThatIsTooLargeToBeReadWhole() throws IOException {
    edit(".env");
    for (String letter : List.of("a", "b", "c")) {
      update("0", "'rawInput':{'text':'%s'}".formatted(letter.repeat(3 << 20)));
    }
    update("0", "'locations':[{'path':'notes.txt'}]");
    script.add(ASK);
    var talk = scripted();
    talk.send("Please");

    assertThat(talk.reach(SessionState.REQUIRES_ACTION).pendingRequests()).hasSize(1);
  }

  @Test
  void pagesEndOnWholeMessages() throws IOException {
    say("a", "a", 700);
    say("b", "b", 700);
    say("c", "c", 700);
    var talk = scripted();
    talk.ask("Please");
    String a = "a".repeat(700);
    String b = "b".repeat(700);
    String c = "c".repeat(700);

    assertThat(textOf(new ReadEvents(talk.id(), 0L, null, null))).isEqualTo(a + b);
    assertThat(textOf(new ReadEvents(talk.id(), null, Long.MAX_VALUE, null))).isEqualTo(b + c);
    assertThat(textOf(new ReadEvents(talk.id(), 0L, null, 1000))).isEqualTo(a);
    assertThat(textOf(new ReadEvents(talk.id(), null, Long.MAX_VALUE, 1000))).isEqualTo(c);
    assertThat(Recording.textOf(snapshot(talk))).isEqualTo(b + c);
    assertThat(transcript(talk, 1000)).containsExactly(talk.get().rulesGap(), "Please", a, b);
    assertThat(rig.call(EventOperations.READ, new ReadEvents(talk.id(), 0L, null, 100)).events())
        .as("a message that no page could hold is cut")
        .hasSize(100);
  }

  private String textOf(ReadEvents request) {
    return Recording.textOf(rig.call(EventOperations.READ, request).events());
  }

  @Test
  void aMessageThatWasInterruptedAndResentIsFoundOnce() throws IOException {
    say("m", "mari", 1);
    edit("notes.txt");
    say("m", "gold", 1);
    script.add(
        "{'sessionUpdate':'agent_message','messageId':'m','content':[{'type':'text','text':'marigold seeds'}]}");
    scripted().ask("Please");

    var query = new SearchSessions("mari", null, null, null);
    var found =
        Rig.eventually()
            .until(() -> rig.call(SearchOperations.SEARCH, query), page -> !page.indexing());
    assertThat(found.hits()).extracting(Hit::excerpt).containsExactly("marigold seeds");
  }
}
