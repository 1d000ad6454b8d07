package dev.stayline.feature.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Rig;
import dev.stayline.boot.SetClock;
import dev.stayline.feature.usage.UsageOperations.ReadUsage;
import dev.stayline.feature.usage.UsageOperations.UsageGroup;
import dev.stayline.feature.usage.UsageOperations.UsageReport;
import dev.stayline.protocol.operation.Spent;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UsageTest {
  private static final String COUNTING = "load-fork-tokens-cost";

  @RegisterExtension final Rig rig = new Rig();

  private UsageReport report(String since, String zone) {
    return rig.call(UsageOperations.REPORT, new ReadUsage(since, zone, true));
  }

  @Test
  void nothingIsCountedTwiceAfterAWakeARestartAForkOrAnImport() throws Exception {
    var talk = rig.talk(COUNTING);
    talk.turn("say: one");
    talk.sleep();
    talk.turn("say: two");
    rig.restart();
    var fork = rig.follow(talk.call("session.fork", "").path("sessionId").stringValue());
    fork.turn("say: three");
    fork.turn("say: four");
    Files.writeString(
        rig.folder.resolve("memory.outside.chat"),
        "{\"sessionId\":\"outside\",\"cost\":40,\"messages\":[{\"voice\":\"user\",\"text\":\"hello\"}]}");
    var imported =
        rig.follow(
            rig.call(
                    "session.import",
                    "'agent':'%s','cwd':'%s','agentSessionId':'outside'"
                        .formatted(COUNTING, rig.folder))
                .path("sessionId")
                .stringValue());
    imported.turn("say: five");
    talk.call("session.delete", "");

    // The first report of a fork or an import holds the cost of turns that are not its own.
    Spent total = report(null, null).total();
    assertThat(total)
        .extracting(
            Spent::turns,
            Spent::inputTokens,
            Spent::cost,
            Spent::turnsWithoutCost,
            Spent::estimated)
        .containsExactly(5L, 5000L, 0.75, 2L, false);
    assertThat(fork.get().spent().cost()).isEqualTo(0.25);
  }

  @Test
  void estimatesAreMarkedTheUnknownIsAbsentAndTextStaysTextInTheCsv() throws Exception {
    var clock = new SetClock("2027-03-27T22:30:00Z");
    rig.clock = clock;
    rig.extraConfig =
        "prices.load-tokens = { input = 2, output = 10.0 }\nprofiles.1-2 = { agent = 'plain' }";
    var priced = rig.talkIn("load-tokens", "a,\"b\"", "repo");
    priced.turn("say: before the clocks change");
    clock.set("2027-03-28T22:30:00Z");
    priced.turn("say: after");
    rig.talk("1-2").turn("say: unknown");

    UsageReport report = report("2027-03-01", "Europe/Paris");
    assertThat(report.byDay())
        .extracting(UsageGroup::name)
        .containsExactly("2027-03-27", "2027-03-29");
    assertThat(report.byAgent())
        .extracting(
            UsageGroup::name,
            group -> group.spent().cost(),
            group -> group.spent().estimated(),
            group -> group.spent().inputTokens())
        .containsExactly(tuple("load-tokens", 0.006, true, 2000L), tuple("1-2", null, false, null));
    assertThat(report.csv())
        .contains(
            "/a,\"\"b\"\"\",1,",
            ",1000,100,0,0.003,\"USD\",true,0,0\r\n",
            "2027-03-29,\"'1-2\",",
            ",,,,,\"USD\",false,1,1\r\n");
    assertThat(report("2h", null).total().turns()).isEqualTo(2);
    assertThat(Rig.refusal(() -> report("yesterday", null))).hasMessageContaining("'since'");
    assertThat(Rig.refusal(() -> report(null, "Mars"))).hasMessageContaining("no time zone");
  }
}
