package dev.stayline.feature.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.json.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MergeTest {
  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itReachesTheUsersFolderAndLeavesTheirEditsAsTheyAre(boolean squash) throws Exception {
    var project =
        Project.of(
            rig,
            "mkdir .vscode; for f in a gone mine staged .vscode/s; do echo 0 > $f; done; save");
    var talk =
        project.task("t", "echo 1 > a; echo 1 > .vscode/s; rm gone; mkdir d; echo 1 > d/new");
    project.sh(
        "touch later; save later; echo edit > mine; echo edit > staged; git add staged; echo more >> staged; touch untracked");
    String edits = project.sh("git status -s; git diff; git diff --cached");
    assertThat(talk.call("worktree.get", "").toString()).contains("\"ahead\":1,\"behind\":1");

    assertThat(Rig.refusal(() -> talk.call("worktree.merge", "")))
        .hasMessageContaining("changes '.vscode/s', which can make programs run");
    var merged = talk.call("worktree.merge", "'allowGuarded':true,'squash':" + squash);

    assertThat(project.sh("git status -s; git diff; git diff --cached")).isEqualTo(edits);
    assertThat(
            project.sh(
                "cat a .vscode/s d/new; ls | xargs; git log -1 --format=%s; git log -1 --format=%p | wc -w"))
        .isEqualTo(
            "1\n1\n1\na d later mine staged untracked\n"
                + (squash ? "t\n1" : "Merge branch 'stayline/t'\n2"));
    assertThat(talk.call("worktree.merge", "")).as("it is safe to repeat").isEqualTo(merged);
    assertThat(talk.call("worktree.get", "").path("merged").booleanValue()).isTrue();
    assertThat(rig.audit())
        .filteredOn(entry -> entry.action().equals("worktree.merged"))
        .hasSize(1);
  }

  @Test
  void whateverIsInTheWayIsNamedAndNothingChanges() throws Exception {
    var project =
        Project.of(
            rig,
            "echo .env > .gitignore; for f in edited staged deleted calm; do echo 0 > $f; done; save");
    var talk =
        project.task(
            "t",
            "mkdir above; for f in edited staged deleted calm new .env above/f below; do echo 1 > $f; done; git add -f .env");
    project.sh(
        "echo 2 | tee edited staged new .env above >/dev/null; git add staged; rm deleted; mkdir below; echo 2 > below/f");
    String state = "git rev-parse HEAD; git status -s --ignored; grep -r . --exclude-dir=.git .";
    String before = project.sh(state);

    assertThat(Rig.refusal(() -> talk.call("worktree.merge", "")))
        .hasMessageContaining("'.env', 'above', 'below/f', 'deleted', 'edited', 'new', 'staged'.");
    assertThat(talk.refusal("worktree.merge", "'head':'0123'")).isEqualTo("version-conflict");
    Rig.sh(talk.cwd(), "touch forgotten");
    assertThat(Rig.refusal(() -> talk.call("worktree.merge", "")))
        .hasMessageContaining("uncommitted changes in 'forgotten'");
    assertThat(project.sh(state)).isEqualTo(before);

    Rig.sh(talk.cwd(), "rm forgotten");
    project.sh("git checkout -qb elsewhere");
    assertThat(talk.call("worktree.merge", "").has("folder")).isFalse();
    assertThat(project.sh(state)).isEqualTo(before);
    assertThat(project.sh("git show main:new")).isEqualTo("1");
  }

  @Test
  void aConflictHappensInTheWorktreeAndGoesToTheAgent() throws Exception {
    var project = Project.of(rig, "echo 0 > a; save");
    var talk = project.task("t", "echo ours > a");
    project.sh("echo theirs > a; save");
    assertThat(Rig.refusal(() -> talk.call("worktree.merge", "")))
        .hasMessageContaining("conflict in 'a'");

    Rig.sh(talk.cwd(), "touch unsaved");
    assertThat(talk.refusal("worktree.update", "")).isEqualTo("worktree-dirty");
    Rig.sh(talk.cwd(), "rm unsaved");
    assertThat(talk.call("worktree.update", "").path("conflicts").toString()).isEqualTo("[\"a\"]");
    assertThat(talk.call("worktree.update", "'abort':true").path("updating").booleanValue())
        .isFalse();
    talk.call("worktree.update", "");
    assertThat(project.sh("git status -s; cat a")).isEqualTo("theirs");
    talk.heard().endOf(talk.call("worktree.resolve", "").path("submissionId").stringValue());
    assertThat(rig.received("session/prompt").toString()).contains("merged `main`", "- a");
    assertThat(talk.call("review.get", "").path("message").stringValue())
        .isEqualTo("Merge main into stayline/t");
    assertThat(talk.ask("sh echo both > a && git add a && git commit -q --no-edit")).isEqualTo("0");

    talk.call("worktree.merge", "");
    assertThat(project.sh("git status -s; cat a")).isEqualTo("both");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatIsTakenBackAfterASquashLeavesTheBaseToo(boolean update) throws Exception {
    var project = Project.of(rig, "seq 9 > a; save");
    var talk = project.task("t", "sed -i '1s/$/x/;9s/$/x/' a");
    talk.call("worktree.merge", "'squash':true");
    Rig.sh(talk.cwd(), "sed -i '1s/x//' a; git commit -qam back -m Why");
    if (update) {
      talk.call("worktree.update", "");
    }

    talk.call("worktree.merge", "'squash':true");

    assertThat(project.sh("xargs < a; git log --format=%s -2"))
        .isEqualTo("1 2 3 4 5 6 7 8 9x\nback\nt");
    assertThat(project.sh("git log --format=%b -1")).isEqualTo("Why");
  }

  @Test
  void aMergeThatTheUserHasUndoneIsNoMergeAndADeletedBaseIsReplaced() throws Exception {
    var project = Project.of(rig, "touch a; save; git checkout -qb feature");
    var talk = project.task("t", "echo 1 > a");
    talk.call("worktree.merge", "'squash':true");
    project.sh("git reset -q --hard main");
    assertThat(talk.call("worktree.get", "").toString())
        .contains("\"ahead\":1", "\"merged\":false");

    project.sh("git checkout -q main; git branch -qD feature");
    assertThat(talk.call("worktree.merge", "'squash':true").path("base").stringValue())
        .isEqualTo("main");
    assertThat(project.sh("cat a; git reset -q --hard HEAD~")).isEqualTo("1");

    talk.call("session.archive", "");
    Rig.eventually().ignoreExceptions().untilAsserted(() -> talk.call("worktree.remove", ""));
    assertThat(project.sh("git show stayline/t:a")).isEqualTo("1");
  }

  /** Each script leaves the user's folder as a git that was killed at that point would. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "touch .git/index.lock | false",
        "touch .git/index.lock; rm gone | true",
        "touch .git/index.lock; rm gone; echo 1 > a; : > b | true",
        "git read-tree -mu HEAD stayline/t; touch .git/refs/heads/main.lock | true",
        "git merge -q stayline/t | true"
      })
  void aMergeWhoseGitWasKilledEndsBeforeOrAfter(String killed, boolean after) throws Exception {
    var project =
        Project.of(rig, "for f in a b gone mine; do echo 0 > $f; done; save; echo edit > mine");
    var talk = project.task("t", "rm gone; for f in a b new; do echo 1 > $f; done");
    rig.stop();
    Path file = rig.home.folder().resolve("worktree-records/t.json");
    var record = Json.MAPPER.readTree(file).asObject();
    String head = project.sh("git rev-parse stayline/t");
    record
        .putObject("move")
        .put("branch", "stayline/t")
        .put("head", head)
        .put("base", "main")
        .put("from", project.sh("git rev-parse HEAD"))
        .put("to", head)
        .put("folder", project.folder().toString())
        .put("beganMillis", System.currentTimeMillis())
        .put("by", "local");
    Files.writeString(file, record.toString());
    project.sh(killed);

    rig.gateway();
    Rig.eventually().until(() -> !Files.readString(file).contains("beganMillis"));

    assertThat(project.sh("git status -s; cat * | xargs; find .git -name '*.lock'"))
        .isEqualTo("M mine\n" + (after ? "1 1 edit 1" : "0 0 0 edit"));
    assertThat(talk.call("worktree.get", "").path("merged").booleanValue()).isEqualTo(after);
  }

  @Test
  void aPushIsNeverForcedUnaskedAndAForcedOneReplacesOnlyWhatWasSeen() throws Exception {
    var project =
        Project.of(
            rig,
            """
            git lfs install --local >/dev/null; git lfs track '*.bin' >/dev/null; save
            git init -q --bare ../bare.git; git remote add origin ../bare.git\
            """);
    var talk = project.task("t", "echo large > a.bin");
    String remoteTip = "git -C ../bare.git log -1 --format=%s stayline/t";
    talk.call("git.push", "");
    assertThat(talk.call("worktree.get", "").path("pushed").booleanValue()).isTrue();
    assertThat(project.sh("cat ../bare.git/lfs/objects/*/*/*")).isEqualTo("large");

    Rig.sh(talk.cwd(), "git commit -q --amend -m amended");
    assertThat(talk.refusal("git.push", "")).isEqualTo("push-rejected");
    talk.call("git.push", "'force':true");
    assertThat(project.sh(remoteTip)).isEqualTo("amended");
    project.sh("git -C ../bare.git update-ref refs/heads/stayline/t stayline/t~");
    assertThat(Rig.refusal(() -> talk.call("git.push", "'force':true")))
        .hasMessageContaining("never seen");

    project.sh(
        "printf '#!/bin/sh\\nread ref rest; echo no $ref to $1; exit 1' > .git/hooks/pre-push");
    assertThat(Rig.refusal(() -> talk.call("git.push", "'base':true")))
        .hasMessageEndingWith("no refs/heads/main to origin");
    assertThat(rig.audit())
        .filteredOn(entry -> entry.action().equals("git.push-failed"))
        .hasSize(3);
  }
}
