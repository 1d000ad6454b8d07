package dev.stayline.feature.inbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.boot.SetClock;
import dev.stayline.feature.inbox.InboxOperations.DismissItem;
import dev.stayline.feature.inbox.InboxOperations.ListInbox;
import dev.stayline.feature.schedule.ScheduleOperations;
import dev.stayline.feature.schedule.ScheduleOperations.RunResult;
import dev.stayline.feature.schedule.ScheduleOperations.ScheduleInfo;
import dev.stayline.ground.store.Database;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A night on a set clock. Closing a gateway leaves its store and its agents as a kill does. */
@Tag("slow")
class NightTest {
  @RegisterExtension static final Database DATABASE = new Database();
  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final Rig other = new Rig();
  private final SetClock clock = new SetClock("2027-01-03T22:10:00Z");

  private Rig.Talk leave(String agent, String title, String task) {
    String id = title.replace(' ', '-');
    rig.call(
        "session.create",
        "'sessionId':'%s','title':'%s','agent':'%s','cwd':'%s','background':true%s"
            .formatted(id, title, agent, rig.folder.resolve("shop"), host));
    var talk = rig.follow(id);
    talk.call("session.prompt", task);
    return talk;
  }

  private String host = "";

  private List<ScheduleInfo> schedules() {
    return rig.call(ScheduleOperations.LIST, None.NONE).schedules();
  }

  private void awaitQuiet() {
    Rig.eventually()
        .untilAsserted(() -> {
          for (ScheduleInfo schedule : schedules()) {
            assertThat(schedule.next())
                .allMatch(time -> Instant.parse(time).isAfter(clock.instant()));
            assertThat(schedule.runs()).allMatch(run -> run.result() == RunResult.FINISHED);
          }
          assertThat(rig.call(InboxOperations.LIST, new ListInbox(1)).working()).isZero();
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachRunHappensOnceAndTheInboxHoldsExactlyWhatNeedsAPerson(boolean onTwoHosts)
      throws Exception {
    rig.clock = clock;
    other.clock = clock;
    Rig.sh(Files.createDirectory(rig.folder.resolve("shop")), "repo; touch a; save");
    if (onTwoHosts) {
      String store = "store.url = '%s'\n".formatted(DATABASE.fresh());
      rig.extraConfig =
          store
              + "host.name = 'one'\nagents.own = { command = ['node', '%s', '--load'], env = { AGENT_LOG = '%s' } }"
                  .formatted(Rig.KIT.resolve("memory-agent.mjs"), rig.folder.resolve("memory"));
      other.extraConfig = store + "host.name = 'other'";
      host = ",'host':'one'";
      other.gateway();
    }
    leave("load", "asks", "'text':'ask: make release'");
    leave("load", "gives up asking", "'text':'ask: make clean','bounds':{'requestSeconds':900}");
    leave("load", "fails", "'text':'error: 1 The model does not exist'");
    leave(
        "load",
        "meets a limit",
        "'text':'error: 1 You have hit your usage limit. Try again in 4 hours.'");
    leave("load", "is overloaded", "'text':'error: 1 API Error: 529 Overloaded'");
    leave("load", "passes at once", "'text':'run: echo work > a','check':'grep work a'");
    leave(
        "load",
        "never passes",
        "'text':'say: sure','check':'echo 2 tests failed; exit 1','bounds':{'fixes':1}");
    leave("logged-out", "needs a login", "'text':'hello'");
    var seen = leave("load", "was seen", "'text':'say: nothing new'");
    var endless = leave("load", "runs out of time", "'text':'slow: 600','bounds':{'seconds':1800}");
    seen.settle();
    seen.call("session.seen", "");
    Rig.eventually().until(() -> !endless.heard().text().isEmpty());
    Path log = rig.folder.resolve("runs");
    // Only one host has this agent, whichever of them claims a run.
    String fresh =
        "'timeZone':'UTC','agent':'%s','cwd':'%s','text':'run: echo %%s >> %s'"
            .formatted(onTwoHosts ? "own" : "load", rig.folder.resolve("shop"), log);
    rig.call(
        "schedule.create",
        "'name':'nightly','cron':'0 3 * * *','worktree':true," + fresh.formatted("nightly"));
    rig.call("schedule.create", "'name':'once','at':'2027-01-04T01:00'," + fresh.formatted("once"));
    rig.call(
        "schedule.create",
        "'name':'hourly','cron':'0 * * * *','sessionId':'was-seen','text':'run: echo hourly >> %s'"
            .formatted(log));

    Random kills = new Random(25);
    for (int hour = 0; hour < 5; hour++) {
      clock.pass(Duration.ofHours(1));
      // The kill comes before a claim, or while a run starts, or as it works.
      int stage = (hour + kills.nextInt(2)) % 3;
      int runs = hour + 1;
      Rig.eventually()
          .until(() ->
              stage == 0
                  || schedules().getFirst().runs().stream()
                          .filter(run -> stage == 1 || run.result() != RunResult.STARTING)
                          .count()
                      == runs);
      rig.restart();
      awaitQuiet();
    }
    Rig.eventually().until(() -> rig.call(InboxOperations.LIST, new ListInbox(1)).paused() == 0);
    awaitQuiet();

    assertThat(Files.readAllLines(log))
        .containsExactlyInAnyOrder(
            "hourly", "hourly", "hourly", "hourly", "hourly", "once", "nightly");
    seen.call("session.seen", "");
    var items = (onTwoHosts ? other : rig).call(InboxOperations.LIST, new ListInbox(null)).items();
    assertThat(items)
        .extracting(item -> item.kind() + " " + item.title())
        .startsWith(
            "REQUEST asks",
            "LOGIN needs a login",
            "FAILURE fails",
            "BOUND runs out of time",
            "CHECK_FAILED never passes")
        .filteredOn(line -> line.startsWith("FINISHED"))
        .containsExactlyInAnyOrder(
            "FINISHED gives up asking",
            "FINISHED meets a limit",
            "FINISHED is overloaded",
            "FINISHED passes at once",
            "FINISHED once, 4 Jan 01:00",
            "FINISHED nightly, 4 Jan 03:00");
    assertThat(items).hasSize(11);
    assertThat(items.getFirst().text()).contains("make release");
    assertThat(items.get(4).output()).contains("2 tests failed");
    assertThat(rig.call("session.list", "'urgentFirst':true,'limit':2").findValuesAsString("title"))
        .containsExactly("asks", "runs out of time");
    assertThat(rig.call("usage.report", "").at("/total/turns").intValue()).isEqualTo(18);

    items.forEach(item ->
        (onTwoHosts ? other : rig).call(InboxOperations.DISMISS, new DismissItem(item.itemId())));
    assertThat(rig.call(InboxOperations.LIST, new ListInbox(null)).items())
        .extracting(InboxItem::title)
        .containsExactly("asks");
  }
}
