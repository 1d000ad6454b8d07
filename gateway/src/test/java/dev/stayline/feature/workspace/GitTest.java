package dev.stayline.feature.workspace;

import static dev.stayline.feature.workspace.DiffAnswers.changes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.ListWorktrees;
import dev.stayline.protocol.operation.WorktreeOperations.WorktreeInfo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class GitTest {
  @RegisterExtension final Rig rig = new Rig();

  private static List<String> status(Rig.Talk talk) {
    return talk.call("git.status", "")
        .path("entries")
        .valueStream()
        .map(entry ->
            Json.text(entry, "staged", "-")
                + " "
                + Json.text(entry, "unstaged", "-")
                + " "
                + entry.path("path").stringValue())
        .toList();
  }

  private static String fingerprint(Path repository) throws Exception {
    return Rig.sh(repository, "find .git -type f | sort | xargs cksum");
  }

  @Test
  void statusAndDiffsShowEveryKindOfChangeAndTouchNothing() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            """
            repo; seq 50 > old; echo a > edited; echo b > gone; echo c > retyped; printf 'a\\0' > binary; echo '*.log' > .gitignore; save first
            git checkout -qb topic; echo t > topic; save second; git checkout -q main; echo m > main; save third; git checkout -q topic
            git mv old 'new é'; echo 'diff --git a/x b/x' >> edited; rm gone retyped; ln -s edited retyped; printf 'b\\0' > binary; echo x > x.log
            printf 'caf\\351\\n' > 'two
            lines'; head -c 9000000 /dev/zero | tr '\\0' x > huge\
            """);
    String before = fingerprint(talk.cwd());

    assertThat(status(talk))
        .containsExactlyInAnyOrder(
            "- modified binary",
            "- modified edited",
            "- deleted gone",
            "renamed - new é",
            "- retyped retyped",
            "- untracked huge",
            "- untracked two\nlines");
    JsonNode diff = talk.call("git.diff", "");
    assertThat(changes(diff))
        .containsExactly(
            "modified binary",
            "modified edited",
            "deleted gone",
            "added huge",
            "renamed old>new é",
            "retyped retyped",
            "added two\nlines");
    assertThat(diff.findValuesAsString("binary"))
        .containsExactly("true", "false", "false", "true", "false", "false", "false");
    assertThat(diff.at("/files/1/patch").stringValue())
        .startsWith("diff --git a/edited")
        .endsWith(" a\n+diff --git a/x b/x\n");
    assertThat(diff.at("/files/6/patch").stringValue()).endsWith("+café\n");
    assertThat(changes(talk.call("git.diff", "'staged':true")))
        .containsExactly("renamed old>new é");
    assertThat(changes(talk.call("git.diff", "'base':'main','paths':['topic','main','gone','*']")))
        .containsExactly("deleted gone", "added topic");
    assertThat(changes(talk.call("git.diff", "'commit':'HEAD~1'"))).contains("added old");
    assertThat(talk.call("git.log", "'skip':1").findValuesAsString("message"))
        .containsExactly("first");
    assertThat(
            talk.call("git.branches", "")
                .path("branches")
                .valueStream()
                .map(branch -> branch.path("name").stringValue() + branch.path("current")))
        .containsExactlyInAnyOrder("mainfalse", "topictrue");
    assertThat(
            List.of(
                talk.refusal("git.diff", "'base':'--output=x'"),
                talk.refusal("git.log", "'revision':'--all'"),
                talk.refusal("git.diff", "'paths':['../x']")))
        .containsExactly("not-found", "not-found", "outside-workspace");
    assertThat(fingerprint(talk.cwd())).isEqualTo(before);
  }

  @Test
  void readingRunsNoHookFilterMonitorOrDiffProgramNotEvenASubmodules() throws Exception {
    String trap =
        """
        arm() {
          for key in core.fsmonitor diff.external diff.d.textconv diff.d.command gpg.program core.pager "filter.$1.clean" "filter.$1.smudge" filter.p.process; do git config "$key" "$TRAP"; done
          git config "filter.$1.required" true; git config log.showSignature true; git config status.submoduleSummary true; git config diff.submodule diff
          mkdir -p "$(git rev-parse --git-path hooks)"; for hook in post-index-change reference-transaction; do cp "$TRAP" "$(git rev-parse --git-path hooks)/$hook"; done
          printf '* filter=%s diff=d\\nother filter=p\\n' "$1" > .gitattributes; echo 2 > f; echo 2 > other
        }
        TRAP=$PWD/../trap; printf '#!/bin/sh\\necho "$0 $*" >> %s/../sprung\\nexit 1\\n' "$PWD" > "$TRAP"; chmod +x "$TRAP"
        mkdir sub; (cd sub; repo; echo 1 > f; save); repo; echo 1 > f; echo 1 > other; save 2>/dev/null
        (cd sub; arm inner); arm 'a=b.c'
        """;
    var talk = rig.talkIn("work", trap);

    talk.ask("sh echo 3 > f; echo 3 > sub/f");
    for (String operation :
        List.of("git.status", "git.diff", "git.log", "git.branches", "session.diff")) {
      talk.call(operation, "");
    }
    talk.call("git.diff", "'staged':true");
    talk.call("git.diff", "'commit':'HEAD'");
    talk.call("workspace.search", "'text':'2'");

    assertThat(talk.call("session.diff", "'lastTurn':true").at("/files/0/patch").stringValue())
        .endsWith("-2\n+3\n");
    assertThat(rig.folder.resolve("sprung")).doesNotExist();
    Rig.sh(talk.cwd(), "git status || true");
    assertThat(rig.folder.resolve("sprung")).as("plain git springs the trap").exists();
  }

  @Test
  void anEmptyRepositoryTakesItsFirstCommitAndAFolderThatIsNoneSaysSo() throws Exception {
    assertThat(rig.talkIn("plain", "").refusal("git.status", "")).isEqualTo("not-a-repository");
    var talk = rig.talkIn("work", "repo");

    assertThat(talk.call("git.status", "").has("head")).isFalse();
    assertThat(
            List.of(
                talk.call("git.log", "").path("commits"),
                talk.call("git.branches", "").path("branches"),
                talk.call("git.diff", "").path("files"),
                talk.call("git.diff", "'staged':true").path("files")))
        .allMatch(JsonNode::isEmpty);
    talk.ask("sh echo a > a");
    assertThat(changes(talk.call("session.diff", ""))).containsExactly("added a");
    assertThat(
            talk.call("git.commit", "'message':'#1 first\\n\\nbody'").path("message").stringValue())
        .isEqualTo("#1 first\n\nbody");
    assertThat(talk.refusal("git.commit", "'message':'again'")).isEqualTo("git-failed");
  }

  @Test
  void aConflictIsShownAndIsCommittedOnlyByName() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; echo 0 > f; save; git checkout -qb other; echo 1 > f; echo z > z; save; git checkout -q main; echo 2 > f; save; git merge -q other || true");

    assertThat(status(talk)).containsExactlyInAnyOrder("- conflicted f", "added - z");
    assertThat(talk.call("git.diff", "").at("/files/0/patch").stringValue()).contains("+<<<<<<<");
    JsonNode staged = talk.call("git.diff", "'staged':true");
    assertThat(changes(staged)).containsExactly("conflicted f", "added z");
    assertThat(staged.at("/files/1/patch").stringValue()).endsWith("+z\n");
    assertThat(talk.refusal("git.commit", "'message':'merged'")).isEqualTo("git-failed");
    assertThat(Rig.refusal(() -> talk.call("git.commit", "'message':'merged','paths':['f']")))
        .hasMessageContaining("conflict markers");
    talk.ask("sh echo 3 > f");
    assertThat(changes(talk.call("session.diff", "'lastTurn':true"))).containsExactly("modified f");
    assertThat(talk.call("git.commit", "'message':'merged','paths':['f']").path("parents"))
        .hasSize(2);
  }

  @Test
  void aCommitTakesStagedRenamesByNameAndOneThatFailsLeavesTheIndexAsItWas() throws Exception {
    var talk =
        rig.talkIn(
            ".",
            """
            repo; printf 'home/\\nagent.log*\\n' > .gitignore; echo 1 > a; seq 9 > b; save; echo 2 > a; git add a; echo 3 > a; git mv b c; echo u > u
            mkdir -p .git/hooks; printf '#!/bin/sh\\necho the hook says no; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit\
            """);

    assertThat(Rig.refusal(() -> talk.call("git.commit", "'message':'m'")))
        .hasMessageContaining("the hook says no");
    assertThat(Rig.sh(rig.folder, "rm .git/hooks/pre-commit; git status --porcelain"))
        .isEqualTo("MM a\nR  b -> c\n?? u\n");
    talk.call("git.commit", "'message':'m','paths':['b','c']");
    assertThat(Rig.sh(rig.folder, "git status --porcelain")).isEqualTo("MM a\n?? u\n");
    talk.call("git.commit", "'message':'m'");
    assertThat(status(talk)).isEmpty();
  }

  @Test
  void aSubmoduleADetachedHeadAndALinkedWorktreeAllWork() throws Exception {
    var top =
        rig.talkIn(
            "work",
            """
            mkdir ../lib; (cd ../lib; repo; echo 1 > l; save); repo; git -c protocol.file.allow=always submodule -q add ../lib lib; echo a > a; save
            git worktree add -q --detach ../linked; echo b > ../linked/a; cd lib; echo 2 > l; git -c user.name=T -c user.email=t@example.org commit -qam two; echo 3 > l\
            """);
    var linked = rig.talkIn("linked", "");

    assertThat(top.call("git.status", "").at("/entries/0/submodule").booleanValue()).isTrue();
    assertThat(top.call("git.diff", "").at("/files/0/patch").stringValue())
        .contains("+Subproject commit");
    assertThat(changes(rig.talkIn("work/lib", "").call("git.diff", "")))
        .containsExactly("modified l");
    assertThat(linked.call("git.status", "").has("branch")).isFalse();
    assertThat(changes(linked.call("git.diff", ""))).containsExactly("modified a");
    assertThat(linked.call("git.commit", "'message':'detached'").path("parents")).hasSize(1);
  }

  @Test
  void aWorkspaceThatIsPartOfARepositorySeesAndCommitsOnlyThatPart() throws Exception {
    Rig.sh(
        Files.createDirectory(rig.folder.resolve("work")),
        "repo; mkdir 'é d'; echo 1 > 'é d/in'; save mine; echo 1 > out; save theirs; echo 2 > out; git add out; echo 2 > 'é d/in'; echo 1 > 'é d/new'; echo 1 > stray");
    var talk = rig.talkIn("work/é d", "");

    assertThat(status(talk)).containsExactly("- modified in", "- untracked new");
    assertThat(changes(talk.call("git.diff", ""))).containsExactly("modified in", "added new");
    assertThat(changes(talk.call("git.diff", "'commit':'HEAD'"))).isEmpty();
    assertThat(talk.call("git.log", "").findValuesAsString("message")).containsExactly("mine");
    talk.call("git.commit", "'message':'part'");
    assertThat(Rig.sh(talk.cwd(), "git status --porcelain")).isEqualTo("M  out\n?? stray\n");
  }

  @Test
  void eachTurnHasItsOwnDiffAcrossARestartAndTheUsersIndexBranchesAndStashAreUntouched()
      throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; echo 0 > f; echo 0 > mine; save; echo s > f; git stash -q; echo staged > mine; git add mine; echo unstaged > mine; echo u > untracked");
    String before = fingerprint(talk.cwd());

    String first = talk.send("sh echo 1 > f; echo new > g");
    String idle = talk.send("nothing");
    String third = talk.send("until " + rig.gate());
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    Rig.sh(talk.cwd(), "rm untracked; echo 2 > f");
    assertThat(changes(talk.call("session.diff", "'lastTurn':true")))
        .as("while it runs")
        .containsExactly("modified f", "deleted untracked");
    rig.stop();
    Files.createFile(rig.gate());
    rig.gateway();
    talk.heard().endOf(third);

    assertThat(
            talk.call("session.diff", "'submissionId':'%s'".formatted(third))
                .at("/files/0/patch")
                .stringValue())
        .endsWith("-1\n+2\n");
    assertThat(changes(talk.call("session.diff", "'submissionId':'%s'".formatted(first))))
        .containsExactly("modified f", "added g");
    assertThat(changes(talk.call("session.diff", "'submissionId':'%s'".formatted(idle)))).isEmpty();
    assertThat(changes(talk.call("session.diff", "")))
        .containsExactly("modified f", "added g", "deleted untracked");
    assertThat(talk.refusal("session.diff", "'submissionId':'none'")).isEqualTo("not-found");
    assertThat(talk.heard().first(TurnChanges.class).files())
        .extracting(FileDiff::path, FileDiff::added)
        .containsExactly(tuple("f", 1), tuple("g", 1));
    assertThat(fingerprint(talk.cwd())).isEqualTo(before);
    talk.call("session.delete", "");
    Rig.eventually().until(() -> Trees.children(rig.home.folder().resolve("sessions")).isEmpty());
  }

  @Test
  void aGitThatHangsHoldsATurnBackOnlyUntilItsLimitAndThatIsSaid() throws Exception {
    rig.limits("snapshot_within = '300ms'");
    var talk = rig.talkIn("work", "repo; mkfifo .gitignore");

    assertThat(talk.ask("hello")).isEqualTo("hello");
    assertThat(talk.heard().first(TurnChanges.class).error().code()).isEqualTo("timeout");
    assertThat(talk.refusal("session.diff", "'lastTurn':true")).isEqualTo("timeout");
  }

  @Test
  void aWorktreeIsKeptInTheHomeAndIsNeverRemovedWithWorkInIt() throws Exception {
    Rig.sh(
        Files.createDirectory(rig.folder.resolve("work")),
        "repo; mkdir app; echo 0 > app/f; save; git config status.showUntrackedFiles no");
    var request =
        new CreateSession("v1", rig.folder + "/work/app", null, null, "a:b", null, true, null);
    var driver = new Guest(rig, rig.remote(rig.token(Role.DRIVER)), null);
    var talk = rig.follow(driver.call(SessionOperations.CREATE, request).sessionId());
    Path folder = talk.cwd();
    assertThat(folder).isEqualTo(rig.home.folder().resolve("worktrees/a:b/app"));
    assertThat(driver.call(SessionOperations.CREATE, request).cwd())
        .as("it is safe to repeat")
        .isEqualTo(folder.toString());
    assertThat(talk.refusal("worktree.remove", "")).isEqualTo("session-busy");

    talk.ask("sh echo work > new");
    assertThat(
            driver
                .call(WorkspaceOperations.READ, new ReadFile("a:b", null, "new", null, null, null))
                .text())
        .isEqualTo("work\n");
    talk.call("session.close", "");
    rig.restart();
    talk.get();
    assertThat(talk.refusal("worktree.remove", "")).isEqualTo("worktree-dirty");
    Rig.sh(folder, "git checkout -q --detach; save");
    assertThat(talk.refusal("worktree.remove", "")).isEqualTo("worktree-dirty");
    Rig.sh(folder, "git checkout -qB stayline/a-b");
    Rig.sh(folder, "git update-index --assume-unchanged f; echo mine > f");
    assertThat(Rig.refusal(() -> talk.call("worktree.remove", "'deleteIgnored':true")))
        .hasMessageContaining("assume-unchanged");
    Rig.sh(
        folder,
        "echo 0 > f; printf '.env\\ndb/\\n' >> \"$(git rev-parse --git-path info/exclude)\"; mkdir db; touch .env db/1 db/2");
    assertThat(Rig.refusal(() -> talk.call("worktree.remove", "")))
        .hasMessageContaining("app/.env, app/db/.");
    assertThat(folder.resolve(".env")).exists();
    talk.call("worktree.remove", "'deleteIgnored':true");

    assertThat(folder).doesNotExist();
    assertThat(changes(talk.call("session.diff", ""))).containsExactly("added new");
    assertThat(Rig.sh(rig.folder.resolve("work"), "git show stayline/a-b:app/new; ls app"))
        .isEqualTo("work\nf\n");
  }

  @Test
  void deletingASessionKeepsItsWorktreeAndAFailedStartLeavesNone() throws Exception {
    String repository = rig.talkIn("work", "repo; echo 0 > f; save").cwd().toString();
    assertThat(
            Rig.refusal(() ->
                    rig.call(
                        SessionOperations.CREATE,
                        new CreateSession(
                            "broken", repository, null, null, null, null, true, null)))
                .code())
        .isEqualTo("agent-exited");
    var talk =
        rig.follow(
            rig.call(
                    SessionOperations.CREATE,
                    new CreateSession("v1", repository, null, null, "kept", null, true, null))
                .sessionId());
    talk.ask("sh echo 1 > f");
    talk.call("session.delete", "");

    assertThat(rig.call(WorktreeOperations.LIST, new ListWorktrees(null)).worktrees())
        .extracting(WorktreeInfo::sessionId, WorktreeInfo::keptBecause)
        .containsExactly(tuple("kept", "it has uncommitted changes"));
    assertThat(Rig.sh(Path.of(repository), "git branch --format='%(refname:short)'"))
        .isEqualTo("main\nstayline/sh-echo-1-f\n");
  }
}
