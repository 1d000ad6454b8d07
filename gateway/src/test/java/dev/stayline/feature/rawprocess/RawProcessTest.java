package dev.stayline.feature.rawprocess;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.LineWire;
import dev.stayline.boot.Recording;
import dev.stayline.boot.Rig;
import dev.stayline.ground.process.Pids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.ProcessInput;
import dev.stayline.protocol.event.EventData.ProcessOutput;
import dev.stayline.protocol.event.EventData.ProcessStderr;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProcessOperations;
import dev.stayline.protocol.operation.ProcessOperations.HeldSession;
import dev.stayline.protocol.operation.ProcessOperations.ListProcesses;
import dev.stayline.protocol.operation.ProcessOperations.PassThrough;
import dev.stayline.protocol.operation.ProcessOperations.PassedBack;
import dev.stayline.protocol.operation.ProcessOperations.ProcessInfo;
import dev.stayline.protocol.operation.ProcessOperations.ProcessRef;
import dev.stayline.protocol.operation.ProcessOperations.StartProcess;
import dev.stayline.protocol.operation.ProcessOperations.WriteLine;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class RawProcessTest {
  @RegisterExtension final Rig rig = new Rig();

  private static JsonNode json(String text) {
    return Json.MAPPER.readTree(text.replace('\'', '"'));
  }

  private Recording start(String agent, boolean handshake) {
    rig.call(
        ProcessOperations.START,
        new StartProcess("p", agent, rig.folder.toString(), null, handshake));
    return rig.follow("p").heard();
  }

  private void write(String line) {
    rig.call(ProcessOperations.WRITE, new WriteLine("p", line.replace('\'', '"'), null, null));
  }

  private CompletableFuture<PassedBack> call(String id, String method, String params) {
    return rig.client()
        .call(
            ProcessOperations.CALL,
            new PassThrough("p", method, id == null ? null : json(id), json(params), null));
  }

  private static List<String> lines(Recording heard, int count) {
    return Rig.eventually()
        .until(() -> heard.all(ProcessOutput.class), all -> all.size() >= count)
        .stream()
        .map(ProcessOutput::line)
        .toList();
  }

  private List<ProcessInfo> list(String agentSessionId) {
    return rig.call(ProcessOperations.LIST, new ListProcesses(agentSessionId)).processes();
  }

  @Test
  void catIsStartedWrittenToHeardMeasuredStoppedAndStartedAgain() {
    var heard = start("cat", false);
    write("naïve {");
    write("");
    IntStream.range(0, 2)
        .forEach(_ -> rig.call(ProcessOperations.WRITE, new WriteLine("p", "once", null, "id")));
    write("end");
    assertThat(lines(heard, 4)).containsExactly("naïve {", "", "once", "end");
    assertThat(list(null).getFirst().footprint())
        .matches(used -> Pids.isRunning(used.pid()) && used.memoryBytes() > 100_000);
    assertThat(Rig.refusal(() -> start("cat", false)).code()).isEqualTo("already-exists");

    rig.call(ProcessOperations.STOP, new ProcessRef("p", null));

    assertThat(heard.first(AgentExited.class).exitCode()).isZero();
    assertThat(list(null)).isEmpty();
    var again = start("cat", false);
    rig.call(ProcessOperations.WRITE, new WriteLine("p", "more", null, "id"));
    assertThat(lines(again, 5)).endsWith("end", "more");
  }

  @Test
  void callsThatWaitKeepOutNoOtherRequestAndDoNotKeepADeadClientsProcess() throws IOException {
    rig.limits("requests_in_flight = 2");
    try (var wire = LineWire.open(rig)) {
      wire.send(
          "{'id':0,'method':'process.start','params':{'processId':'p','agent':'silent','cwd':'/'}}");
      wire.next();
      for (int id = 1; id <= 5; id++) {
        wire.send(
            "{'id':%d,'method':'process.call','params':{'processId':'p','id':%1$d,'method':'m'}}"
                .formatted(id));
      }
      wire.send("{'id':6,'method':'gateway.ping'}");
      assertThat(wire.next().path("id").intValue()).isEqualTo(6);
    }
    Rig.eventually().until(() -> list(null).getFirst().orphaned());
  }

  @Test
  void aProcessThatEndsOrFailsItsHandshakeFreesItsId() {
    rig.limits("start_within = '2s'");
    assertThat(Rig.refusal(() -> start("silent", true)).code()).isEqualTo("agent-timeout");
    assertThat(list(null)).isEmpty();

    new Guest(rig).call(ProcessOperations.START, new StartProcess("q", "broken", "/", null, null));
    rig.follow("q").reach(SessionState.CLOSED);
    Rig.eventually()
        .ignoreExceptions()
        .until(() ->
            rig.call(ProcessOperations.START, new StartProcess("q", "broken", "/", null, null))
                != null);
  }

  @Test
  void standardErrorAndTheExitAreHeard() {
    var heard = start("broken", false);
    assertThat(heard.first(AgentExited.class).exitCode()).isEqualTo(9);
    assertThat(heard.all(ProcessStderr.class))
        .containsExactly(new ProcessStderr("no licence\n", 0));
  }

  @Test
  void aProcessBelongsToItsStarterOrItsLabelAndADisconnectOrRestartOnlyOrphansIt() {
    var endpoint = rig.remote(rig.token(Role.OWNER));
    var starter = new Guest(rig, endpoint, null);
    var sameDevice = new Guest(rig, endpoint, null);
    starter.call(ProcessOperations.START, new StartProcess("p", "cat", "/", "left", null));
    var heard = rig.follow("p").heard();
    starter.call(ProcessOperations.WRITE, new WriteLine("p", "one", "left", null));
    assertThat(
            List.of(
                starter.refusal(ProcessOperations.WRITE, new WriteLine("p", "x", "right", null)),
                starter.refusal(ProcessOperations.WRITE, new WriteLine("p", "x", null, null)),
                starter.refusal(
                    ProcessOperations.WRITE, new WriteLine("unknown", "x", "left", null)),
                sameDevice.refusal(ProcessOperations.WRITE, new WriteLine("p", "x", "left", null)),
                sameDevice.refusal(ProcessOperations.ADOPT, new ProcessRef("p", null)),
                sameDevice.refusal(SessionOperations.CLOSE, new SessionRef("p")),
                sameDevice.refusal(TurnOperations.PROMPT, new SendPrompt("p", "x", null, null))))
        .containsOnly("not-owned");
    long pid = list(null).getFirst().footprint().pid();

    starter.connection.close();
    Rig.eventually().until(() -> list(null).getFirst().orphaned());
    assertThat(
            new Guest(rig, rig.remote(rig.token(Role.DRIVER)), null)
                .refusal(ProcessOperations.ADOPT, new ProcessRef("p", null)))
        .isEqualTo("forbidden");
    sameDevice.call(ProcessOperations.ADOPT, new ProcessRef("p", null));
    sameDevice.call(ProcessOperations.WRITE, new WriteLine("p", "two", null, null));
    rig.restart();
    rig.call(ProcessOperations.ADOPT, new ProcessRef("p", null));
    write("three");

    assertThat(lines(heard, 3)).containsExactly("one", "two", "three");
    assertThat(list(null).getFirst().footprint().pid()).isEqualTo(pid);
  }

  @Test
  void theGatewaysOwnHandshakeStaysOutOfTheStreamAndAnswersEveryLaterOne() throws IOException {
    var heard = start("v1", true);
    write("{'id':0,'method':'initialize','params':{}}");
    assertThat(call("1", "initialize", "{}").join().result().at("/agentInfo/name").stringValue())
        .isEqualTo("quirks");
    call("2", "session/new", "{}").join();
    call("3", "session/new", "{}").join();

    assertThat(lines(heard, 3).stream().map(Json.MAPPER::readTree))
        .extracting(line -> line.path("id").toString())
        .containsExactly("0", "", "");
    assertThat(lines(heard, 1).getFirst()).contains("quirks");
    assertThat(rig.received("initialize")).hasSize(1);
    assertThat(list(null).getFirst().sessions()).hasSize(2);
  }

  @Test
  void linesThatNameASessionAreJournalledBothWaysAndItsProcessAndStateCanBeFound() {
    var heard = start("v1", false);
    var watcher = new Guest(rig);
    watcher.call(EventOperations.WATCH, None.NONE);
    String secret = "'mcpServers':[{'env':'hunter2'}]";
    String session =
        call("1", "session/new", "{" + secret + "}")
            .join()
            .result()
            .path("sessionId")
            .stringValue();
    call("2", "session/load", "{'sessionId':'%s',%s}".formatted(session, secret)).join();

    write(
        "{'id':3,'method':'session/prompt','params':{'sessionId':'%s','prompt':[{'text':'ask'}]}}"
            .formatted(session));
    watcher.awaitText(EventOperations.CHANGED, "requires-action");
    assertThat(list(session).getFirst().sessions())
        .containsExactly(new HeldSession(session, SessionState.REQUIRES_ACTION));
    assertThat(list("another")).isEmpty();
    write("{'id':0,'result':{'outcome':'fine'}}");

    assertThat(lines(heard, 5).getLast()).contains("end_turn");
    assertThat(heard.all(ProcessOutput.class))
        .extracting(ProcessOutput::agentSessionId)
        .containsOnly(session);
    assertThat(heard.all(ProcessInput.class))
        .extracting(ProcessInput::agentSessionId)
        .containsExactly(session, session, session);
    assertThat(heard.events().toString()).doesNotContain("hunter2");
    assertThat(list(session).getFirst().sessions().getFirst().state()).isEqualTo(SessionState.IDLE);
  }

  @Test
  void anyRequestPassesThroughUnderItsOwnIdAndItsCancellationComesBackUnchanged()
      throws IOException {
    start("v1", false);
    var slow = call("'mine'", "_quirks/slow", "{}");
    assertThat(Rig.refusal(call("'mine'", "session/new", "{}")::join).code())
        .isEqualTo("invalid-params");

    call(null, RpcMessage.CANCEL, "{'requestId':'mine'}").join();

    assertThat(Rig.refusal(slow::join).failure().agentError())
        .hasToString("{\"code\":-32800,\"message\":\"Given up\"}");
    assertThat(rig.received("_quirks/slow").getFirst().path("id").stringValue()).isEqualTo("mine");
    assertThat(call("'mine'", "session/new", "{}").join().result().has("sessionId")).isTrue();
  }
}
