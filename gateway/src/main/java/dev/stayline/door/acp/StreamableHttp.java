package dev.stayline.door.acp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.door.http.Exchange;
import dev.stayline.door.http.ServerEvents;
import dev.stayline.door.link.AcpConnection;
import dev.stayline.door.link.Framing;
import dev.stayline.door.link.InFlightCalls;
import dev.stayline.door.link.Incoming;
import dev.stayline.door.link.Service;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.rpc.RpcMessage;
import io.netty.channel.EventLoop;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One connection of ACP's Streamable HTTP: POSTs in, and out a stream of events for the connection
 * and one for each session. What has no reader yet waits, and counts against the connection's
 * credit. It belongs to one event loop, while its requests and streams may be on others.
 */
final class StreamableHttp implements AcpConnection, InFlightCalls.Replies {
  private static final Logger LOG = System.getLogger(StreamableHttp.class.getName());
  private static final int CREDIT_BYTES = 512 * 1024;

  /** The key of the connection's own stream, which no session's id can be. */
  private static final String CONNECTION = "";

  private record Waiting(ByteSink frames, Runnable done) {}

  /** One stream. It exists while it has a reader or a backlog. */
  private static final class Lane {
    final Queue<Waiting> backlog = new ArrayDeque<>();
    @Nullable ServerEvents reader;
  }

  /** How the reply to one request leaves. */
  private interface Destination {
    void send(byte[] reply, Runnable done);
  }

  private final Device device;
  private final EventLoop loop;
  private final Limits limits;
  private final Runnable onClose;
  private final Service service;
  private final InFlightCalls calls;
  private final Future<?> sweep;
  private final Map<String, Lane> lanes = new HashMap<>();
  private final Map<JsonNode, Destination> destinations = new HashMap<>();
  private long backlogBytes;
  private long aliveAtNanos = System.nanoTime();
  private boolean closed;

  /** Call it on {@code loop}. */
  StreamableHttp(
      Device device,
      EventLoop loop,
      Limits limits,
      Function<AcpConnection, Service> door,
      Runnable onClose) {
    this.device = device;
    this.loop = loop;
    this.limits = limits;
    this.onClose = onClose;
    service = door.apply(this);
    calls = new InFlightCalls(service, limits, this);
    long every = limits.millis(Limit.HEARTBEAT_EVERY);
    sweep =
        loop.scheduleWithFixedDelay(this::closeIfAbandoned, every, every, TimeUnit.MILLISECONDS);
  }

  static StaylineException unknown() {
    return ErrorCode.NOT_FOUND.because(
        "That ACP connection has ended. POST initialize for a new one, and resume your sessions on it");
  }

  boolean belongsTo(Device caller) {
    return device.id().equals(caller.id());
  }

  CompletableFuture<byte[]> initialize(RpcMessage.Request request, JsonNode tree, Incoming source) {
    CompletableFuture<byte[]> answer = new CompletableFuture<>();
    destinations.put(
        request.id(),
        (reply, done) -> {
          answer.complete(reply);
          done.run();
        });
    calls.dispatch(tree, source);
    return answer;
  }

  void post(RpcMessage message, JsonNode tree, Incoming source, @Nullable String sessionId) {
    requireOpen();
    if (backlogBytes < CREDIT_BYTES) {
      aliveAtNanos = System.nanoTime();
    }
    // Answers and cancels are always taken, since they are what ends the others.
    boolean isWork =
        message instanceof RpcMessage.Request
            || (message instanceof RpcMessage.Notification notification
                && AgentOperations.isPassedOn(notification.method()));
    if (isWork && !calls.hasRoom()) {
      throw ErrorCode.QUEUE_FULL.because(
          "Too many replies are waiting. Read this connection's streams, and try again");
    }
    if (message instanceof RpcMessage.Request request
        && destinations.putIfAbsent(
                request.id(), destinationOf(request, requireNonNullElse(sessionId, CONNECTION)))
            != null) {
      throw ErrorCode.INVALID_REQUEST.because("A request with this id has not been answered yet");
    }
    calls.dispatch(tree, source);
  }

  private Destination destinationOf(RpcMessage.Request request, String key) {
    if (!request.method().equals("session/load")) {
      return (reply, done) -> write(key, frame(reply), done);
    }
    // This reply belongs on the connection's stream, and is held until the replay has left on the
    // session's.
    return (reply, done) -> {
      Runnable send = () -> write(CONNECTION, frame(reply), done);
      Lane session = lanes.get(key);
      if (session == null || session.reader == null) {
        send.run();
      } else {
        write(key, new ByteSink(0), send);
      }
    };
  }

  void read(@Nullable String sessionId, Exchange exchange) {
    requireOpen();
    String key = requireNonNullElse(sessionId, CONNECTION);
    Lane lane = lanes.computeIfAbsent(key, _ -> new Lane());
    if (lane.reader != null && lane.reader.isOpen()) {
      throw ErrorCode.ALREADY_EXISTS.because("This stream has a reader already");
    }
    ServerEvents reader = exchange.stream();
    lane.reader = reader;
    reader.onCredit(() -> loop.execute(this::resume));
    var _ =
        exchange
            .gone()
            .thenRunAsync(
                () -> {
                  if (reader.equals(lane.reader)) {
                    lane.reader = null;
                    if (lane.backlog.isEmpty()) {
                      lanes.remove(key, lane);
                    }
                    resume();
                  }
                },
                loop);
    for (Waiting next; (next = lane.backlog.poll()) != null; ) {
      backlogBytes -= next.frames().size();
      write(reader, next.frames(), next.done());
    }
    resume();
  }

  private void resume() {
    if (hasCredit()) {
      service.resume();
    }
  }

  private void requireOpen() {
    if (closed) {
      throw unknown();
    }
  }

  private void write(String key, ByteSink frames, Runnable done) {
    if (closed) {
      done.run();
      return;
    }
    Lane lane = lanes.computeIfAbsent(key, _ -> new Lane());
    if (lane.reader != null && lane.reader.isOpen()) {
      write(lane.reader, frames, done);
    } else {
      lane.backlog.add(new Waiting(frames, done));
      backlogBytes += frames.size();
    }
  }

  private void write(ServerEvents reader, ByteSink frames, Runnable done) {
    reader.send(frames).addListener(_ -> onThread(done));
  }

  private static ByteSink frame(byte[] message) {
    return Framing.EVENT_STREAM.frame(message, message.length);
  }

  /** A client is there while it reads some stream, unless it leaves another to fill up. */
  private void closeIfAbandoned() {
    if (backlogBytes < CREDIT_BYTES
        && lanes.values().stream().anyMatch(lane -> lane.reader != null)) {
      aliveAtNanos = System.nanoTime();
    } else if (System.nanoTime() - aliveAtNanos
        >= TimeUnit.MILLISECONDS.toNanos(limits.millis(Limit.DROP_SILENT_AFTER))) {
      close();
    }
  }

  void close() {
    if (!closed) {
      closed = true;
      sweep.cancel(false);
      onClose.run();
      calls.close();
      service.close();
      List.copyOf(lanes.values())
          .forEach(lane -> Optional.ofNullable(lane.reader).ifPresent(ServerEvents::end));
      lanes.clear();
    }
  }

  @Override
  public void reply(JsonNode id, byte[] message, Runnable done) {
    requireNonNull(destinations.remove(id)).send(message, done);
  }

  @Override
  public Framing framing() {
    return Framing.EVENT_STREAM;
  }

  @Override
  public void send(@Nullable String sessionId, byte[] message) {
    write(requireNonNullElse(sessionId, CONNECTION), frame(message), () -> {});
  }

  @Override
  public void sendFramed(String sessionId, ByteSink frames) {
    write(sessionId, frames, () -> {});
  }

  @Override
  public Executor thread() {
    return loop;
  }

  @Override
  public boolean hasCredit() {
    return !closed
        && backlogBytes < CREDIT_BYTES
        && lanes.values().stream().allMatch(lane -> lane.reader == null || lane.reader.hasCredit());
  }

  @Override
  public void expel(String category) {
    close();
  }

  @Override
  public void abort(Throwable cause) {
    LOG.log(Level.WARNING, "Closing an ACP connection that failed", cause);
    close();
  }

  @Override
  public void onThread(Runnable task) {
    if (loop.inEventLoop()) {
      task.run();
    } else {
      loop.execute(task);
    }
  }
}
