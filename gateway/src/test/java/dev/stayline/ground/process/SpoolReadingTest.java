package dev.stayline.ground.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.boot.Rig;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.rpc.Envelope;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolReadingTest implements OutputReader.Lines {
  @TempDir Path folder;
  private Supervisor supervisor;
  private final String id = Ids.next();
  private final List<Object> heard = new ArrayList<>();

  @BeforeEach
  void start() throws IOException {
    supervisor = new Supervisor(folder.resolve("spools"), 8 << 20, Duration.ZERO);
  }

  @AfterEach
  void stop() throws IOException {
    supervisor.close();
    Supervisor.endAll(folder.resolve("spools"));
  }

  @Override
  public void line(byte[] bytes, int start, int end) {
    heard.add(end - start);
  }

  @Override
  public void skipped(long length, Envelope envelope) {
    heard.add(envelope);
  }

  private Spool launch(String script, long outputBytes) throws IOException {
    Spool spool =
        supervisor.launch(id, new Launch(List.of("sh", "-c", script), Map.of(), folder), () -> {});
    Rig.eventually().until(() -> spool.outputSize() >= outputBytes);
    return spool;
  }

  private OutputReader.Progress readOn(OutputReader reader) throws IOException {
    OutputReader.Progress progress;
    do {
      progress = reader.advance(this);
    } while (progress == OutputReader.Progress.READ);
    return progress;
  }

  @Test
  void aLongLineWaitsInItsSpoolUntilThereIsMemory() throws IOException {
    Spool spool = launch("echo ab; head -c 600000 /dev/zero; echo; echo c; exec cat", 600_006);
    var reader = new OutputReader(spool, 0, 1 << 20);
    try (var all = MemoryBudget.OF_PROCESS.toWorkOn(1L << 50)) {
      all.granted().join();
      assertThat(readOn(reader)).isEqualTo(OutputReader.Progress.NO_MEMORY);
      assertThat(heard).containsExactly(2);
    }
    assertThat(readOn(reader)).isEqualTo(OutputReader.Progress.DRAINED);
    assertThat(heard).containsExactly(2, 600_000, 1);
    spool.release();
    try (var all = MemoryBudget.OF_PROCESS.toWorkOn(1L << 50)) {
      assertThat(all.granted()).isCompleted();
    }
  }

  @Test
  void aSkippedLinesIdOutlastsARestartAfterItsStartHasBeenFreed() throws IOException {
    Spool spool =
        launch(
            "printf '{\"id\":5,\"params\":\"'; head -c 600000 /dev/zero | tr '\\0' x; exec cat",
            600_018);
    var reader = new OutputReader(spool, 0, 1000);
    readOn(reader);
    assertThat(reader.spentUpTo(0)).isEqualTo(600_018);
    spool.release();
    try (var output =
        new RandomAccessFile(folder.resolve("spools/" + id + "/out").toFile(), "rw")) {
      output.write(new byte[600_018]);
    }

    Spool adopted = supervisor.adopt(id, () -> {});
    byte[] rest = "\",\"method\":\"m\"}\n".getBytes(UTF_8);
    adopted.completeInput(rest, rest.length);
    Rig.eventually().until(() -> adopted.outputSize() == 600_018 + rest.length);
    readOn(new OutputReader(adopted, 0, 1000));
    assertThat(heard).containsExactly(new Envelope(Json.tree(5), "m", false));
  }

  @Test
  void aSpoolThatKeepsFailingAtOnePlaceIsGivenUpAndNamed() throws IOException {
    launch("echo ab; exec cat", 3).release();
    for (int attempt = 0; attempt < 2; attempt++) {
      Spool spool = supervisor.adopt(id, () -> {});
      assertThat(spool.isEnding()).isFalse();
      assertThat(spool.readOutput(0, 3)).hasSize(3);
      assertThatThrownBy(() -> spool.readOutput(3, 1)).isInstanceOf(IOException.class);
      spool.release();
    }
    Spool spool = supervisor.adopt(id, () -> {});
    assertThat(Rig.eventually().until(spool::exit, Objects::nonNull).toString())
        .contains(id, "its output cannot be read");
    assertThat(spool.outputSize()).isZero();
  }

  @Test
  void aFullDiskOrAFaultThatHasPassedIsNoReasonToGiveUp() {
    var faults = new SpoolFaults(Duration.ZERO);
    for (int attempt = 0; attempt < 3; attempt++) {
      faults.writeFailed(new IOException("No space left on device"));
      faults.readFailed(10, new IOException("Input/output error"));
      faults.readUpTo(11);
    }
    assertThat(faults.verdict()).isNull();
  }
}
