package dev.stayline.ground.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.ground.disk.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real PostgreSQL for one class of tests, in a scratch folder. */
public final class Database implements BeforeAllCallback, AfterAllCallback {
  private static final Path SCRIPT = Path.of(System.getProperty("checkout"), "testkit/postgres.sh");

  private Path folder;
  private int port;
  private int made;

  @Override
  public void beforeAll(ExtensionContext context) throws Exception {
    boolean installed = new ProcessBuilder(SCRIPT.toString(), "check").start().waitFor() == 0;
    assertThat(installed || System.getenv("CI") == null).as("PostgreSQL is installed").isTrue();
    Assumptions.assumeTrue(installed, "PostgreSQL is not installed");
    folder = Files.createTempDirectory("stayline-postgres");
    port = Rig.freePort();
    start();
  }

  private String script(String action, String... more) {
    try {
      List<String> command =
          new ArrayList<>(
              List.of(SCRIPT.toString(), action, folder.toString(), Integer.toString(port)));
      command.addAll(List.of(more));
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String said = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      assertThat(process.waitFor()).as(said).isZero();
      return said;
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  public void start() {
    script("start");
  }

  public void crash() {
    script("crash");
  }

  /** Makes an empty database, and returns its URL. */
  public String fresh() {
    script("sql", "postgres", "CREATE DATABASE d" + ++made);
    return "postgresql://stayline:secret@127.0.0.1:%d/d%d".formatted(port, made);
  }

  /** Runs a statement in the database that was made last. */
  public String sql(String statement) {
    return script("sql", "d" + made, statement);
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    if (folder != null) {
      if (Files.exists(folder.resolve("data/postmaster.pid"))) {
        crash();
      }
      Trees.delete(folder);
    }
  }
}
