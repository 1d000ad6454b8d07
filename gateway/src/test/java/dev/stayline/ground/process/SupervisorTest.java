package dev.stayline.ground.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stayline.protocol.Ids;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class SupervisorTest {
  @TempDir Path folder;
  private Path root;
  private Supervisor supervisor;

  @BeforeEach
  void start() throws IOException {
    root = folder.resolve("spools with a space");
    supervisor = new Supervisor(root, 8 << 20);
  }

  @AfterEach
  void stop() throws IOException {
    supervisor.close();
    Supervisor.endAll(root);
  }

  private Spool launch(String id, String script) throws IOException {
    return supervisor.launch(
        id, new Launch(List.of("sh", "-c", script), Map.of("GREETING", "hello"), folder), () -> {});
  }

  private static String output(Spool spool) throws IOException {
    return new String(spool.readOutput(0, (int) spool.outputSize()), UTF_8);
  }

  private static Exit exitOf(Spool spool) {
    return await().until(spool::exit, Objects::nonNull);
  }

  @Test
  void anAgentGetsPipesItsFolderAndItsEnvironment() throws IOException {
    Spool spool =
        launch(
            Ids.next(),
            "test -p /dev/stdin && test -p /dev/stdout && echo $GREETING $PWD; echo oops >&2; exit 3");
    assertThat(exitOf(spool)).isEqualTo(new Exit(3, "oops"));
    assertThat(output(spool)).isEqualTo("hello " + folder.toRealPath() + "\n");
  }

  @Test
  void launchingTwiceStartsOneProcessAndRepeatedInputArrivesOnce() throws IOException {
    String id = Ids.next();
    launch(id, "echo started; exec cat").release();
    Spool spool = launch(id, "echo started; exec cat");
    spool.completeInput("on".getBytes(UTF_8), 2);
    spool.completeInput("one\n".getBytes(UTF_8), 4);
    spool.completeInput("one\n".getBytes(UTF_8), 4);
    await().until(() -> output(spool).endsWith("one\n"));
    spool.stop(true);
    assertThat(exitOf(spool).code()).isZero();
    assertThat(output(spool)).isEqualTo("started\none\n");
  }

  @Test
  void anAgentThatNeverReadsDoesNotBlockItsWriter() throws IOException {
    Spool spool = launch(Ids.next(), "echo ready; exec sleep 600");
    await().until(() -> spool.outputSize() > 0);
    // More writes than a FIFO holds rings.
    for (long end = 10; end <= 800_000; end += 10) {
      spool.completeInput(new byte[10], end);
    }
    spool.stop(false);
    assertThat(exitOf(spool).code()).isEqualTo(143);
  }

  @Test
  void aChildThatHoldsTheOutputOpenDoesNotHideTheExit() throws IOException {
    Spool spool = launch(Ids.next(), "sleep 600 & echo $!");
    assertThat(exitOf(spool).code()).isZero();
    assertThat(Pids.isRunning(Long.parseLong(output(spool).strip()))).isFalse();
  }

  @Test
  void anotherProcessWithTheShimsOldPidIsNeitherAdoptedNorKilled() throws IOException {
    Process stranger = new ProcessBuilder("sleep", "600").start();
    try {
      var spool = new SpoolFolder(root.resolve(Ids.next()));
      spool.prepare();
      Files.writeString(spool.pidFile(), stranger.pid() + "\n");
      assertThat(exitOf(supervisor.adopt(spool.processId(), () -> {})).code()).isNull();
      assertThat(stranger.isAlive()).isTrue();
    } finally {
      stranger.destroy();
    }
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Agents are held back only on Linux")
  void aFloodIsHeldUntilItIsReadAndCanBeTakenUpAndEndedWhileItIs() throws IOException {
    String id = Ids.next();
    Spool spool = launch(id, "while head -c 1000000 /dev/zero; do sleep 0.02; done");
    Path writer = root.resolve(id).resolve("writer");
    await().until(() -> spool.outputSize() > 0);
    Path stat = Path.of("/proc", Files.readString(writer).strip(), "stat");
    Callable<Boolean> isHeld = () -> Files.readString(stat).contains(") T ");
    spool.release();
    await().until(isHeld);

    supervisor.close();
    supervisor = new Supervisor(root, 8 << 20);
    Spool adopted = supervisor.adopt(id, () -> {});
    long held = adopted.outputSize();
    adopted.readOutput(held - 1, 1);
    await().until(() -> adopted.outputSize() > held);
    await().until(isHeld);
    adopted.stop(false);
    assertThat(exitOf(adopted).code()).isEqualTo(143);
  }

  @Test
  void aCopyOfASpoolDoesNotClaimTheOriginalsAgent() throws IOException {
    String id = Ids.next();
    Spool spool = launch(id, "echo started; exec cat");
    await().until(() -> spool.outputSize() > 0);
    Path copy = Files.createDirectories(folder.resolve("copy").resolve(id));
    for (String file : List.of("pid", "writer", "shim.sh")) {
      Files.copy(root.resolve(id).resolve(file), copy.resolve(file));
    }
    assertThat(Supervisor.endAll(copy.getParent())).isZero();
    spool.completeInput("alive\n".getBytes(UTF_8), 6);
    await().until(() -> output(spool).endsWith("alive\n"));
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Holes are punched only on Linux")
  void spoolsArePrivateAndGiveBackTheirSpace() throws Exception {
    String id = Ids.next();
    int size = 4 << 20;
    Spool spool = launch(id, "head -c %d /dev/zero >&2; exec cat".formatted(size));
    spool.completeInput(new byte[size], size);
    await().until(() -> spool.outputSize() == size);
    for (String file : List.of("", "in.log", "out", "err", "bell")) {
      assertThat(
              PosixFilePermissions.toString(
                  Files.getPosixFilePermissions(root.resolve(id).resolve(file))))
          .endsWith("------");
    }
    spool.reclaim(size, size);
    int reserved = 2048;
    await().until(() -> kilobytesUsed(root) < reserved + 256);
    spool.stop(true);
    exitOf(spool);
    spool.discard();
    assertThat(root).isEmptyDirectory();
  }

  private static long kilobytesUsed(Path folder) throws IOException {
    try (var lines = new ProcessBuilder("du", "-sk", folder.toString()).start().inputReader()) {
      return Long.parseLong(lines.readLine().replaceAll("\\s.*", ""));
    }
  }
}
