package dev.stayline.core.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.ground.acp.AgentCall;
import dev.stayline.ground.acp.AgentErrors;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.acp.AgentLineParser;
import dev.stayline.ground.acp.Dialect;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.acp.Questions;
import dev.stayline.ground.process.Exit;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.OutputReader;
import dev.stayline.ground.process.Processes;
import dev.stayline.ground.process.Spool;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * An agent's process that has no session, and lives for a request or two. One thread uses it, and
 * blocks.
 */
public final class AgentProbe implements AutoCloseable, OutputReader.Lines {
  /** Whom the agent's questions are put to. Neither method may block. */
  public interface User {
    CompletableFuture<JsonNode> ask(String method, JsonNode params);

    void tell(String method, JsonNode params);
  }

  public static final User NOBODY =
      new User() {
        @Override
        public CompletableFuture<JsonNode> ask(String method, JsonNode params) {
          return failedFuture(
              ErrorCode.NEEDS_CONNECTION.because("There is nobody to put this question to"));
        }

        @Override
        public void tell(String method, JsonNode params) {}
      };

  private static final int MAX_LINE_BYTES = 1 << 20;
  private static final int PRINTED_BYTES = 32 * 1024;

  /** Nothing announces that standard error has grown. */
  private static final long LOOK_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private static final long EXIT_WITHIN_SECONDS = 10;

  private final Semaphore changed = new Semaphore(0);
  private final Queue<byte[]> unsent = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<?> wanted;
  private final User user;
  private final Spool spool;
  private final OutputReader output;
  private final AgentLineParser parser = new AgentLineParser();
  private final Path cwd;
  private @Nullable BiConsumer<String, String> printListener;
  private long inputEnd;
  private long lastCallId;
  private CompletableFuture<JsonNode> reply = new CompletableFuture<>();

  /** A call gives up once {@code wanted} is done. */
  AgentProbe(Processes processes, Launch launch, User user, CompletableFuture<?> wanted)
      throws IOException {
    this.user = user;
    this.wanted = wanted;
    cwd = launch.cwd();
    spool = processes.launch(Ids.next(), launch, changed::release);
    output = new OutputReader(spool, 0, MAX_LINE_BYTES);
    var _ = wanted.whenComplete((_, _) -> changed.release());
  }

  public JsonNode call(AgentCall call, Duration patience) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    reply = new CompletableFuture<>();
    send(RpcMessage.request(++lastCallId, call.method(), call.params()));
    while (!reply.isDone()) {
      flush();
      // Asked first, so that the last words of a process are read before its exit counts.
      Exit exit = spool.exit();
      if (wanted.isDone() || deadline - System.nanoTime() <= 0) {
        throw ErrorCode.AGENT_TIMEOUT.because(
            "The agent has not answered %s in %d s", call.method(), patience.toSeconds());
      }
      OutputReader.Progress progress = output.advance(this);
      spool.memory().handOver().run();
      if (progress != OutputReader.Progress.READ) {
        if (exit != null && progress == OutputReader.Progress.DRAINED) {
          throw ErrorCode.AGENT_EXITED.because(
              "The agent ended before it had answered %s. %s",
              call.method(), Excerpt.of(exit.stderr(), 1000));
        }
        reportPrinted();
        awaitChange(deadline);
      }
    }
    return reply.join();
  }

  /**
   * Opens a session, to see whether the agent refuses it for want of a login. Returns the agent's
   * words if so. Any other failure says nothing about a login.
   */
  public Optional<String> loginRefusal(Handshake handshake, Duration patience)
      throws IOException, InterruptedException {
    try {
      call(handshake.dialect().orElseThrow().newSession(cwd.toString(), List.of()), patience);
      return Optional.empty();
    } catch (CompletionException | StaylineException e) {
      return StaylineException.in(e)
          .map(StaylineException::failure)
          .filter(why ->
              why.agentError() != null
                  && why.agentError().path("code").intValue(0) == Dialect.AUTH_REQUIRED)
          .map(Failure::message);
    }
  }

  /** For a process that speaks no protocol. Returns null if it has not ended in time. */
  public @Nullable Exit awaitExit(Duration patience) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (true) {
      flush();
      Exit exit = spool.exit();
      reportPrinted();
      if (exit != null || wanted.isDone() || deadline - System.nanoTime() <= 0) {
        return exit;
      }
      awaitChange(deadline);
    }
  }

  /**
   * Names who is given the ends of standard output and standard error, again and again, while the
   * process is waited for. Unfinished lines are included, since a prompt is one.
   */
  public void onPrint(BiConsumer<String, String> listener) {
    printListener = listener;
  }

  private void reportPrinted() throws IOException {
    if (printListener != null) {
      long size = spool.outputSize();
      int length = (int) Math.min(size, PRINTED_BYTES);
      String text = new String(spool.readOutput(size - length, length), UTF_8);
      printListener.accept(
          length < size ? text.substring(text.indexOf('\n') + 1) : text,
          spool.stderrFrom(0).map(Spool.Stderr::text).orElse(""));
    }
  }

  private void awaitChange(long deadline) throws InterruptedException {
    long left = deadline - System.nanoTime();
    var _ =
        changed.tryAcquire(
            printListener == null ? left : Math.min(left, LOOK_EVERY_NANOS), TimeUnit.NANOSECONDS);
  }

  /** Writes a line to standard input, as a person would. From any thread. */
  public void type(String line) {
    send(line.getBytes(UTF_8));
  }

  /** From any thread. */
  private void send(byte[] message) {
    unsent.add(new ByteSink(message.length + 1).add(message).addByte('\n').toArray());
    changed.release();
  }

  private void flush() throws IOException {
    for (byte[] line; (line = unsent.poll()) != null; ) {
      inputEnd += line.length;
      spool.completeInput(line, inputEnd);
    }
  }

  @Override
  public void line(byte[] bytes, int start, int end) {
    for (AgentLine line : parser.parse(bytes, start, end)) {
      if (line instanceof AgentLine.Message(RpcMessage message)) {
        heard(message);
      } else if (line instanceof AgentLine.PastLimit skipped) {
        heard(skipped);
      }
    }
  }

  private void heard(RpcMessage message) {
    switch (message) {
      case RpcMessage.Result(JsonNode id, JsonNode result) when id.asLong(0) == lastCallId ->
          reply.complete(result);
      case RpcMessage.Refusal(JsonNode id, JsonNode error) when id.asLong(0) == lastCallId ->
          reply.completeExceptionally(
              new StaylineException(
                  new Failure(ErrorCode.AGENT_ERROR.code(), AgentErrors.describe(error), error)));
      case RpcMessage.Request(JsonNode id, String method, JsonNode params)
          when method.equals(Questions.ELICITATION) -> {
        var _ =
            user.ask(method, params)
                .exceptionally(_ -> Questions.cancelled(RequestOpened.Kind.ELICITATION))
                .thenAccept(answer -> send(RpcMessage.result(id, answer)));
      }
      case RpcMessage.Request request ->
          send(
              RpcMessage.refusal(
                  request.id(),
                  RpcErrors.encode(
                      ErrorCode.UNKNOWN_METHOD.because("Method not found").failure())));
      case RpcMessage.Notification(String method, JsonNode params)
          when method.equals(Questions.ELICITATION_COMPLETE) ->
          user.tell(method, params);
      default -> {}
    }
  }

  @Override
  public void skipped(long length, Envelope envelope) {
    heard(
        new AgentLine.PastLimit(
            envelope,
            "has %d bytes, and may have up to %d outside a session"
                .formatted(length, MAX_LINE_BYTES)));
  }

  private void heard(AgentLine.PastLimit skipped) {
    skipped.answer().ifPresent(this::send);
    if (skipped.repliesTo().filter(id -> id.asLong(0) == lastCallId).isPresent()) {
      reply.completeExceptionally(new StaylineException(skipped.failure()));
    }
  }

  @Override
  public void close() {
    spool.stop(true);
    try {
      for (boolean waiting = true; waiting && spool.exit() == null; ) {
        waiting = changed.tryAcquire(EXIT_WITHIN_SECONDS, TimeUnit.SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    spool.discard();
  }
}
