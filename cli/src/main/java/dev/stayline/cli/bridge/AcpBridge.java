package dev.stayline.cli.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.door.acp.AcpService;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.door.link.Framing;
import dev.stayline.door.link.InFlightCalls;
import dev.stayline.door.link.Parsed;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * An ACP agent on a pair of streams. One thread runs the service and writes, so a slow editor holds
 * back only its own events.
 */
public final class AcpBridge implements AcpConnection, InFlightCalls.Replies {
  private final MessageLines lines;
  private final PathMapping paths;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("acp").daemon().factory());
  private final InFlightCalls calls;
  private final CompletableFuture<None> finished = new CompletableFuture<>();

  // These belong to the thread.
  private boolean flushDue;
  private boolean inputEnded;

  public AcpBridge(
      InputStream in,
      OutputStream out,
      LazyClient gateway,
      @Nullable String agent,
      PathMapping paths) {
    this.lines = new MessageLines(in, out);
    this.paths = paths;
    AcpService.Location location =
        paths.sameMachine() ? AcpService.Location.SAME_MACHINE : AcpService.Location.OTHER_MACHINE;
    calls =
        new InFlightCalls(
            new AcpService(this, new ClientUpstream(gateway, thread, paths), agent, location),
            Limits.STANDARD,
            this);
  }

  /**
   * Returns when the input has ended, and all but the turns under way have been answered. Those go
   * on.
   */
  public void run() throws IOException {
    lines.read((parsed, line) -> {
      Parsed message =
          parsed instanceof Parsed.Tree(JsonNode json)
              ? new Parsed.Tree(paths.toGateway(json))
              : parsed;
      CompletableFuture.runAsync(() -> calls.dispatch(message, line), thread).join();
    });
    thread.execute(() -> {
      inputEnded = true;
      requestEnded();
    });
    finished.join();
    lines.flush();
  }

  @Override
  public void requestEnded() {
    if (inputEnded && !calls.anyInFlight()) {
      finished.complete(None.NONE);
    }
  }

  @Override
  public void reply(JsonNode id, byte[] message, Runnable done) {
    send(null, message);
    done.run();
  }

  @Override
  public void onThread(Runnable task) {
    if (Thread.currentThread().getName().equals("acp")) {
      task.run();
    } else {
      thread.execute(task);
    }
  }

  @Override
  public void send(@Nullable String sessionId, byte[] message) {
    lines.write(paths.toEditor(message));
    // Behind whatever else is waiting, so that a flood is written in large pieces.
    if (!flushDue) {
      flushDue = true;
      thread.execute(() -> {
        flushDue = false;
        lines.flush();
      });
    }
  }

  @Override
  public void sendFramed(String sessionId, ByteSink frames) {
    new String(frames.toArray(), UTF_8)
        .lines()
        .forEach(line -> send(sessionId, line.getBytes(UTF_8)));
  }

  @Override
  public Framing framing() {
    return Framing.LINES;
  }

  @Override
  public Executor thread() {
    return thread;
  }

  @Override
  public boolean hasCredit() {
    return true;
  }

  @Override
  public void expel(String category) {
    finished.complete(None.NONE);
  }

  @Override
  public void abort(Throwable cause) {
    finished.completeExceptionally(cause);
  }
}
