package dev.stayline.feature.schedule;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.boot.SetClock;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.schedule.ScheduleOperations.EditSchedule;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleInfo;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleRef;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleSpec;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class ScheduleTest {
  @RegisterExtension final Rig rig = new Rig();
  private final SetClock clock = new SetClock("2027-01-04T00:10:00Z");

  @BeforeEach
  void setTheClock() {
    rig.clock = clock;
  }

  private ScheduleSpec hourly(String name, String sessionId, String text) {
    return new ScheduleSpec(
        name, "0 * * * *", null, "UTC", null, null, null, null, sessionId, text, null, null);
  }

  private ScheduleInfo only() {
    return rig.call(ScheduleOperations.LIST, None.NONE).schedules().getFirst();
  }

  private void expectRuns(String runs) {
    Rig.eventually()
        .untilAsserted(() ->
            assertThat(
                    only().runs().reversed().stream()
                        .map(run -> run.dueAt().substring(8, 13) + " " + run.result())
                        .collect(joining(", ")))
                .isEqualTo(runs));
  }

  @Test
  void runsDoNotPileUpAndWhatWasMissedRunsOnce() {
    var talk = rig.talk("load");
    rig.call(ScheduleOperations.CREATE, hourly("poll", talk.id(), "ask: make"));
    clock.set("2027-01-04T01:00:00Z");
    talk.reach(SessionState.REQUIRES_ACTION);
    clock.set("2027-01-04T02:00:00Z");
    expectRuns("04T01 WORKING, 04T02 SKIPPED");
    assertThat(Rig.refusal(() -> rig.call(ScheduleOperations.RUN, new ScheduleRef("poll"))).code())
        .isEqualTo("session-busy");
    talk.cancel();
    rig.call(
        ScheduleOperations.EDIT,
        new EditSchedule("poll", null, hourly("poll", talk.id(), "say: polled")));

    rig.stop();
    clock.set("2027-01-04T09:30:00Z");
    rig.gateway();
    expectRuns("04T01 FAILED, 04T02 SKIPPED, 04T03 FINISHED");
    assertThat(only().next()).startsWith("2027-01-04T10:00:00Z");

    rig.call(ScheduleOperations.EDIT, new EditSchedule("poll", true, null));
    clock.set("2027-01-04T12:30:00Z");
    assertThat(rig.call(ScheduleOperations.EDIT, new EditSchedule("poll", false, null)).next())
        .startsWith("2027-01-04T13:00:00Z");
    rig.call(ScheduleOperations.RUN, new ScheduleRef("POLL"));
    expectRuns("04T01 FAILED, 04T02 SKIPPED, 04T03 FINISHED, 04T12 FINISHED");
  }

  @Test
  void aClockThatWasFarAheadRepeatsNothingAndHoldsNothingUp() {
    rig.call(ScheduleOperations.CREATE, hourly("poll", rig.talk("load").id(), "say: polled"));
    clock.set("2028-06-01T00:30:00Z");
    expectRuns("04T01 FINISHED");
    clock.set("2027-01-04T00:20:00Z");
    Rig.eventually().until(() -> only().next().getFirst().equals("2027-01-04T02:00:00Z"));
  }

  @Test
  void revokingItsAuthorStopsItAndOnlyAnOwnerChangesAnothers() {
    var talk = rig.talk("load");
    var token = rig.token(Role.DRIVER);
    rig.own(StaylineClient.connect(rig.remote(token)))
        .call(ScheduleOperations.CREATE, hourly("theirs", talk.id(), "say: x"))
        .join();
    var other = rig.own(StaylineClient.connect(rig.remote(rig.token(Role.DRIVER))));
    assertThat(
            Rig.refusal(() -> other.call(ScheduleOperations.RUN, new ScheduleRef("theirs")).join())
                .code())
        .isEqualTo("forbidden");

    rig.call("device.revoke", "'deviceId':'%s'".formatted(token.deviceId()));
    assertThat(only().stopped()).contains("may no longer act");
    clock.set("2027-01-04T01:00:00Z");
    Rig.eventually().until(() -> only().paused());
    assertThat(
            Rig.refusal(() -> rig.call(ScheduleOperations.RUN, new ScheduleRef("theirs"))).code())
        .isEqualTo("unauthenticated");
    assertThat(only().runs()).isEmpty();
  }

  @Test
  void aMistakeIsRefusedAtOnceAndARunThatCannotStartIsInTheInbox() throws Exception {
    Path gone = Files.createDirectory(rig.folder.resolve("gone"));
    String usual =
        "'name':'n','text':'say: x','agent':'load','cwd':'%s','at':'2027-01-04 03:00','timeZone':'Europe/Paris'"
            .formatted(gone);
    Map.of(
            "'agent':'nobody'",
            "nobody",
            "'cwd':'/no/where'",
            "/no/where",
            "'at':'2027-01-03'",
            "has passed",
            "'at':'2027-02-30T09:00'",
            "'at' is",
            "'worktree':true",
            "no git repository",
            "'cron':'* * * * *'",
            "either",
            "'sessionId':'s'",
            "only 'sessionId'")
        .forEach((wrong, cause) ->
            assertThat(Rig.refusal(() -> rig.call("schedule.create", usual + "," + wrong)))
                .hasMessageContaining(cause));
    assertThat(rig.call("schedule.create", usual).at("/next/0").stringValue())
        .isEqualTo("2027-01-04T02:00:00Z");
    assertThat(Rig.refusal(() -> rig.call("schedule.create", usual)).code())
        .isEqualTo("already-exists");

    Files.delete(gone);
    clock.set("2027-01-04T02:00:00Z");
    expectRuns("04T02 FAILED");
    JsonNode item = rig.call("inbox.list", "").at("/items/0");
    assertThat(item.path("text").stringValue()).contains("could not start", gone.toString());
    rig.call("inbox.dismiss", "'itemId':" + item.path("itemId"));
    assertThat(rig.call("inbox.list", "").path("items")).isEmpty();
  }

  @Test
  void aRunWaitsForItsSessionsPausedTask() throws Exception {
    var talk = rig.talk("load");
    talk.turn("say: first");
    talk.send("error: 1 usage limit, try again in 3 hours");
    Rig.eventually().until(() -> talk.get().pause() != null);
    rig.call(ScheduleOperations.CREATE, hourly("poll", talk.id(), "say: polled"));
    clock.set("2027-01-04T01:00:00Z");
    expectRuns("04T01 STARTING");
    clock.set("2027-01-04T02:00:00Z");
    expectRuns("04T01 STARTING, 04T02 SKIPPED");
    clock.set("2027-01-04T02:30:00Z");
    talk.call("session.resume", "");
    expectRuns("04T01 FINISHED, 04T02 SKIPPED");
    assertThat(rig.known()).containsSubsequence("cut short by a usage limit", "say: polled");
  }
}
