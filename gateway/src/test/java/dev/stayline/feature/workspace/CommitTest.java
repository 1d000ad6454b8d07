package dev.stayline.feature.workspace;

import static dev.stayline.feature.workspace.DiffAnswers.changes;
import static dev.stayline.feature.workspace.DiffAnswers.omitted;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.ChangedBy;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.MakeCommit;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.GitOperations.ShownFile;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CommitTest {
  @RegisterExtension final Rig rig = new Rig();

  private static List<FileDiff> uncommitted(Rig.Talk talk) {
    return talk.rig()
        .call(GitOperations.DIFF, new ReadDiff(talk.id(), null, null, null, null, null))
        .files();
  }

  private static void commit(Rig.Talk talk, List<FileDiff> shown, String... chosen) {
    List<ShownFile> files =
        shown.stream()
            .filter(file -> List.of(chosen).contains(file.path()))
            .map(file -> new ShownFile(file.path(), file.oldPath(), file.version()))
            .toList();
    talk.rig().call(GitOperations.COMMIT, new MakeCommit(talk.id(), null, "m", null, files));
  }

  private static String hook(String script) {
    return "mkdir -p .git/hooks; printf '#!/bin/sh\\n%s\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
        .formatted(script);
  }

  @Test
  void theAgentsWorkIsToldFromTheUsersAndTheCommitIsThePatchesThatWereChosen() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; seq 9 > old; for f in a both mine gone; do echo $f > $f; done; save; echo u >> both; echo u >> mine; git add mine");
    talk.ask("sh echo 1 >> a; echo 1 >> both; mv old moved; rm gone; echo n > new; chmod +x new");
    List<FileDiff> shown = uncommitted(talk);

    assertThat(shown.stream().map(file -> file.path() + " " + file.by()))
        .containsExactly(
            "a AGENT",
            "both AGENT_AND_OTHERS",
            "gone AGENT",
            "mine null",
            "moved AGENT",
            "new AGENT");
    Rig.sh(talk.cwd(), "echo unseen > unseen");
    commit(talk, shown, "a", "gone", "moved", "new");

    assertThat(
            Rig.sh(talk.cwd(), "git show --format= --full-index").replaceAll("(?m)^index .*\n", ""))
        .isEqualTo(
            shown.stream()
                .filter(file -> file.by() == ChangedBy.AGENT)
                .map(file -> file.patch().replaceAll("(?m)^index .*\n", ""))
                .collect(joining()));
    assertThat(Rig.sh(talk.cwd(), "git status --porcelain"))
        .isEqualTo(" M both\nM  mine\n?? unseen\n");

    talk.ask("sh echo 2 >> a");
    uncommitted(talk);
    Rig.sh(talk.cwd(), "echo u >> new");
    assertThat(uncommitted(talk).stream().map(file -> file.path() + " " + file.by()))
        .contains("a AGENT", "new null");
  }

  @Test
  void aCommitIsRefusedIfWhatWasShownHasChangedOrWouldNotBeAllOfIt() throws Exception {
    var talk = rig.talkIn("work", "repo; echo 0 > f; mkdir d; echo 0 > d/in; save; echo 1 > f");
    for (String meanwhile :
        List.of(
            "echo 2 > f",
            "chmod +x f",
            "git checkout -qb other",
            hook("echo formatted > f; git add f"),
            hook("echo secret > extra; git add extra"),
            hook("git update-ref HEAD $(git commit-tree -m theirs -p HEAD HEAD^{tree})"))) {
      List<FileDiff> shown = uncommitted(talk);
      Rig.sh(talk.cwd(), meanwhile);
      assertThat(Rig.refusal(() -> commit(talk, shown, "f")).code())
          .as(meanwhile)
          .isEqualTo("version-conflict");
    }
    Rig.sh(talk.cwd(), "rm -r .git/hooks d; echo file > d");
    assertThat(Rig.refusal(() -> commit(talk, uncommitted(talk), "d")))
        .hasMessageContaining("'d/in' would have to go in too");

    assertThat(Rig.sh(talk.cwd(), "git log --format=%s; git diff --cached"))
        .isEqualTo("theirs\nsaved\n");
  }

  @Test
  void whatAnAgentOnlyUncoversMovesOrStashesIsNotItsWork() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; echo .env > .gitignore; echo 0 > f; save; echo secret > .env; echo mine > f; echo mine > notes");
    talk.ask("sh git stash -q");
    talk.ask("sh git stash pop -q; mv notes moved; echo node_modules > .gitignore");

    assertThat(uncommitted(talk).stream().map(file -> file.path() + " " + file.by()))
        .containsExactly(
            ".env null", ".gitignore AGENT", "f AGENT_AND_OTHERS", "moved AGENT_AND_OTHERS");
    assertThat(omitted(talk.call("session.diff", "'lastTurn':true"))).containsExactly(".env");
  }

  @Test
  void aModeThatOnlyTheIndexHasIsShownAndCommitted() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; git config core.fileMode false; echo 0 > f; save; echo 1 > f; git update-index --chmod=+x f");

    assertThat(uncommitted(talk).getFirst().patch()).contains("new mode 100755");
    commit(talk, uncommitted(talk), "f");

    assertThat(Rig.sh(talk.cwd(), "git ls-tree HEAD; git status --porcelain"))
        .matches("100755 .*\n");
  }

  @Test
  void aMergeCanKeepThisBranchsVersionOfAFile() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            """
            repo; echo 0 > f; echo 0 > g; save; git checkout -qb other; echo 1 > f; echo 1 > g; save; git checkout -q main; echo 2 > f; save
            git merge -q other || true; git checkout -q --ours f; echo 0 > g
            """);

    assertThat(changes(talk.call("git.diff", "")))
        .containsExactlyInAnyOrder("conflicted f", "modified g");
    commit(talk, uncommitted(talk), "f", "g");

    assertThat(Rig.sh(talk.cwd(), "git show HEAD:f HEAD:g HEAD^2:f; git status --porcelain"))
        .isEqualTo("2\n0\n1\n");
  }

  @Test
  void aFileThatIsShownAsDeletedIsCommittedAsDeletedFromASubfolder() throws Exception {
    Rig.sh(
        Files.createDirectory(rig.folder.resolve("work")),
        "repo; mkdir web; echo old > web/.env; echo old > web/.key; save; echo new > web/.env; echo new > web/.key");
    var talk = rig.talkIn("work/web", "");
    talk.ask("sh git rm -q --cached .env .key; echo .env > .gitignore; echo .key >> .gitignore");

    assertThat(changes(talk.call("git.diff", "")))
        .containsExactly("deleted .env", "added .gitignore", "deleted .key");
    commit(talk, uncommitted(talk), ".env");
    talk.call("git.commit", "'message':'the rest'");

    assertThat(Rig.sh(talk.cwd(), "git ls-tree --name-only HEAD; git status --porcelain; cat .env"))
        .isEqualTo(".gitignore\nnew\n");
    assertThat(Rig.sh(talk.cwd(), "git log -p")).doesNotContain("+new");
  }

  @Test
  void filtersRunAndAMergeTakesNothingThatWasNotChosen() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            """
            repo; git config filter.up.clean 'tr a-z A-Z'; echo 'up filter=up' > .gitattributes; echo 0 > f; save
            git checkout -qb other; echo 1 > f; echo z > z; save; git checkout -q main; echo 2 > f; save; git merge -q other || true; echo 3 > f; echo text > up
            """);

    assertThat(talk.call("git.status", "").path("merging").booleanValue()).isTrue();
    assertThat(Rig.refusal(() -> commit(talk, uncommitted(talk), "f")))
        .hasMessageContaining("'z' would have to go in too: a merge");
    commit(talk, uncommitted(talk), "f", "z", "up");

    assertThat(Rig.sh(talk.cwd(), "git show HEAD:up HEAD:f HEAD^2:f; git status --porcelain"))
        .isEqualTo("TEXT\n3\n1\n");
  }
}
