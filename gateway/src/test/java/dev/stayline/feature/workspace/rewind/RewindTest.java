package dev.stayline.feature.workspace.rewind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.feature.workspace.rewind.RewindOperations.Rewind;
import dev.stayline.protocol.event.SessionState;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class RewindTest {
  private static final String PROJECT = "repo; seq 20 > a; echo ignored > .gitignore; save";

  @RegisterExtension final Rig rig = new Rig();

  private static JsonNode rewind(Rig.Talk talk, String turn, String more) {
    return talk.call("session.rewind", "'submissionId':'%s'%s".formatted(turn, more));
  }

  private static String sh(Rig.Talk talk, String script) throws Exception {
    return Rig.sh(talk.cwd(), script).strip().replace('\n', ' ');
  }

  @ParameterizedTest
  @CsvSource({
    "plain, briefing briefing",
    "load, briefing resume",
    "load-fork, fork resume",
    "load-fork-ignores-point, briefing resume"
  })
  void theAgentKnowsTheEarlierTurnsAloneAndAllAgainAfterAnUndo(String agent, String ways)
      throws Exception {
    var talk = rig.talk(agent);
    talk.turn("say: apple");
    String second = talk.turn("say: banana");
    talk.turn("say: cherry");
    assertThat(rewind(talk, second, "").path("turns").intValue()).isEqualTo(2);
    rig.restart();
    talk.turn("say: damson");
    assertThat(rig.known()).contains("apple", "damson").doesNotContain("banana", "cherry");
    assertThat(talk.call("session.transcript", "").toString())
        .contains("apple", "Rewound 2 turns", "damson")
        .doesNotContain("banana");

    assertThat(talk.call("session.unrewind", "").path("turns").intValue()).isEqualTo(1);
    talk.turn("say: elder");
    assertThat(rig.known()).contains("apple", "banana", "cherry").doesNotContain("damson");
    assertThat(String.join(" ", talk.ways())).isEqualTo(ways);
    assertThat(talk.call("session.turns", "").findValuesAsString("excerpt"))
        .containsExactly("say: elder", "say: cherry", "say: banana", "say: apple");
  }

  @Test
  void itKeepsTheUsersEditsAndSaysWhatItCannotTakeBack() throws Exception {
    var talk = rig.talkIn("load-fork", "work", PROJECT + "; seq 100 130 > old; save");
    talk.turn("run: echo kept > first");
    String turn =
        talk.send("run: sed -i s/^2$/agent/ a; mv old new; chmod +x first; echo x > ignored");
    talk.heard().endOf(talk.send("run: mkdir d; head -c 9000000 /dev/zero > large; echo y > d/y"));
    talk.call("session.diff", "");
    sh(talk, "sed -i s/^10$/mine/ a; sed -i s/^110$/mine/ new; mv a b");

    JsonNode preview = rewind(talk, turn, ",'preview':true");
    assertThat(sh(talk, "ls")).isEqualTo("b d first ignored large new");
    assertThat(preview.at("/diff/omitted").toString()).contains("large", "too large");
    sh(talk, "echo elsewhere > unrelated");
    rewind(talk, turn, ",'version':'%s'".formatted(preview.path("version").stringValue()));

    assertThat(sh(talk, "ls; test ! -x first; grep -h '[a-z]' b old"))
        .isEqualTo("b first ignored large old unrelated mine mine");
    talk.call("session.unrewind", "");
    assertThat(sh(talk, "ls; test -x first; grep -h '[a-z]' b new"))
        .isEqualTo("b d first ignored large new unrelated agent mine mine");
  }

  @Test
  void itStopsAtAnEditInTheSameLinesAndAtAPreviewThatIsOutOfDate() throws Exception {
    var talk = rig.talkIn("load", "work", PROJECT);
    String turn = talk.turn("run: sed -i 's/^2$/agent/; s/^15$/other/' a");
    String version = rewind(talk, turn, ",'preview':true").path("version").stringValue();
    sh(talk, "sed -i s/agent/mine/ a");

    String target = "'submissionId':'%s'".formatted(turn);
    assertThat(talk.refusal("session.rewind", target + ",'version':'%s'".formatted(version)))
        .isEqualTo("version-conflict");
    assertThat(talk.refusal("session.rewind", target)).isEqualTo("merge-conflict");
    rewind(talk, turn, ",'conflicts':'overwrite'");
    assertThat(sh(talk, "git status --short")).isEmpty();
    talk.call("session.unrewind", "");
    rewind(talk, turn, ",'conflicts':'keep'");
    assertThat(sh(talk, "grep '[a-z]' a")).isEqualTo("mine");
  }

  @Test
  void anEditedFileThatCannotBeMovedBackStays() throws Exception {
    var talk = rig.talkIn("plain", "work", PROJECT);
    String turn = talk.turn("run: mv a b; mkdir a; mv b a/main");
    talk.call("session.diff", "");
    sh(talk, "echo mine | tee -a a/main a/extra");
    assertThat(rewind(talk, turn, "").at("/diff/omitted")).hasSize(2);
    assertThat(sh(talk, "grep -h mine a/*")).isEqualTo("mine mine");
  }

  @Test
  void theFilesOrTheConversationGoBackAloneAndAPromptFollowsInTheSameStep() throws Exception {
    var talk = rig.talkIn("load-fork", "work", PROJECT);
    String turn = talk.turn("run: echo once >> made");
    rewind(talk, turn, ",'conversation':false");
    assertThat(talk.call("session.diff", "").path("files")).isEmpty();
    talk.turn("say: next");
    assertThat(rig.known()).contains("echo once", "taken back changes to made");

    String again = rewind(talk, turn, ",'resend':true").path("submissionId").stringValue();
    talk.heard().endOf(again);
    talk.heard()
        .endOf(
            rewind(talk, again, ",'files':false,'text':'say: edited'")
                .path("submissionId")
                .stringValue());
    assertThat(sh(talk, "cat made")).isEqualTo("once");
    assertThat(rig.known()).contains("edited").doesNotContain("once", "next");

    talk.send("slow: 600");
    assertThat(talk.refusal("session.unrewind", "")).isEqualTo("session-busy");
    talk.cancel();
    talk.reach(SessionState.IDLE);
    assertThat(talk.refusal("session.rewind", "'submissionId':'changes/%s'".formatted(turn)))
        .isEqualTo("not-found");
  }

  @Test
  void oneThatIsCutShortIsFinishedByTheNextGateway() throws Exception {
    var talk =
        rig.talkIn(
            "load",
            "work",
            "repo; echo 1 | tee a m z; echo 'm filter=slow' > .gitattributes; save;"
                + "git config filter.slow.smudge 'touch ../halfway; until test -e ../gate; do sleep 0.05; done; cat'");
    String turn = talk.turn("run: echo 2 | tee a m z");
    var _ = rig.newClient().call(RewindOperations.REWIND, new Rewind(talk.id(), turn));
    Rig.eventually().until(() -> Files.exists(rig.folder.resolve("halfway")));
    assertThat(talk.call("session.wait", "'seconds':0").path("status").asString())
        .isEqualTo("ended");
    rig.stop();
    assertThat(Rig.sh(rig.folder, "cat work/a work/z; touch gate")).isEqualTo("1\n2\n");

    rig.gateway();
    talk.reach(SessionState.ASLEEP);
    talk.call("session.diff", "");
    assertThat(sh(talk, "cat a m z")).isEqualTo("1 1 1");
  }

  @Test
  void aForkHasTheFilesAndTheCommitOfItsTurnAndOutlivesItsSource() throws Exception {
    var talk = rig.talkIn("load-fork", "work", PROJECT);
    talk.turn("run: echo apple > first; rm a");
    talk.call("session.diff", "");
    sh(talk, "echo mine > between");
    String second = talk.turn("say: banana");
    talk.turn("run: echo cherry > first; git add -A; git commit -qm later");
    talk.call(
        "session.policy.set",
        "'rules':[{'action':'deny','command':'rm'},{'action':'allow','command':'ls'}]");

    var fork =
        rig.follow(
            talk.call("session.fork", "'worktree':true,'submissionId':'%s'".formatted(second))
                .path("sessionId")
                .stringValue());
    var other =
        rig.follow(talk.call("session.fork", "'agent':'plain'").path("sessionId").stringValue());
    talk.call("session.delete", "");
    rig.restart();

    assertThat(sh(fork, "cat first between; ls; git log --format=%s"))
        .isEqualTo("apple mine between first saved");
    fork.turn("say: damson");
    assertThat(rig.known()).contains("apple").doesNotContain("banana");
    assertThat(fork.ways()).containsExactly("fork");
    assertThat(fork.get().forkedFrom()).isEqualTo(talk.id());
    assertThat(fork.call("session.policy.get", "").toString())
        .contains("deny")
        .doesNotContain("allow");
    other.turn("say: elder");
    assertThat(rig.known()).contains("apple", "banana", "cherry").doesNotContain("damson");

    var beside = fork.call("session.fork", "");
    sh(fork, "git add -A; git commit -qm done");
    fork.call("session.close", "");
    assertThat(fork.refusal("worktree.remove", "")).as(beside.toString()).isEqualTo("session-busy");
  }
}
