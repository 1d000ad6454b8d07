package dev.stayline.feature.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.UpkeepOperations;
import dev.stayline.protocol.operation.UpkeepOperations.Prune;
import dev.stayline.protocol.operation.UpkeepOperations.Reloaded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UpkeepTest {
  @RegisterExtension final Rig rig = new Rig();

  private void addToConfig(String before, String after) throws IOException {
    Files.writeString(
        rig.home.configFile(),
        before + "\n" + Files.readString(rig.home.configFile()) + "\n" + after);
  }

  @Test
  void metricsCountWhatHasHappenedAndNeedATokenThatIsNoShareLink() throws Exception {
    var talk = rig.talk("probe");
    talk.ask("flood 100");
    talk.refusal("session.respond", "'requestId':'none','optionId':'o'");
    long events = talk.reach(SessionState.IDLE).lastSeq();
    var web = new Web(rig);

    var reply = web.send("GET /metrics", "", Web.bearer(rig.token(Role.OBSERVER).token()));
    assertThat(reply.head()).contains("text/plain; version=0.0.4");
    assertThat(reply.body().lines())
        .contains(
            "stayline_ready 1.0",
            "stayline_agents_running 1.0",
            "stayline_sessions{state=\"idle\"} 1.0",
            "stayline_events_total " + events + ".0",
            "stayline_calls_total{code=\"ok\",operation=\"session.prompt\"} 1.0",
            "stayline_calls_total{code=\"not-found\",operation=\"session.respond\"} 1.0");
    assertThat(reply.body())
        .contains("jvm_memory_used_bytes", "process_cpu_seconds_total")
        .doesNotContain(talk.id());
    assertThat(
            web.send("GET /metrics", "", Web.bearer(rig.share(talk.id(), Role.DRIVER).token()))
                .code())
        .isEqualTo("not-available");
  }

  @Test
  void pastTheCapAPromptWaitsUntilTheCapIsRaised() throws Exception {
    rig.limits("running_agents = 1");
    var first = rig.talk("load");
    first.sleep();
    rig.talk("load").send("slow: 600");
    String waiting = first.send("say: awake");
    Rig.eventually().until(() -> first.get().pause() != null);

    Files.writeString(
        rig.home.configFile(),
        Files.readString(rig.home.configFile())
            .replace("running_agents = 1", "running_agents = 2"));
    assertThat(rig.call(UpkeepOperations.RELOAD, None.NONE))
        .isEqualTo(new Reloaded(List.of("limits.running_agents"), List.of()));
    assertThat(first.heard().replyTo(waiting)).isEqualTo("awake");
  }

  @Test
  void aReloadAppliesWhatItCanNamesTheRestAndKeepsAllAfterAMistake() throws Exception {
    var talk = rig.talk("probe");
    assertThat(rig.call(UpkeepOperations.RELOAD, None.NONE))
        .isEqualTo(new Reloaded(List.of(), List.of()));
    addToConfig(
        "agents.added.command = ['node', '%s']\nrooms.quic = false"
            .formatted(Rig.KIT.resolve("probe-agent.mjs")),
        "[[policy]]\naction = 'deny'");
    assertThat(rig.call(UpkeepOperations.RELOAD, None.NONE))
        .isEqualTo(new Reloaded(List.of("agents", "policy"), List.of("rooms")));
    assertThat(talk.ask("ask")).isEqualTo("chose no");

    addToConfig("mistake = 1", "");
    assertThat(Rig.refusal(() -> rig.call(UpkeepOperations.RELOAD, None.NONE)))
        .hasMessageContaining("stayline.toml:1: mistake");
    assertThat(rig.talk("added").ask("ask")).isEqualTo("chose no");
  }

  @Test
  void pruningTakesOnlyWhatIsOldAndAtRestAndADryRunNothing() {
    var awake = rig.talk("v1");
    var asleep = rig.talk("v1");
    asleep.sleep();
    var closed = rig.talk("v1");
    rig.call(SessionOperations.CLOSE, closed.ref());
    Function<Prune, Stream<String>> prune =
        request ->
            rig.call(UpkeepOperations.PRUNE, request).sessions().stream()
                .map(SessionSummary::sessionId);

    assertThat(prune.apply(new Prune(3600L, null, null))).isEmpty();
    assertThat(prune.apply(new Prune(0L, null, true))).containsExactly(closed.id(), asleep.id());
    assertThat(prune.apply(new Prune(0L, true, null))).containsExactly(closed.id());
    assertThat(prune.apply(new Prune(0L, null, null))).containsExactly(asleep.id());
    assertThat(
            rig.call(SessionOperations.LIST, new ListSessions(null, null, null, null, null))
                .sessions())
        .extracting(SessionSummary::sessionId)
        .containsExactly(awake.id());
    assertThat(rig.audit())
        .filteredOn(entry -> entry.action().equals("session.deleted"))
        .hasSize(2);
  }

  @Test
  void theLogIsLinesOfJsonInAFewFilesOfBoundedSize() throws Exception {
    rig.limits("log_file = '1KiB'", "log_files = 2");
    rig.gateway();
    for (int i = 0; i < 30; i++) {
      rig.call(UpkeepOperations.RELOAD, None.NONE);
    }
    rig.stop();
    List<Path> files = Trees.children(rig.home.folder().resolve("logs"));
    assertThat(files)
        .extracting(file -> file.getFileName().toString())
        .containsExactly("gateway.0.jsonl", "gateway.1.jsonl");
    assertThat(Files.size(files.getLast())).isBetween(1024L, 2048L);
    assertThat(Files.readAllLines(files.getLast()).stream().map(Json.MAPPER::readTree))
        .allSatisfy(entry ->
            assertThat(entry.propertyNames()).contains("at", "level", "logger", "message"));
  }
}
