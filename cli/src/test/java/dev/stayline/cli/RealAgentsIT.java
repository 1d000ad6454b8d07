package dev.stayline.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.cli.chat.Answers;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real coding agents against a scripted model. */
class RealAgentsIT {
  private static final Path KIT = Installation.KIT.resolve("real-agents");

  @RegisterExtension final Installation stayline = new Installation();

  @BeforeAll
  static void requireAgents() throws Exception {
    Installation.require(
        Files.isDirectory(KIT.resolve("node_modules")),
        "The real agents are not installed; see testkit/README.md");
    Installation.require(
        Installation.works("node -e 'process.exit(+(parseInt(process.versions.node) < 22))'"),
        "The real agents need Node.js 22 or later on PATH");
    Installation.require(
        Installation.works("unshare -rn ip link set lo up"),
        "The real agents are kept off the network with `unshare` and `ip`, which do not work here");
  }

  /** The gateway, the model and the agent share a network that has only loopback. */
  private void serveOffline(String... agents) throws Exception {
    String port = "8099";
    Files.writeString(
        stayline.home.configFile(),
        Stream.of(agents)
            .map(agent ->
                "agents.%s.command = ['sh', '%s', '%s', '%s']\n"
                    .formatted(
                        agent,
                        KIT.resolve("agents/" + agent + ".sh"),
                        port,
                        stayline.folder.resolve(agent + "-home")))
            .collect(joining()));
    stayline.serve("unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh");
    var model =
        stayline.start(
            List.of(
                "nsenter",
                "-U",
                "-n",
                "--preserve-credentials",
                "-t",
                Long.toString(stayline.gateway.process().pid()),
                "env",
                "MODEL_LOG=model.log",
                "node",
                KIT.resolve("scripted-model.mjs").toString(),
                port));
    Installation.eventually().until(() -> model.out().contains(port));
  }

  @Test
  void twoAgentsEditTwoWorktreesOfOneRepositoryAtOnceAndEachSessionShowsItsOwnDiff()
      throws Exception {
    serveOffline("claude", "opencode");
    assertThat(
            stayline
                .start(
                    List.of(
                        "sh",
                        "-c",
                        "git init -q repo && cd repo && git -c user.name=T -c user.email=t@example.org commit -q --allow-empty -m first"))
                .finish()
                .status())
        .isZero();
    Path repository = stayline.folder.resolve("repo");
    var talks =
        Stream.of("claude", "opencode")
            .map(agent ->
                new Conversation(
                    stayline.connect(),
                    new CreateSession(
                        agent, repository.toString(), null, null, agent, null, true, null)))
            .toList();

    var turns =
        talks.stream()
            .map(talk -> talk.send("write: " + talk.get().cwd() + "/same.txt by " + talk.id))
            .toList();
    var requests = talks.stream().map(Conversation::openRequest).toList();
    for (int i = 0; i < 2; i++) {
      talks
          .get(i)
          .call(TurnOperations.RESPOND, Answers.allow(talks.get(i).id, requests.get(i), false));
    }

    for (int i = 0; i < 2; i++) {
      assertThat(talks.get(i).endOf(turns.get(i)).stopReason()).isEqualTo("end_turn");
      assertThat(stayline.run("diff", talks.get(i).id, "--last").out())
          .contains("+++ b/same.txt", "+by " + talks.get(i).id)
          .doesNotContain(talks.get(1 - i).id);
    }
    assertThat(repository.toFile().list()).containsExactly(".git");
  }

  @ParameterizedTest
  @ValueSource(strings = {"real-agents", "real-providers"})
  void theyWorkBehindEditorsAndBehindTheModelBridge(String suite) throws Exception {
    OfficialClientsIT.run(
        suite, "unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh");
  }

  @ParameterizedTest
  @CsvSource({"opencode,1", "gemini,1", "claude,2", "codex,2"})
  void writesAfterAnApprovalIsCancelledMidTurnAndWakesWithItsContext(String agent, int version)
      throws Exception {
    serveOffline(agent);
    Path work = Files.createDirectory(stayline.folder.resolve("work"));
    var talk = new Conversation(stayline.connect(), agent, work);
    assertThat(talk.ask("say: hello world")).isEqualTo("hello world");

    Path note = work.resolve("note.txt");
    String write = talk.send("write: " + note + " some text");
    var request = talk.openRequest();
    assertThat(note).doesNotExist();
    talk.call(TurnOperations.RESPOND, Answers.allow(talk.id, request, false));
    assertThat(talk.endOf(write).stopReason()).isEqualTo("end_turn");
    assertThat(note).hasContent("some text");

    String slow = talk.send("slow: 600");
    Installation.eventually().until(() -> talk.textOf(slow).startsWith("1 2 "));
    talk.call(TurnOperations.CANCEL, new CancelTurn(talk.id, null));
    assertThat(talk.endOf(slow).stopReason()).isEqualTo("cancelled");

    String refused = talk.send("run: touch ran.txt");
    talk.openRequest();
    talk.call(TurnOperations.CANCEL, new CancelTurn(talk.id, null));
    assertThat(talk.endOf(refused).stopReason()).isEqualTo("cancelled");
    assertThat(work.resolve("ran.txt")).doesNotExist();
    assertThat(talk.events())
        .as("the agent itself honoured both cancels")
        .noneMatch(event -> event.type().equals("agent.exited"));

    var rules =
        List.of(
            new Rule(Rule.Action.DENY, null, null, "rm"),
            new Rule(Rule.Action.ALLOW, null, null, "touch"),
            new Rule(Rule.Action.ALLOW, "edit", "*.md", null));
    talk.call(PolicyOperations.SET_FOR_SESSION, new SetSessionRules(talk.id, rules, null));
    talk.ask("run: touch allowed.txt");
    talk.ask("write: " + work.resolve("allowed.md") + " text");
    talk.ask("run: touch more.txt && rm allowed.txt");
    assertThat(work.toFile().list())
        .containsExactlyInAnyOrder("note.txt", "allowed.txt", "allowed.md");
    assertThat(talk.events()).filteredOn(event -> "policy".equals(event.by())).hasSize(3);

    Path picture =
        Files.write(
            work.resolve("dot.png"),
            Base64.getDecoder()
                .decode(
                    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="));
    Path archive = Files.write(work.resolve("data.bin"), new byte[] {0, 1, 2});
    var attached =
        stayline.run(
            "run",
            "--approve",
            "-s",
            talk.id,
            "--attach",
            picture.toString(),
            "--attach",
            archive.toString(),
            "--attach",
            note.toString(),
            "say: taken\n");
    assertThat(attached.out()).as(attached.err()).contains("taken");
    assertThat(stayline.folder.resolve("model.log")).content().contains("data.bin", "iVBORw0KGgo");

    talk.call(SessionOperations.SLEEP, new SleepSession(talk.id, null));
    assertThat(talk.ask("history:")).matches("say,write,[a-z,]*history");
    assertThat(
            talk.events().stream()
                .map(Event::payload)
                .filter(AgentReady.class::isInstance)
                .map(AgentReady.class::cast))
        .extracting(ready -> ready.protocolVersion() + " " + ready.restored())
        .containsExactly(version + " false", version + " true");
  }
}
