package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** Leaving agents alone and catching up, from a shell and in a real terminal. */
class CatchingUpIT {
  @RegisterExtension
  @Order(1)
  final Installation stayline = new Installation();

  @RegisterExtension
  @Order(2)
  final Tmux terminal = new Tmux(stayline);

  @BeforeEach
  void serve() throws Exception {
    Files.writeString(
        stayline.home.configFile(),
        "agents.mem = { command = ['node', '%s', '--load', '--tokens', '--cost'], env = { AGENT_LOG = '%s' } }\nsandbox.agents.mem.write = ['%s']\nlimits.retry_after = '10ms'\n"
            .formatted(
                Installation.KIT.resolve("memory-agent.mjs"),
                Files.createDirectory(stayline.folder.resolve("memory")).resolve("log"),
                stayline.folder.resolve("memory")),
        StandardOpenOption.APPEND);
    stayline
        .start(
            List.of(
                "sh",
                "-c",
                "git init -q -b main shop; cd shop; git config user.name T; git config user.email t@example.org; git commit -q --allow-empty -m first"))
        .finish();
    stayline.serve();
  }

  private String[] running(String... words) {
    return Stream.concat(Stream.of("run", "-a", "mem", "-C", "shop"), Stream.of(words))
        .toArray(String[]::new);
  }

  private int leave(String title, String prompt) {
    stayline.succeed(running("-d", "--title", title, prompt));
    return stayline.run("wait", title).status();
  }

  /**
   * A key that comes just as the chosen item changes is ignored, so it is pressed until it has
   * acted.
   */
  private void press(String key, String until) {
    Installation.eventually()
        .pollInterval(Duration.ofMillis(600))
        .pollDelay(Duration.ZERO)
        .untilAsserted(() -> {
          String screen = terminal.see("");
          if (!screen.contains(until)) {
            terminal.type(key);
          }
          assertThat(screen).contains(until);
        });
  }

  @Test
  void anInboxIsClearedFromTopAfterAKill() throws Exception {
    assertThat(leave("Write the notes", "run: echo tidy > notes")).isZero();
    assertThat(leave("Upgrade", "error: 1 The model does not exist")).isEqualTo(1);
    assertThat(leave("Deploy", "ask: make deploy")).isEqualTo(3);
    assertThat(leave("Run the tests", "ask: npm test | tail -3")).isEqualTo(3);
    stayline.succeed(running("-d", "--title", "Endless", "slow: 6000"));
    assertThat(stayline.run("wait", "endl", "--timeout", "1s").status()).isEqualTo(4);
    stayline.kill();
    stayline.serve();

    assertThat(stayline.succeed("ls"))
        .containsSubsequence(
            "BRANCH",
            "main",
            "Run the tests — Run a command",
            "Deploy",
            "failed*",
            "running",
            "Write the notes");
    assertThat(stayline.succeed("inbox"))
        .containsSubsequence(
            "$ npm test | tail -3",
            "stayline approve",
            "does not exist",
            "stayline resume",
            "1 file, +1 -0",
            "1 at work");

    terminal.open("top");
    terminal.see("$ npm test | tail -3");
    press("a", "allow `npm test`; allow `tail`");
    terminal.type("r", "Enter");
    terminal.see("$ make deploy");
    press("m", "What should it do instead?");
    terminal.type("Wait until Monday", "Enter");
    terminal.see("The model does not exist");
    press("r", "finished      Upgrade");
    press("Down", "> finished      Write the notes");
    press("v", "+tidy");
    press("d", "Nothing needs you · 1 at work");
    press("Enter", "/help lists");
    terminal.type("C-d");
    terminal.see("q quit");
    terminal.type("q");
    terminal.see("status 0");

    assertThat(stayline.succeed("log", "deploy")).contains("Wait until Monday");
    assertThat(
            stayline
                .succeed("policy", "test", "--session", "deploy", "npm test; tail x")
                .lines()
                .findFirst())
        .hasValue("Allowed. Each of its parts is allowed.");
  }

  @Test
  void aScriptSeesATaskThroughAndSchedulesRacesAndUsageHaveTheirCommands() throws Exception {
    var mended =
        stayline.run(
            running("--check", "test -e ran || ! touch ran", "error: 1 API Error: 529 Overloaded"));
    assertThat(mended.err())
        .containsSubsequence(
            "Overloaded", "try 1 of 3", "The check failed", "The check has passed");
    assertThat(mended.status()).isZero();
    var stopped = stayline.run(running("--check", "false", "--max-turns", "2", "say: sure"));
    assertThat(stopped.err()).contains("bound of 2 turns", "stayline resume");
    assertThat(stopped.status()).isEqualTo(1);
    assertThat(stayline.run(running("--max-time", "2", "x")).err()).contains("with its unit");
    assertThat(stayline.succeed("bounds", "say: sure", "--max-cost", "$5", "--deny-after", "15m"))
        .isEqualTo("Cost: 5.0\nA request is denied after: 15 min\n");

    assertThat(
            stayline.succeed(
                "schedule",
                "add",
                "nightly",
                "--cron",
                "0 3 * * *",
                "--time-zone",
                "UTC",
                "-a",
                "mem",
                "-C",
                "shop",
                "say: first"))
        .startsWith("nightly runs every day at 03:00 (UTC). Next: ");
    stayline.succeed("schedule", "edit", "nightly", "-w", "--check", "true", "say: second");
    stayline.succeed("schedule", "run", "nightly");
    Installation.eventually()
        .until(() -> stayline.succeed("schedule").contains("finished, now: Its check has passed"));
    assertThat(stayline.succeed("schedule", "show", "nightly"))
        .contains("a worktree of", "Prompt: say: second");
    String run =
        stayline
            .run("schedule", "show", "nightly", "--json")
            .json()
            .at("/runs/0/sessionId")
            .stringValue();
    stayline.succeed("schedule", "add", "again", "--cron", "@daily", "-s", run, "say: again");
    assertThat(stayline.run("schedule", "edit", "again", "--model", "m").err())
        .contains("give --agent or --cwd");

    JsonNode race =
        stayline
            .run(
                "race",
                "start",
                "--json",
                "-a",
                "mem,mem",
                "-C",
                "shop",
                "run: basename $PWD > winner")
            .json();
    race.path("lanes")
        .forEach(lane -> stayline.succeed("wait", lane.path("sessionId").stringValue()));
    assertThat(stayline.succeed("race", "show"))
        .containsPattern("2 +mem .* 1 file, \\+1 -0 .* \\$0.25");
    assertThat(stayline.succeed("race", "pick", "2")).containsSubsequence("cleared", "merged");
    assertThat(stayline.folder.resolve("shop/winner"))
        .hasContent(race.at("/lanes/1/sessionId").stringValue());

    assertThat(stayline.succeed("usage")).containsPattern("TOTAL +8 .* 7,000\\+ .* \\$1.75\\+");
    assertThat(stayline.succeed("usage", "--csv"))
        .startsWith("day,agent,model,repository,")
        .contains("/shop\",8,");
  }
}
