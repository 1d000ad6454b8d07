package dev.stayline.feature.workspace;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SearchOperations;
import dev.stayline.protocol.operation.SearchOperations.SearchSessions;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.WorktreeOperations;
import dev.stayline.protocol.operation.WorktreeOperations.ListWorktrees;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NewWorktreeTest {
  @RegisterExtension final Rig rig = new Rig();

  private static String setup(String command) {
    return "printf '[worktree]\\nsetup = \"%s\"\\n' > .stayline.toml".formatted(command);
  }

  private static String printed(Rig.Talk talk) {
    return talk.heard().all(EventData.ScriptOutput.class).stream()
        .map(EventData.ScriptOutput::text)
        .collect(joining());
  }

  private static void answer(Rig.Talk talk, String option) {
    RequestOpened question = talk.reach(SessionState.REQUIRES_ACTION).pendingRequests().getFirst();
    talk.call(
        "session.respond",
        "'requestId':'%s','optionId':'%s'".formatted(question.requestId(), option));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16"})
  void itGetsTheIgnoredFilesThatAreNamedAndNoOthers(String encoding) throws Exception {
    var project =
        Project.of(
            rig,
            """
            printf '.env*\\nconf/\\nbuild/\\n' > .gitignore; echo tracked > t.env; save; echo late.env >> .gitignore
            mkdir -p conf/deep build; echo key > .env; chmod 600 .env; ln -s .env .env.link
            touch .env.skipped 'conf/deep/-ü x' build/out untracked.env late.env; echo edited > t.env\
            """);
    Files.writeString(
        project.folder().resolve(".worktreeinclude"),
        (encoding.equals("UTF-8") ? "\uFEFF" : "")
            + "# local\r\n.env*\r\n!.env.skipped\r\n\r\nconf/  \r\n*.env",
        Charset.forName(encoding));

    var talk = project.start("t", "");

    assertThat(
            Rig.sh(
                talk.cwd(),
                "git ls-files -zoi --exclude-standard; git status -s; cat t.env; stat -c %a .env; readlink .env.link"))
        .isEqualTo(".env\0.env.link\0conf/deep/-ü x\0tracked\n600\n.env\n");
    assertThat(talk.heard().first(EventData.SessionNotice.class).message())
        .contains("would not ignore 'late.env'");
  }

  @Test
  void submodulesAndLargeFilesComeFromTheUsersOwnCopiesAndGoWithTheWorktree() throws Exception {
    var project =
        Project.of(
            rig,
            """
            add() { git -c protocol.file.allow=always submodule -q add "$@"; }
            (mkdir ../deep; cd ../deep; repo; echo deep > d; save)
            (mkdir ../lib; cd ../lib; repo; echo lib > l; add ../deep deep; save)
            add ../lib vendor/lib; git -c protocol.file.allow=always submodule -q update --init --recursive
            git lfs install --local >/dev/null; git lfs track '*.bin' >/dev/null; echo large > a.bin; save; rm -rf ../lib ../deep\
            """);

    var talk = project.task("t", "echo 1 > f");

    assertThat(
            Rig.sh(
                talk.cwd(),
                "cat vendor/lib/l vendor/lib/deep/d a.bin; git -C vendor/lib remote get-url origin"))
        .isEqualTo("lib\ndeep\nlarge\n" + rig.folder + "/lib\n");
    assertThat(talk.heard().all(EventData.SessionNotice.class)).isEmpty();
    assertThat(talk.call("git.diff", "").path("files")).isEmpty();
    talk.call("session.archive", "");
    Path library = talk.cwd().resolve("vendor/lib");
    Rig.sh(library, "echo more >> l");
    assertThat(Rig.refusal(() -> talk.call("worktree.remove", "")))
        .hasMessageContaining("vendor/lib has uncommitted");
    Rig.sh(library, "git -c user.name=T -c user.email=t@t stash -q");
    assertThat(Rig.refusal(() -> talk.call("worktree.remove", "")))
        .hasMessageContaining("never pushed");
    Rig.sh(library, "git stash drop -q");
    talk.call("worktree.remove", "");
    assertThat(project.sh("ls .git/worktrees; cat vendor/lib/l")).isEqualTo("lib");
  }

  @Test
  void setupRunsOnceBeforeThePromptWithItsOwnPortAndOutlivesTheGateway() throws Exception {
    var project =
        Project.of(
            rig,
            setup(
                    "echo port $PORT; until [ -e %s ]; do sleep 0.05; done; echo done >&2; echo x >> ready"
                        .formatted(rig.gate()))
                + "; save");
    var talk = project.start("t", "");
    talk.call("session.configure", "'setting':'fast','value':true");
    String prompt = talk.send("shell cat ready; echo $PORT");
    String port = talk.call("worktree.get", "").path("port").toString();
    Rig.eventually().until(() -> printed(talk).equals("port " + port + "\n"));

    rig.restart();
    assertThat(talk.get().state()).isEqualTo(SessionState.STARTING);
    Files.createFile(rig.gate());

    assertThat(talk.heard().replyTo(prompt)).isEqualTo("0\nx\n" + port + "\n");
    assertThat(printed(talk)).isEqualTo("port " + port + "\ndone\n");
    assertThat(talk.get().settings())
        .anyMatch(each -> each.id().equals("fast") && each.value().booleanValue());
    assertThat(talk.call("session.diff", "").path("files"))
        .as("the setup is no turn's work")
        .isEmpty();
    assertThat(project.start("other", "").call("worktree.get", "").path("port").toString())
        .isNotEqualTo(port);
  }

  @Test
  void aSetupThatFailsHangsOrCannotBeReadIsRetriedOrSkipped() throws Exception {
    var project = Project.of(rig, "touch f; save; " + setup("echo no network; exit 3"));
    var talk = project.start("t", "");
    String prompt = talk.send("hello");
    RequestOpened question = talk.reach(SessionState.REQUIRES_ACTION).pendingRequests().getFirst();
    assertThat(question.title() + question.params()).contains("failed with status 3", "no network");

    project.sh("echo 'setup = 1' > .stayline.toml");
    rig.restart();
    answer(talk, RequestOpened.RETRY_SETUP);
    assertThat(talk.get().pendingRequests().getFirst().params().toString())
        .contains(".stayline.toml:1: setup: unknown key");
    project.sh(setup("echo hanging; sleep 600"));
    answer(talk, RequestOpened.RETRY_SETUP);
    Rig.eventually().until(() -> printed(talk).endsWith("hanging\n"));
    talk.cancel();
    assertThat(talk.heard().endOf(prompt).stopReason()).isEqualTo("cancelled");
    answer(talk, RequestOpened.SKIP_SETUP);

    assertThat(talk.ask("sh true")).isEqualTo("0");
    assertThat(rig.received("session/prompt")).hasSize(1);
  }

  @Test
  void theBranchIsNamedFromTheTitleOrChosenAndSoIsTheBase() throws Exception {
    var project =
        Project.of(
            rig,
            "touch f; save; git checkout -qb next; touch n; save; git branch old; git update-ref refs/remotes/origin/theirs HEAD; git checkout -q main");
    project.start("a", "'title':'Fix the café\\u0027s  “total”, at last!'");
    project.start("b", "'title':'Fix the cafés total at last'");
    var untitled = project.start("c", "'base':'next'");
    untitled.ask("修复 the cart when it is empty, which customers have asked for");
    assertThat(project.start("d", "'branch':'old'").cwd().resolve("n")).exists();
    assertThat(project.start("e", "'branch':'origin/theirs'").cwd().resolve("n")).exists();

    assertThat(project.branches())
        .isEqualTo(
            "main next old stayline/fix-the-cafés-total-at-last stayline/fix-the-cafés-total-at-last-2 stayline/修复-the-cart-when-it-is-empty-which theirs");
    assertThat(untitled.call("worktree.get", "").toString())
        .contains("\"base\":\"next\",\"ahead\":0");
    assertThat(Rig.refusal(() -> project.start("x", "'branch':'main'")))
        .hasMessageContaining("checked out in " + project.folder());
    assertThat(Rig.refusal(() -> project.start("x", "'branch':'--a..b'")))
        .hasMessageContaining("does not allow");
    assertThat(Rig.refusal(() -> project.start("x", "'base':'absent'")))
        .hasMessageContaining("'absent'");
  }

  @Test
  void aFailingHookCostsNoWorktreeAndAFailedCheckoutLeavesNothing() throws Exception {
    var project =
        Project.of(
            rig,
            "touch f; save; git branch old; printf '#!/bin/sh\\necho no lfs here; exit 2' > .git/hooks/post-checkout; chmod +x .git/hooks/*");
    var talk = project.start("t", "'title':'t'");
    assertThat(talk.heard().first(EventData.SessionNotice.class).message())
        .contains("post-checkout", "no lfs here");
    assertThat(talk.ask("sh test -e f")).isEqualTo("0");

    project.sh(
        "echo 'f filter=broken' > .git/info/attributes; git config filter.broken.smudge false; git config filter.broken.required true");
    for (String more : List.of("", "'branch':'old'")) {
      assertThat(Rig.refusal(() -> project.start("x", more))).hasMessageContaining("smudge filter");
    }
    assertThat(
            project.branches()
                + project.sh(
                    "ls .git/worktrees ../home/worktrees ../home/worktree-records | xargs"))
        .isEqualTo(
            "main old stayline/t../home/worktree-records: t.json ../home/worktrees: t .git/worktrees: t");
  }

  @Test
  void anArchivedSessionLeavesTheListAndComesBackWithANewWorktree() throws Exception {
    var project =
        Project.of(
            rig,
            "echo ready > .gitignore; %s; echo 'cleanup = \"echo freeing $PORT; test -e %s\"' >> .stayline.toml; save"
                .formatted(setup("touch ready"), rig.gate()));
    var talk = project.task("t", "touch f");
    talk.ask("remember marmalade");
    talk.call("worktree.merge", "'squash':true");
    talk.call("session.archive", "");

    assertThat(talk.refusal("session.prompt", "'text':'x'")).isEqualTo("session-archived");
    assertThat(
            rig.call(SessionOperations.LIST, new ListSessions(null, null, null, null, null))
                .sessions())
        .isEmpty();
    assertThat(
            rig.call(
                    SessionOperations.LIST,
                    new ListSessions(null, null, null, null, null, true, null))
                .sessions())
        .hasSize(1);
    Rig.eventually()
        .until(() ->
            !rig.call(SearchOperations.SEARCH, new SearchSessions("marmalade", null, null, null))
                .hits()
                .isEmpty());
    assertThat(
            rig.call(WorktreeOperations.LIST, new ListWorktrees(true))
                .worktrees()
                .getFirst()
                .bytes())
        .isGreaterThan(50);
    assertThat(talk.refusal("worktree.remove", "'deleteIgnored':true")).isEqualTo("cleanup-failed");
    Files.createFile(rig.gate());
    talk.call("worktree.remove", "'deleteIgnored':true");
    assertThat(project.branches()).isEqualTo("main");
    Rig.eventually().until(() -> printed(talk).matches("(freeing \\d+\n){2}"));

    rig.restart();
    talk.call("session.unarchive", "");
    assertThat(talk.ask("sh test -e f -a -e ready")).isEqualTo("0");
    assertThat(talk.ask("history")).isEqualTo("remember,sh,history");
    assertThat(project.branches()).isEqualTo("main stayline/t");
  }
}
