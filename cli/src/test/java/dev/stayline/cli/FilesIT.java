package dev.stayline.cli;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.client.Transfers;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class FilesIT {
  @RegisterExtension final Installation stayline = new Installation();

  @Test
  void aPromptIsReadFromAFileOfAnyForm() throws Exception {
    stayline.serve();
    var talk = new Conversation(stayline.connect(), "quirks", stayline.folder);

    for (JsonNode form :
        Json.MAPPER.readTree(Files.readString(Installation.KIT.resolve("file-forms.json")))) {
      String name = form.path("name").stringValue();
      Files.write(
          stayline.folder.resolve(name), HexFormat.of().parseHex(form.path("hex").stringValue()));
      String[] send = {"send", talk.id, "--json", "--file", "./" + name};
      // Only a process shows that a name which is not ASCII survives as an argument.
      var sent = name.matches("\\p{ASCII}*") ? stayline.run(send) : stayline.runProcess(send);

      String turn = sent.json().path("submissionId").stringValue();
      talk.endOf(turn);
      assertThat(talk.textOf(turn)).isEqualTo(form.path("text").stringValue());
      assertThat(sent.err().contains("read as windows-1252"))
          .isEqualTo(form.path("encoding").stringValue().equals("windows-1252"));
    }
    assertThat(stayline.pipe(new byte[] {'a', 0, 1}, "send", talk.id).err()).contains("is binary");
    assertThat(
            stayline
                .pipe(
                    "да".getBytes(Charset.forName("windows-1251")),
                    "run",
                    "-s",
                    talk.id,
                    "--encoding",
                    "windows-1251")
                .out())
        .isEqualTo("да\n");
  }

  @Test
  void aUserPushesAFileHasItChangedInAWorktreeAndReviewsCommitsAndPullsIt() throws Exception {
    stayline.serve();
    stayline
        .start(
            List.of(
                "sh",
                "-c",
                "printf 'one\\r\\n' > notes.txt; git init -q repo; cd repo; git config user.name T; git config user.email t@example.org; git commit -q --allow-empty -m first"))
        .finish();
    stayline.succeed("run", "-a", "quirks", "-C", "repo", "--worktree", "hello");
    String id =
        stayline.run("worktrees", "--json").json().at("/worktrees/0/sessionId").stringValue();

    assertThat(stayline.run("push", id, "notes.txt", "docs/").err()).contains("100%");
    stayline.succeed("run", "-s", id, "sh echo two >> docs/notes.txt");
    assertThat(stayline.succeed("diff", "--last")).endsWith(" one\r\n+two\n");
    assertThat(stayline.succeed("git"))
        .contains("On stayline/hello")
        .containsPattern("untracked +docs/notes.txt");
    assertThat(stayline.succeed("files", "find", "two")).isEqualTo("docs/notes.txt:2: two\n");
    assertThat(stayline.succeed("search", "echo two")).contains(id, "user: sh echo two");
    assertThat(stayline.run("pull", id, "docs/notes.txt").err()).contains("--force");
    stayline.succeed("pull", id, "docs/notes.txt", "--force");
    assertThat(Files.readString(stayline.folder.resolve("notes.txt"))).isEqualTo("one\r\ntwo\n");
    assertThat(stayline.run("worktrees", "remove", id, "--close").err())
        .contains("[worktree-dirty]");
    assertThat(stayline.succeed("git", "commit", "-m", "Add notes")).contains("T: Add notes");
    stayline.succeed("worktrees", "remove", id, "--close");
  }

  @Test
  void aScriptsEditRightAfterRunIsNotTheTurns() throws Exception {
    stayline.serve();
    stayline.start(List.of("git", "init", "-q", "repo")).finish();
    // So many files keep the snapshot busy for longer than the command takes to exit.
    stayline.succeed(
        "run",
        "-a",
        "quirks",
        "-C",
        "repo",
        "--keep",
        "sh seq 3000 | split -l 1 -a 3; echo agent > z");
    Files.writeString(stayline.folder.resolve("repo/z"), "user\n");

    assertThat(stayline.succeed("diff", "--last", "--path", "z")).endsWith("+agent\n");
  }

  @Test
  void ctrlCDuringASlowSnapshotLeavesTheNextTurnAlone() throws Exception {
    Files.writeString(stayline.home.configFile(), "limits.snapshot_within = '5m'\n", APPEND);
    stayline.serve();
    stayline.start(List.of("git", "init", "-q", "repo")).finish();
    Path repo = stayline.folder.resolve("repo");
    var talk = new Conversation(stayline.connect(), "quirks", repo);
    // A test that runs in the background hands down an ignored Ctrl-C.
    var command = new ArrayList<>(List.of("perl", "-e", "$SIG{INT} = 'DEFAULT'; exec @ARGV"));
    // Git hangs on the pipe, until something opens its other end.
    command.addAll(
        Installation.command("run", "-s", talk.id, "--no-stdin", "sh mkfifo .gitignore"));
    var run = stayline.start(command);
    Installation.eventually().until(() -> run.err().contains("Still recording"));
    String next = talk.send("hello");

    run.signal("INT");
    assertThat(run.finish().status()).isZero();
    stayline.start(List.of("sh", "-c", "exec 3<>repo/.gitignore; rm repo/.gitignore")).finish();
    assertThat(talk.endOf(next).stopReason()).isEqualTo("end_turn");
  }

  static List<String> carriers() {
    return Installation.LONG ? List.of("WebSocket", "stdio") : List.of("WebSocket");
  }

  @ParameterizedTest
  @MethodSource("carriers")
  void aFileLargerThanTheHeapIsCutTwiceResumesAndArrivesIdentical(String carrier) throws Exception {
    long size = (Installation.LONG ? 2500L : 256L) << 20;
    Path source = stayline.folder.resolve("source");
    try (var file = new RandomAccessFile(source.toFile(), "rw")) {
      file.setLength(size);
      for (long at = 0; at < size - 8; at += 100_003) {
        file.seek(at);
        file.write(ByteBuffer.allocate(8).putLong(at).array());
      }
    }
    stayline.javaOptions =
        List.of(
            "-Xmx128m",
            "-XX:MaxDirectMemorySize=64m",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:TieredStopAtLevel=4");
    StaylineClient first = connect(carrier);
    Path work = Files.createDirectory(stayline.folder.resolve("work"));
    var workspace = new WorkspaceRef(new Conversation(stayline.connect(), "probe", work).id, null);
    var positions = new ArrayList<Long>();
    var cuts = new AtomicInteger();

    assertThatThrownBy(() ->
            new Transfers(
                    first,
                    workspace,
                    (bytes, _) -> {
                      positions.add(bytes);
                      if (bytes > size / 3 && cuts.compareAndSet(0, 1)) {
                        first.connection().join().close();
                      } else if (bytes > 2 * size / 3 && cuts.compareAndSet(1, 2)) {
                        // In this order, or the client would have `stdio` start a gateway of its
                        // own.
                        first.close();
                        stayline.gateway.process().destroyForcibly();
                      }
                    })
                .push(source, "big", false))
        .isInstanceOf(StaylineException.class);
    stayline.kill();
    assertThat(work).isEmptyDirectory();
    try (StaylineClient second = connect(carrier)) {
      new Transfers(second, workspace, (bytes, _) -> positions.add(bytes))
          .push(source, "big", false);
    }

    assertThat(cuts).hasValue(2);
    assertThat(
            IntStream.range(1, positions.size())
                .mapToLong(i -> positions.get(i - 1) - positions.get(i))
                .max()
                .orElseThrow())
        .as("what was sent again")
        .isLessThan(1 << 20);
    assertThat(Files.mismatch(source, work.resolve("big"))).isEqualTo(-1);
    assertThat(stayline.gateway.err()).isEmpty();
  }

  private String token;

  /** Starts the gateway too. An upload belongs to its device, so the token stays the same. */
  private StaylineClient connect(String carrier) throws Exception {
    URI url = URI.create(stayline.serve().path("url").stringValue());
    token = token != null ? token : stayline.succeed("token", "create", "test").strip();
    return StaylineClient.connect(
        carrier.equals("stdio")
            ? new Endpoint.Subprocess(
                Installation.command("stdio"),
                Map.of("STAYLINE_HOME", stayline.home.folder().toString()))
            : new Endpoint.Remote(url, token));
  }
}
