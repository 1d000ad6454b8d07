package dev.stayline.ground.tmux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.process.ProcessFamily;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A connection to a tmux server in control mode. Thread-safe, and only starting it blocks. Futures
 * complete on its own thread, in order with the output that it reports.
 */
final class ControlClient implements AutoCloseable {
  /**
   * The server holds the client's standard output, and stops reading from all terminals while
   * nobody takes that. So something takes it to the end, also after the gateway has been killed.
   */
  private static final String DRAINED = "\"$@\" 2>&1 | { cat; cat >/dev/null; }";

  private static final class Request {
    final CompletableFuture<List<List<String>>> reply = new CompletableFuture<>();
    final List<List<String>> parts = new ArrayList<>();
  }

  /** Sets replies apart. A screen can hold lines like tmux's own guards, and cannot know this. */
  private final String mark = UUID.randomUUID().toString();

  private final Process process;
  private final ExecutorService writer =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("tmux-input").daemon().factory());
  private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<None> attached = new CompletableFuture<>();
  private final CompletableFuture<None> ended = new CompletableFuture<>();
  private String lastWords = "";

  /** Each notification has one character for each of its bytes. */
  ControlClient(List<String> command, Path folder, String marker, Consumer<String> notifications)
      throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
                Stream.concat(
                        Stream.of("/bin/sh", "-c", DRAINED, "stayline-tmux"), command.stream())
                    .toList())
            .directory(folder.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    builder.environment().keySet().retainAll(Set.of("PATH", "LANG", "LC_ALL", "LC_CTYPE"));
    builder.environment().put(ProcessFamily.VARIABLE, marker);
    process = builder.start();
    Thread.ofPlatform().name("tmux-output").daemon().start(() -> read(notifications));
  }

  CompletableFuture<None> attached() {
    return attached;
  }

  CompletableFuture<None> ended() {
    return ended;
  }

  /** Runs commands with no output in between, and returns the raw lines that each has printed. */
  CompletableFuture<List<List<String>>> run(List<String> commands) {
    return run(commands, printed -> printed);
  }

  /** Unlike a stage that is added to the future, {@code reader} is sure to run in its turn. */
  synchronized <T> CompletableFuture<T> run(
      List<String> commands, Function<List<List<String>>, T> reader) {
    if (ended.isDone()) {
      return failedFuture(gone());
    }
    Request request = new Request();
    CompletableFuture<T> result = request.reply.thenApply(reader);
    waiting.add(request);
    String say = "display-message -p " + mark;
    // A failure skips the rest of its line, so the end has one of its own.
    String lines =
        commands.stream().map(command -> say + " ; " + command + " ; ").collect(joining())
            + say
            + "-done\n"
            + say
            + "-end\n";
    writer.execute(() -> {
      try {
        process.getOutputStream().write(lines.getBytes(UTF_8));
        process.getOutputStream().flush();
      } catch (IOException e) {
        process.destroy();
      }
    });
    return result;
  }

  /** Returns text as one argument, in which tmux expands nothing. */
  static String quoted(String text) {
    StringBuilder word = new StringBuilder("\"");
    for (byte each : text.getBytes(UTF_8)) {
      word.append('\\').append(each >> 6 & 3).append(each >> 3 & 7).append(each & 7);
    }
    return word.append('"').toString();
  }

  private void read(Consumer<String> notifications) {
    try (BufferedReader lines = process.inputReader(ISO_8859_1)) {
      for (String line; (line = lines.readLine()) != null; ) {
        Request request = waiting.peek();
        if (request != null
            && (line.startsWith(mark) || (!request.parts.isEmpty() && !request.reply.isDone()))) {
          take(request, line);
        } else if (line.startsWith("%session-changed ")) {
          attached.complete(None.NONE);
        } else if (line.startsWith("%")) {
          notifications.accept(line);
        } else {
          lastWords = line;
        }
      }
    } catch (IOException e) {
      lastWords = String.valueOf(e.getMessage());
    } finally {
      end();
    }
  }

  private void take(Request request, String line) {
    if (line.equals(mark)) {
      request.parts.add(new ArrayList<>());
    } else if (line.equals(mark + "-done")) {
      request.reply.complete(request.parts.stream().map(ControlClient::withoutGuards).toList());
    } else if (line.equals(mark + "-end")) {
      waiting.remove();
      if (!request.reply.isDone()) {
        String why =
            request.parts.isEmpty()
                ? "It has not understood the command"
                : String.join(" ", withoutGuards(request.parts.getLast()));
        request.reply.completeExceptionally(
            ErrorCode.TERMINAL_UNAVAILABLE.because("tmux has refused: %s", why));
      }
    } else {
      request.parts.getLast().add(line);
    }
  }

  /** Each command's lines lie between its own two guards, and those of the marks around it. */
  private static List<String> withoutGuards(List<String> part) {
    return part.size() < 4 ? List.of() : part.subList(2, part.size() - 2);
  }

  private void end() {
    synchronized (this) {
      ended.complete(None.NONE);
      writer.shutdown();
    }
    attached.completeExceptionally(gone());
    waiting.forEach(request -> request.reply.completeExceptionally(gone()));
  }

  private StaylineException gone() {
    return ErrorCode.TERMINAL_UNAVAILABLE.because(
        "The terminals' tmux server does not answer. %s", lastWords);
  }

  /** The server goes on. */
  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
  }
}
