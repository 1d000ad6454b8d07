package dev.stayline.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.process.Pids;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.StopGateway;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RestartTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aRunningTurnGoesOnInTheSameProcessWithNoSecondHandshake() throws IOException {
    var talk = rig.talk("v2");
    long pid = Pids.in(talk.ask("pid"));
    String turn = talk.send("until " + rig.gate());
    talk.reach(SessionState.RUNNING);

    rig.restart();

    assertThat(talk.get().state()).isEqualTo(SessionState.RUNNING);
    Files.createFile(rig.gate());
    assertThat(talk.heard().replyTo(turn)).isEqualTo("waiting done");
    assertThat(Pids.in(talk.ask("pid"))).isEqualTo(pid);
    assertThat(rig.received("initialize")).hasSize(1);
  }

  @Test
  void aTurnWhoseAgentDiedMeanwhileIsInterruptedAndNeverRunAgain() throws IOException {
    var talk = rig.talk("v1");
    String turn = talk.send("ask");
    String next = talk.send("history");
    talk.reach(SessionState.REQUIRES_ACTION);

    rig.stop();
    assertThat(Gateway.endAgents(rig.home)).isEqualTo(1);
    rig.gateway();

    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("interrupted");
    assertThat(talk.heard().first(RequestResolved.class).outcome()).isEqualTo("interrupted");
    assertThat(talk.heard().replyTo(next)).isEqualTo("ask,history");
  }

  @Test
  void aQueuedPromptIsNotSpentOnAProcessThatFinishedItsTurnAndThenDied() throws IOException {
    var talk = rig.talk("v1");
    String turn = talk.send("until " + rig.gate());
    String next = talk.send("history");
    Rig.eventually().until(() -> talk.heard().text().equals("waiting"));
    rig.stop();
    Files.createFile(rig.gate());
    Rig.eventually().until(() -> Files.readString(onlySpool().resolve("out")).contains("end_turn"));
    Gateway.endAgents(rig.home);

    rig.gateway();

    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("end_turn");
    assertThat(talk.heard().replyTo(next)).isEqualTo("until,history");
  }

  @Test
  void aBrokenSpoolOrAStrayOneHoldsUpNoOtherSession() throws IOException {
    var broken = rig.talk("v1");
    long pid = Pids.in(broken.ask("pid"));
    Path spool = onlySpool();
    var sound = rig.talk("probe");
    rig.stop();
    Files.delete(spool.resolve("out"));
    Path stray = Files.createDirectory(rig.spools().resolve("stray"));

    rig.gateway();

    assertThat(sound.ask("hello")).isEqualTo("hello");
    assertThat(broken.ask("history")).isEqualTo("pid,history");
    assertThat(Pids.isRunning(pid)).isFalse();
    Rig.eventually().until(() -> Files.notExists(stray));
  }

  @Test
  void stoppingWithAgentsInterruptsTurnsAndKeepsTheQueueForTheNextStart() {
    var talk = rig.talk("v1");
    String turn = talk.send("until " + rig.gate());
    String next = talk.send("history");
    Rig.eventually().until(() -> talk.heard().text().equals("waiting"));

    var stopping = rig.call(GatewayOperations.STOP, new StopGateway(true));

    assertThat(List.of(stopping.agentsEnded(), stopping.agentsLeftRunning())).containsExactly(1, 0);
    assertThat(talk.heard().endOf(turn).stopReason()).isEqualTo("interrupted");
    rig.gateway().stopRequested().join();
    rig.restart();
    assertThat(talk.heard().replyTo(next)).isEqualTo("until,history");
  }

  @Test
  void stoppingWithAgentsKeepsAPromptThatItsAgentNeverGot() {
    var talk = rig.talkInBackground("silent");
    String waiting = talk.send("hello");
    rig.call(GatewayOperations.STOP, new StopGateway(true));
    rig.restart();
    assertThat(talk.get().submissionId()).isEqualTo(waiting);
    Rig.eventually()
        .until(() -> rig.call(GatewayOperations.STATUS, None.NONE).runningAgents() == 1);
  }

  @Test
  void aHomeTooDeepForASocketStillWorks() throws IOException {
    rig.home = new Home(Files.createDirectories(rig.folder.resolve("d".repeat(120))));
    assertThat(rig.talk("probe").ask("hello")).isEqualTo("hello");
  }

  private Path onlySpool() throws IOException {
    try (Stream<Path> spools = Files.list(rig.spools())) {
      return spools.findFirst().orElseThrow();
    }
  }
}
