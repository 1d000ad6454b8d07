package dev.stayline.feature.workspace;

import static dev.stayline.feature.workspace.DiffAnswers.changes;
import static dev.stayline.feature.workspace.DiffAnswers.lines;
import static dev.stayline.feature.workspace.DiffAnswers.omitted;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.ground.disk.Trees;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class TurnChangesTest {
  @RegisterExtension final Rig rig = new Rig();

  private static JsonNode diffOf(Rig.Talk talk, String submissionId) {
    return talk.call("session.diff", "'submissionId':'%s'".formatted(submissionId));
  }

  /** Runs a turn, and waits until its changes are recorded. */
  private static String turn(Rig.Talk talk, String script) {
    String id = talk.send("sh " + script);
    talk.heard().endOf(id);
    diffOf(talk, id);
    return id;
  }

  @Test
  void aSessionsDiffLeavesOutWhatTheUserEditedBetweenTurnsEvenInTheSameLines() throws Exception {
    Rig.sh(
        Files.createDirectory(rig.folder.resolve("work")),
        "repo; mkdir app; cd app; seq 3 > shared; echo 0 > mine; echo 0 > undone; echo 0 > ../out; save");
    var talk = rig.talkIn("work/app", "");

    turn(talk, "sed -i 2d shared; echo agent1 >> shared; echo a > new; echo 1 > undone");
    Rig.sh(
        talk.cwd(),
        "sed -i 1d shared; echo user >> shared; echo 1 > mine; echo u > notes; echo 0 > undone; echo 1 > ../out; save");
    assertThat(lines(talk.call("session.diff", ""))).doesNotContain("+user", "+u", "-1");
    turn(talk, "echo agent2 >> shared");
    Rig.sh(talk.cwd(), "echo later >> new");
    String running = talk.send("until " + rig.gate());
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    Rig.sh(talk.cwd(), "echo agent3 >> shared");

    JsonNode diff = talk.call("session.diff", "");
    assertThat(lines(diff))
        .containsExactly("+a", "-2", "+agent1", "+agent2", "+agent3", "-0", "+1");
    Files.createFile(rig.gate());
    talk.heard().endOf(running);
    assertThat(talk.call("session.diff", "")).isEqualTo(diff);
  }

  @Test
  void anEditThatFollowsAWaitAtOnceIsNotTheTurns() throws Exception {
    var talk = rig.talkIn("work", "repo; echo 0 > shared; save");
    String id = talk.send("sh echo agent >> shared");
    talk.call("session.wait", "");
    Files.writeString(talk.cwd().resolve("shared"), "user\n", StandardOpenOption.APPEND);

    assertThat(lines(diffOf(talk, id))).containsExactly("+agent");
  }

  @Test
  void snapshotsOfAFormat1HomeMoveOutOfTheSessionsPartOnceAndStillGiveTheirDiffs()
      throws Exception {
    var talk = rig.talkIn("work", "repo; echo a > a; save");
    String id = turn(talk, "echo b >> a");
    Path home = rig.home.folder();
    rig.stop();
    Rig.sh(
        home,
        "mkdir -p sessions/%1$s; mv snapshots/%1$s sessions/%1$s/objects; rmdir snapshots; echo 1 > format"
            .formatted(talk.id()));

    rig.gateway();
    assertThat(lines(diffOf(talk, id))).containsExactly("+b");
    assertThat(home.resolve("sessions/" + talk.id() + "/objects")).doesNotExist();

    // What an agent puts there from now on is not taken for a snapshot.
    Path planted = Files.createDirectory(home.resolve("sessions/" + talk.id() + "/objects"));
    rig.restart();
    assertThat(planted).exists();
  }

  @Test
  void patchesOutlastARebaseAndGarbageCollection() throws Exception {
    var talk =
        rig.talkIn(
            "work", "repo; echo a > a; save; git checkout -qb topic; mkdir d; echo b > d/b; save");
    String fromCommit = turn(talk, "echo more >> d/b; git commit -qam more");
    Rig.sh(talk.cwd(), "echo staged > c; git add c");
    String fromIndex = turn(talk, "echo more >> c");

    Rig.sh(
        talk.cwd(),
        "git reset -q --hard main; git reflog expire --expire=now --all; git gc -q --prune=now");

    assertThat(diffOf(talk, fromCommit).at("/files/0/patch").stringValue()).endsWith(" b\n+more\n");
    assertThat(diffOf(talk, fromIndex).at("/files/0/patch").stringValue())
        .endsWith(" staged\n+more\n");
    assertThat(changes(talk.call("session.diff", "")))
        .containsExactly("modified c", "modified d/b");
    turn(talk, "echo more >> a");
    JsonNode later = talk.call("session.diff", "");
    assertThat(changes(later)).containsExactly("modified a", "modified c", "modified d/b");
    assertThat(omitted(later)).isEmpty();
  }

  @Test
  void workInsideInnerRepositoriesIsShownOrNamed() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            """
            mkdir ../lib; (cd ../lib; repo; echo 1 > l; echo 1 > m; save); repo; git -c protocol.file.allow=always submodule -q add ../lib lib; save
            mkdir clone; (cd clone; repo; echo 1 > c; save)
            """);

    String first =
        turn(talk, "echo 2 > lib/l; echo 2 > clone/c; git init -q fresh; echo 1 > fresh/f");
    assertThat(changes(diffOf(talk, first))).containsExactly("modified clone/c", "modified lib/l");
    assertThat(omitted(diffOf(talk, first))).containsExactly("fresh");
    assertThat(talk.call("session.diff", "'paths':['lib/l']").findValuesAsString("patch"))
        .singleElement()
        .asString()
        .startsWith("diff --git a/lib/l b/lib/l");
    JsonNode uncommitted = talk.call("git.diff", "");
    assertThat(changes(uncommitted)).containsExactly("modified lib/l");
    assertThat(uncommitted.findValues("version")).as("a commit here cannot take it").isEmpty();
    assertThat(omitted(uncommitted)).containsExactly("clone", "fresh");
    assertThat(talk.call("git.status", "").findValuesAsString("path")).contains("lib");

    Rig.sh(talk.cwd(), "echo user > lib/m");
    turn(
        talk, "cd lib; echo 3 > l; git -c user.name=T -c user.email=t@example.org commit -qam all");
    Rig.sh(talk.cwd(), "rm -rf clone");
    assertThat(lines(talk.call("session.diff", ""))).containsExactly("-1", "+2", "-1", "+3");
  }

  @Test
  void aFileShowsInATurnExactlyIfItsContentChanged() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            """
            repo; git config filter.up.clean 'tr a-z A-Z'; echo 'filtered filter=up' > .gitattributes; echo 0 > local; save
            git update-index --assume-unchanged local; echo text > filtered; echo log > log; head -c 9000000 /dev/zero > large
            """);

    String id = turn(talk, "echo 1 > local; echo log > .gitignore; git add -A; git commit -qm all");

    assertThat(changes(diffOf(talk, id))).containsExactly("added .gitignore", "modified local");
  }

  @Test
  void whatTheAgentEditsWhileItsBacklogIsBeingReadIsCreditedToIt() throws Exception {
    var talk = rig.talkIn("work", "repo; echo 0 > f; save");
    String id =
        talk.send(
            """
            sh at() { touch .git/$1; while [ -e .git/$1 ]; do sleep 0.02; done; }; at begun; \
            yes '{"jsonrpc":"2.0","method":"_note"}' | head -n 100000 > /proc/$PPID/fd/1; at flooded; echo agent > f\
            """);
    Path git = talk.cwd().resolve(".git");
    Rig.eventually().until(() -> Files.exists(git.resolve("begun")));
    rig.stop();
    Files.delete(git.resolve("begun"));
    Rig.eventually().until(() -> Files.exists(git.resolve("flooded")));

    rig.gateway();
    Rig.eventually().until(() -> talk.call("session.get", "").path("lastSeq").longValue() > 100);
    Files.delete(git.resolve("flooded"));
    talk.heard().endOf(id);

    assertThat(changes(diffOf(talk, id))).containsExactly("modified f");
  }

  @Test
  void whatIsEditedAfterATurnEndedWithNoGatewayIsNamedAndNotCreditedToIt() throws Exception {
    var talk = rig.talkIn("work", "repo; echo 0 > f; save");
    String id = talk.send("until " + rig.gate());
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    Rig.sh(talk.cwd(), "echo agent > f");
    rig.stop();
    Files.createFile(rig.gate());
    Path output = Trees.children(rig.spools()).getFirst().resolve("out");
    Rig.eventually().until(() -> Files.readString(output, ISO_8859_1).contains("stopReason"));
    Path mine = rig.folder.resolve("work/mine");
    Rig.eventually()
        .until(() ->
            Files.getLastModifiedTime(Files.writeString(mine, "user")).toMillis()
                > Files.getLastModifiedTime(output).toMillis());

    rig.gateway();
    talk.heard().endOf(id);

    assertThat(changes(diffOf(talk, id))).containsExactly("modified f");
    assertThat(omitted(diffOf(talk, id))).containsExactly("mine");
    assertThat(changes(talk.call("session.diff", ""))).containsExactly("modified f");
  }

  @Test
  void aFolderThatGitIgnoresIsNotSaidToBeUnchanged() throws Exception {
    Rig.sh(Files.createDirectory(rig.folder.resolve("work")), "repo; echo out > .gitignore; save");
    var talk = rig.talkIn("work/out", "");

    assertThat(omitted(diffOf(talk, turn(talk, "echo a > a")))).containsExactly(".");
  }

  @Test
  void turnsFromBeforeTheFolderWasARepositoryAreNotSaidToHaveChangedNothing() throws Exception {
    var talk = rig.talkIn("work", "");
    String first = talk.send("sh git init -q; echo a > a");
    talk.heard().endOf(first);
    turn(talk, "true");

    assertThat(Rig.refusal(() -> diffOf(talk, first)).code()).isEqualTo("not-a-repository");
    assertThat(omitted(talk.call("session.diff", ""))).containsExactly(".");
  }
}
