package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.disk.Trees;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Commands as a shell runs them: in a pipeline, in some folder, and at a terminal. */
class ShellUseIT {
  @RegisterExtension
  @Order(1)
  final Installation stayline = new Installation();

  @RegisterExtension
  @Order(2)
  final Tmux terminal = new Tmux(stayline);

  /** In the script, {@code "$@"} is the command. */
  private Installation.Running shell(String script) throws Exception {
    return stayline.start(
        Stream.concat(Stream.of("sh", "-c", script, "sh"), Installation.command().stream())
            .toList());
  }

  private String sh(String script) throws Exception {
    var outcome = shell(script).finish();
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome.out();
  }

  @Test
  @Tag("long")
  void pipedInputIsSentAndCommitsAndRemovalsHappenOnlyAsTheyWereMeant() throws Exception {
    stayline.serve();
    sh(
        """
        for r in one two three; do git init -q -b main $r; git -C $r config user.name T; git -C $r config user.email t@example.org
          echo .env > $r/.gitignore; git -C $r add -A; git -C $r commit -qm first; echo mine > $r/mine; done
        mkfifo gate
        """);

    var slow =
        shell(
            "cd one; (cat ../gate; echo 'echo agent > work') | \"$@\" run -a quirks --keep sh 'true;'");
    Installation.eventually().until(() -> slow.err().contains("Waiting for standard input"));
    sh(": > gate");
    assertThat(slow.finish().status()).isZero();
    assertThat(stayline.folder.resolve("one/work")).hasContent("agent");
    var leftOpen =
        stayline.start("run", "-a", "quirks", "-C", "two", "-w", "sh echo key > .env").finish();
    assertThat(leftOpen.err()).contains("only the prompt is sent");

    var elsewhere = shell("cd three; \"$@\" git commit -m stray").finish();
    assertThat(elsewhere.status()).isEqualTo(2);
    assertThat(elsewhere.err()).contains("No session works in this repository");
    assertThat(
            sh(
                "cd one; \"$@\" git commit -m work --agent-only >&2; git show --format=%s --name-only"))
        .isEqualTo("work\n\nwork\n");

    String older = stayline.run("ls", "--json").json().findValuesAsString("sessionId").getLast();
    terminal.open("git", "commit", "-m", "mine", "-s", older);
    assertThat(terminal.see("Commit 1 file? [y/N]")).contains("mine  +1 -0  (not by the agent)");
    sh("echo more >> one/mine");
    terminal.type("y", "Enter");
    assertThat(terminal.see("mine  +2 -0")).contains("Nothing was committed");
    terminal.type("y", "Enter");
    terminal.see("status 0");
    assertThat(sh("git -C one show HEAD:mine")).isEqualTo("mine\nmore\n");

    Path worktree = Trees.children(stayline.home.folder().resolve("worktrees")).getFirst();
    String id = worktree.getFileName().toString();
    assertThat(stayline.run("worktrees", "remove", id, "--close").err())
        .contains("  .env\n", "--delete-ignored");
    assertThat(worktree.resolve(".env")).hasContent("key");
    assertThat(stayline.run("worktrees", "remove", id, "--close", "--delete-ignored").status())
        .isZero();
    assertThat(worktree).doesNotExist();
  }
}
