package dev.stayline.feature.race;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.feature.race.RaceOperations.Entrant;
import dev.stayline.feature.race.RaceOperations.FinishRace;
import dev.stayline.feature.race.RaceOperations.Lane;
import dev.stayline.feature.race.RaceOperations.RaceInfo;
import dev.stayline.feature.race.RaceOperations.RaceRef;
import dev.stayline.feature.race.RaceOperations.StartRace;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TaskCheck.CheckState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RaceTest {
  @RegisterExtension final Rig rig = new Rig();
  private Path shop;

  @BeforeEach
  void makeRepository() throws Exception {
    shop = Files.createDirectory(rig.folder.resolve("shop"));
    Rig.sh(shop, "repo; echo old > a; save");
  }

  private RaceInfo start(String text, String... agents) {
    return rig.call(
        RaceOperations.START,
        new StartRace(
            text,
            shop.toString(),
            Stream.of(agents).map(agent -> new Entrant(agent, null)).toList(),
            null,
            "test -s b",
            null,
            "race"));
  }

  @Test
  void oneEntrantIsMergedAndTheRestAreClearedAway() throws Exception {
    String task = "run: basename $PWD > a; echo new > b";
    RaceInfo race = start(task, "load", "load-fork-tokens-cost", "absent");
    rig.restart();
    assertThat(start(task, "load", "load-fork-tokens-cost", "absent").lanes())
        .extracting(Lane::sessionId)
        .isEqualTo(race.lanes().stream().map(Lane::sessionId).toList());
    var loser = rig.follow(race.lanes().get(0).sessionId());
    var winner = rig.follow(race.lanes().get(1).sessionId());
    loser.settle();
    winner.settle();

    List<Lane> lanes = rig.call(RaceOperations.GET, new RaceRef("race")).lanes();
    assertThat(lanes.get(1).changes()).isEqualTo(new InboxItem.ChangeCounts(2, 2, 1));
    assertThat(lanes.get(1).session().check().state()).isEqualTo(CheckState.PASSED);
    assertThat(lanes.subList(0, 2))
        .extracting(lane -> lane.spent().cost())
        .containsExactly(null, 0.25);
    assertThat(lanes.get(2).problem()).contains("no-such-program");

    loser.send("slow: 600");
    var pick = new FinishRace("race", winner.id(), null, "Take the second");
    Files.writeString(shop.resolve("a"), "the user's own edit\n");
    assertThat(Rig.refusal(() -> rig.call(RaceOperations.FINISH, pick))).hasMessageContaining("a");
    assertThat(loser.get().archived()).isNull();
    Rig.sh(shop, "git checkout -q a");
    rig.call(RaceOperations.FINISH, pick);
    RaceInfo over = rig.call(RaceOperations.FINISH, pick);

    assertThat(over.lanes().subList(0, 2)).extracting(Lane::problem).containsOnlyNulls();
    assertThat(Rig.sh(shop, "cat a; git log -1 --format=%s; git branch; git worktree list | wc -l"))
        .isEqualTo(winner.id() + "\nTake the second\n* main\n1\n");
    assertThat(rig.call("session.list", "").path("sessions")).isEmpty();
    assertThat(rig.call("inbox.list", "").path("items")).isEmpty();
    assertThat(loser.call("session.diff", "").toString()).contains("+" + loser.id());

    loser.call("session.unarchive", "");
    Files.writeString(loser.cwd().resolve("by-hand"), "mine");
    rig.call(RaceOperations.FINISH, pick);
    assertThat(loser.cwd().resolve("by-hand")).as("work since the race").hasContent("mine");
    Files.delete(loser.cwd().resolve("by-hand"));

    loser.call("session.delete", "");
    winner.call("session.delete", "");
    Rig.eventually().until(() -> rig.call(RaceOperations.LIST, None.NONE).races().isEmpty());
  }

  @Test
  void aRaceThatCannotBeginLeavesNothing() throws Exception {
    assertThat(Rig.refusal(() -> start("say: x", "nobody", "load"))).hasMessageContaining("nobody");
    assertThat(
            Rig.refusal(() ->
                rig.call(
                    "race.start",
                    "'text':'x','cwd':'/','entrants':[{'agent':'load'},{'agent':'load','modle':'m'}]")))
        .hasMessageContaining("modle");
    assertThat(rig.call(RaceOperations.LIST, None.NONE).races()).isEmpty();
    assertThat(Rig.sh(shop, "git branch")).isEqualTo("* main\n");
  }

  @Test
  void ofTwoPicksAtOnceOneIsMerged() throws Exception {
    RaceInfo race = start("run: touch $(basename $PWD); echo new > b", "load", "load");
    race.lanes().forEach(lane -> rig.follow(lane.sessionId()).settle());
    var picks =
        race.lanes().stream()
            .map(lane ->
                rig.client()
                    .call(
                        RaceOperations.FINISH, new FinishRace("race", lane.sessionId(), null, null))
                    .handle((_, failure) -> failure == null))
            .toList();
    assertThat(picks.stream().map(CompletableFuture::join)).containsExactlyInAnyOrder(true, false);
    assertThat(Rig.sh(shop, "ls | wc -l")).isEqualTo("3\n");
  }

  @Test
  void aPickThatARestartCutsShortIsCarriedThrough() throws Exception {
    Rig.sh(
        shop,
        "printf '#!/bin/sh\\necho in > \"%s\"\\nuntil [ -e open ]; do sleep 0.02; done\\n' entered > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; printf 'entered\\nopen\\n' >> .git/info/exclude");
    RaceInfo race = start("run: echo new > b", "load", "load");
    var winner = rig.follow(race.lanes().getFirst().sessionId());
    winner.settle();
    Path worktree = winner.cwd();
    var _ =
        rig.client().call(RaceOperations.FINISH, new FinishRace("race", winner.id(), null, null));
    Rig.eventually().until(() -> Files.exists(worktree.resolve("entered")));
    rig.stop();
    Files.createFile(worktree.resolve("open"));
    rig.gateway();
    Rig.eventually().until(() -> rig.call("session.list", "").path("sessions").isEmpty());
    assertThat(shop.resolve("b")).hasContent("new");
  }
}
