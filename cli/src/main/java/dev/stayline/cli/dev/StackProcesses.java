package dev.stayline.cli.dev;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A room service and a relay as processes of their own, on loopback and a temporary home. They end
 * with this process.
 */
public final class StackProcesses implements AutoCloseable {
  private static final long ANSWER_WITHIN_SECONDS = 60;
  private static final long STOP_WITHIN_SECONDS = 10;

  /** A part that has said where it listens. */
  public record Part(Process process, String url) {}

  private final Home home;
  private final List<Part> parts = new ArrayList<>();

  private StackProcesses(Home home) {
    this.home = home;
  }

  /** Blocks. {@code program} is a command that runs {@code stayline}. */
  public static StackProcesses start(List<String> program) throws IOException {
    requireSameVersion(program);
    StackProcesses stack = new StackProcesses(new Home(Files.createTempDirectory("stayline-dev-")));
    try {
      stack.launch(program, "service");
      stack.launch(program, "relay");
      return stack;
    } catch (IOException | RuntimeException e) {
      stack.close();
      throw e;
    }
  }

  /** Even this program's own file may have been rebuilt since it started. */
  private static void requireSameVersion(List<String> program) throws IOException {
    Process asked = command(program, "--version").start();
    try {
      String version = firstLineOf(asked).strip();
      if (!version.equals(Release.VERSION)) {
        throw ErrorCode.STALE_PROGRAM.because(
            "The program for the stack is stale: it gives its version as '%s', and this is %s. Nothing was started. Rebuild it, or name another",
            Excerpt.of(version, 60), Release.VERSION);
      }
    } finally {
      asked.destroyForcibly();
    }
  }

  private void launch(List<String> program, String part) throws IOException {
    ProcessBuilder builder =
        command(program, "room", part, "--json", "--listen", "127.0.0.1:0", "--until-eof");
    builder.environment().put("STAYLINE_HOME", home.folder().toString());
    builder.environment().remove("STAYLINE_GATEWAY");
    Process process = builder.start();
    String ready = firstLineOf(process);
    if (!ready.startsWith("{\"event\":\"ready\"")) {
      process.destroyForcibly();
      throw new IOException(
          "The room %s did not start; its reason is on standard error".formatted(part));
    }
    parts.add(new Part(process, Json.text(Json.MAPPER.readTree(ready), "url", "")));
  }

  private static ProcessBuilder command(List<String> program, String... arguments) {
    return new ProcessBuilder(Stream.concat(program.stream(), Stream.of(arguments)).toList())
        .redirectError(ProcessBuilder.Redirect.INHERIT);
  }

  /** It is empty if the process ends or stays silent. */
  private static String firstLineOf(Process process) {
    CompletableFuture<String> line = new CompletableFuture<>();
    Thread.ofPlatform()
        .daemon()
        .start(() -> {
          try {
            line.complete(requireNonNullElse(process.inputReader(UTF_8).readLine(), ""));
          } catch (IOException e) {
            line.complete("");
          }
        });
    return line.completeOnTimeout("", ANSWER_WITHIN_SECONDS, TimeUnit.SECONDS).join();
  }

  public Home home() {
    return home;
  }

  public Part service() {
    return parts.getFirst();
  }

  public Part relay() {
    return parts.getLast();
  }

  public boolean isRunning() {
    return parts.stream().allMatch(part -> part.process().isAlive());
  }

  @Override
  public void close() throws IOException {
    for (Part part : parts.reversed()) {
      Process process = part.process();
      process.toHandle().destroy();
      process
          .onExit()
          .completeOnTimeout(process, STOP_WITHIN_SECONDS, TimeUnit.SECONDS)
          .join()
          .destroyForcibly()
          .onExit()
          .join();
    }
    Trees.delete(home.folder());
  }
}
