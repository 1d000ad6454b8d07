package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stayline.boot.Gateway;
import dev.stayline.cli.common.Io;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.json.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;

/** The built jar and a home of its own. The gateway is a real process. */
final class Installation implements BeforeEachCallback, AfterEachCallback {
  static final Path CHECKOUT = Path.of(System.getProperty("checkout")).normalize();
  static final Path JAR = CHECKOUT.resolve("cli/target/stayline.jar");
  static final Path KIT = CHECKOUT.resolve("testkit");

  /** With `-Dlong`, the tests run at their full size, and in every combination. */
  static final boolean LONG = Boolean.getBoolean("long");

  record Outcome(int status, String out, String err) {
    JsonNode json() {
      return Json.MAPPER.readTree(out);
    }
  }

  /** A command that may still be running. */
  record Running(Process process, Path outFile, Path errFile) {
    String out() throws IOException {
      return new String(Files.readAllBytes(outFile), UTF_8);
    }

    String err() throws IOException {
      return new String(Files.readAllBytes(errFile), UTF_8);
    }

    Outcome finish() throws Exception {
      return new Outcome(process.waitFor(), out(), err());
    }

    void signal(String name) throws Exception {
      new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor();
    }
  }

  Path folder;
  Home home;
  Running gateway;

  /** Options for the gateway's Java, such as its heap. */
  List<String> javaOptions = List.of();

  List<String> serveOptions = List.of();

  private final List<Process> started = new ArrayList<>();
  private final List<StaylineClient> clients = new ArrayList<>();

  static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(10))
        .pollInSameThread();
  }

  /** Skips a test whose tool is missing, except in CI, where that is a failure. */
  static void require(boolean present, String remedy) {
    assertThat(present || System.getenv("CI") == null).as(remedy).isTrue();
    Assumptions.assumeTrue(present, remedy);
  }

  /** Returns the system's id of the first process that an agent has named as PID@NAMESPACE. */
  static long pidIn(String reply) throws Exception {
    Process lookup =
        new ProcessBuilder(
                "node",
                "-e",
                "import(process.argv[1]).then((kit) => process.stdout.write('' + kit.hostPid(process.argv[2])))",
                KIT.resolve("clients/gateway.mjs").toString(),
                reply)
            .start();
    return Long.parseLong(new String(lookup.getInputStream().readAllBytes(), UTF_8));
  }

  static boolean works(String script) throws Exception {
    return new ProcessBuilder("sh", "-c", script)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start()
            .waitFor()
        == 0;
  }

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    folder = Files.createTempDirectory("stayline-test").toRealPath();
    home = new Home(Files.createDirectory(folder.resolve("home")));
    Files.writeString(
        home.configFile(),
        """
        agents.probe.command = ["node", '%s']
        agents.quirks = { command = ["node", '%s'], env = { AGENT_LOG = '%s' } }
        sandbox.agents.quirks.write = ['%s']
        """
            .formatted(
                KIT.resolve("probe-agent.mjs"),
                KIT.resolve("quirks-agent.mjs"),
                folder.resolve("agent.log"),
                folder));
  }

  static List<String> command(String... arguments) {
    return Stream.concat(
            commandWith("-XX:AOTCache=" + StartUpCache.FILE).stream(), Stream.of(arguments))
        .toList();
  }

  static List<String> commandWith(String cacheOption) {
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:+UseSerialGC",
        "-XX:-ShrinkHeapInSteps",
        "-XX:MaxHeapFreeRatio=40",
        "-Xms64m",
        "-Xmn32m",
        "-XX:TieredStopAtLevel=1",
        "-XX:-UsePerfData",
        "--enable-native-access=ALL-UNNAMED",
        // Most of these processes live for seconds, and would spend a third of that compiling.
        "-XX:CompileThresholdScaling=4",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:-AOTReplayTraining",
        "-XX:ArchiveRelocationMode=0",
        cacheOption,
        "-jar",
        JAR.toString());
  }

  Running start(List<String> command) throws IOException {
    Path out = folder.resolve(started.size() + ".out");
    Path err = folder.resolve(started.size() + ".err");
    var builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder
        .environment()
        .putAll(Map.of("STAYLINE_HOME", home.folder().toString(), "LC_ALL", "C.UTF-8"));
    started.add(builder.start());
    return new Running(started.getLast(), out, err);
  }

  Running start(String... arguments) throws IOException {
    return start(command(arguments));
  }

  /** Runs a command as a process of its own, as one that is or starts a gateway must be. */
  Outcome runProcess(String... arguments) throws Exception {
    return pipeToProcess(new byte[0], arguments);
  }

  Outcome pipeToProcess(byte[] input, String... arguments) throws Exception {
    Running running = start(arguments);
    try (var stdin = running.process().getOutputStream()) {
      stdin.write(input);
    }
    return running.finish();
  }

  /** Runs a command in this process, which saves it the second that Java takes to start. */
  Outcome run(String... arguments) {
    return pipe(new byte[0], arguments);
  }

  Outcome pipe(byte[] input, String... arguments) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    var io =
        new Io(
            new ByteArrayInputStream(input),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            Map.of("STAYLINE_HOME", home.folder().toString(), "PATH", System.getenv("PATH")),
            folder,
            false);
    return new Outcome(Stayline.run(io, arguments), out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Runs a command that must succeed, and returns what it printed. */
  String succeed(String... arguments) {
    Outcome outcome = run(arguments);
    assertThat(outcome.status()).as(outcome.out() + outcome.err()).isZero();
    return outcome.out();
  }

  /**
   * Starts the gateway, behind any command that ends by becoming it, and returns its first line.
   */
  JsonNode serve(String... wrapper) throws Exception {
    return serve(Stream.concat(Stream.of(wrapper), command().stream()).toList());
  }

  JsonNode serve(List<String> program) throws Exception {
    List<String> command = new ArrayList<>(program);
    command.addAll(List.of("serve", "--json", "--listen", "127.0.0.1:0"));
    command.addAll(serveOptions);
    command.addAll(command.indexOf("-jar"), javaOptions);
    gateway = start(command);
    eventually().until(() -> gateway.out().contains("\n") || !gateway.process().isAlive());
    assertThat(gateway.process().isAlive()).as(gateway.err()).isTrue();
    return Json.MAPPER.readTree(gateway.out());
  }

  void kill() throws InterruptedException {
    gateway.process().destroyForcibly().waitFor();
  }

  StaylineClient connect() {
    clients.add(StaylineClient.connect(new Endpoint.Local(home)));
    return clients.getLast();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    clients.forEach(StaylineClient::close);
    for (Process process : started) {
      process.destroyForcibly().waitFor();
    }
    // A test may have started a gateway through `stdio`, which the loop above has not ended.
    if (Files.exists(home.addressFile())) {
      run("stop");
    }
    Gateway.endAgents(home);
    Trees.delete(folder);
  }
}
