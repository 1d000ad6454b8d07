package dev.stayline.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.wire.Frame;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Bytes and events in both directions, each in one order. A sender waits while its receiver is not
 * taking what was sent. Thread-safe, but never to be used on the connection's own thread.
 */
public final class DataChannel implements AutoCloseable {
  /** What comes out of a channel. */
  public sealed interface Item {}

  /** Opaque bytes, cut as they were sent. */
  public record Data(ByteBuffer bytes) implements Item {}

  /** An event that the application has named. */
  public record Signal(String name, JsonNode data) implements Item {}

  /** The end. The reason is empty if all is well. */
  public record Closed(String reason) implements Item {}

  private final Outbox outbox;
  private final int id;
  private final int kind;
  private final int epoch;
  private final Runnable onClose;

  // Guarded by this.
  private final Queue<Frame> arrived = new ArrayDeque<>();
  private long credit;
  private long sent;
  private int taken;
  private @Nullable String closedBecause;
  private JsonNode openedWith = Json.object();

  DataChannel(Outbox outbox, int id, int kind, int epoch, Runnable onClose) {
    this.outbox = outbox;
    this.id = id;
    this.kind = kind;
    this.epoch = epoch;
    this.onClose = onClose;
  }

  /** Sends a copy of up to {@link Frame#MAX_PAYLOAD_BYTES}. It fails if the channel is closed. */
  public void send(byte[] bytes) throws InterruptedException {
    send(Frame.Type.DATA, bytes.clone());
  }

  public void emit(String name, Object data) throws InterruptedException {
    send(Frame.Type.EVENT, Json.bytes(Map.of("name", name, "data", data)));
  }

  private synchronized void send(Frame.Type type, byte[] payload) throws InterruptedException {
    if (payload.length > Frame.MAX_PAYLOAD_BYTES) {
      throw ErrorCode.TOO_LARGE.because("A frame holds up to %d bytes", Frame.MAX_PAYLOAD_BYTES);
    }
    while (closedBecause == null && credit < Frame.HEADER_BYTES + payload.length) {
      wait();
    }
    if (closedBecause != null) {
      throw ErrorCode.CHANNEL_CLOSED.because(
          "The channel %d is closed%s", id, closedBecause.isEmpty() ? "" : ": " + closedBecause);
    }
    Frame frame = new Frame(type, kind, id, epoch, ++sent, ByteBuffer.wrap(payload));
    credit -= frame.size();
    outbox.send(frame);
  }

  /** Waits for the next item. After all that was sent, it gives {@link Closed} for ever. */
  public synchronized Item receive() throws InterruptedException {
    while (arrived.isEmpty() && closedBecause == null) {
      wait();
    }
    Frame frame = arrived.poll();
    if (frame == null) {
      return new Closed(requireNonNull(closedBecause));
    }
    taken += frame.size();
    // A quarter of the window at a time always leaves the sender room for its largest frame.
    if (taken >= Frame.WINDOW_BYTES / 4 && closedBecause == null) {
      outbox.send(Frame.credit(kind, id, epoch, taken));
      taken = 0;
    }
    if (frame.type() == Frame.Type.DATA) {
      return new Data(frame.payload());
    }
    JsonNode event = Json.MAPPER.readTree(UTF_8.decode(frame.payload()).toString());
    return new Signal(Json.text(event, "name", ""), event.path("data"));
  }

  /** Returns the result of the operation that opened it. */
  public synchronized JsonNode openedWith() {
    return openedWith;
  }

  /** Lets sending begin, once the gateway has been told, or has said, that the channel is open. */
  synchronized void opened(JsonNode result) {
    openedWith = result;
    credit = Frame.WINDOW_BYTES;
    notifyAll();
  }

  synchronized void arrived(Frame frame) {
    switch (frame.type()) {
      case DATA, EVENT -> arrived.add(frame);
      case CREDIT -> credit += frame.creditBytes();
      case CLOSE -> ended(frame.reason());
    }
    notifyAll();
  }

  synchronized void ended(String reason) {
    if (closedBecause == null) {
      closedBecause = reason;
      onClose.run();
      notifyAll();
    }
  }

  /** Closes both directions, behind whatever has been sent. The reason is kebab-case. */
  public synchronized void close(String reason) {
    if (closedBecause == null) {
      outbox.send(Frame.close(kind, id, epoch, ++sent, reason));
      ended(reason);
    }
  }

  @Override
  public void close() {
    close("");
  }
}
